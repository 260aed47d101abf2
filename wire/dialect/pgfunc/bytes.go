package pgfunc

import (
	"bytes"
	"crypto/md5" //nolint:gosec // SQL's function of that name
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"millrace/wire/dialect/pgtypes"
)

func encode(data []byte, format string) (string, error) {
	var text strings.Builder
	switch strings.ToLower(format) {
	case "hex":
		return hex.EncodeToString(data), pgtypes.CheckBytes(2 * int64(len(data)))
	case "base64":
		const bytesInLine = 57
		for line := range slices.Chunk(data, bytesInLine) {
			if text.WriteString(base64.StdEncoding.EncodeToString(line)); len(line) == bytesInLine {
				text.WriteByte('\n')
			}
		}
	case "escape":
		for _, b := range data {
			switch {
			case b == 0 || b > 127:
				fmt.Fprintf(&text, `\%03o`, b)
			case b == '\\':
				text.WriteString(`\\`)
			default:
				text.WriteByte(b)
			}
		}
	default:
		return "", pgtypes.Invalid("unrecognized encoding %.32q", format)
	}
	return text.String(), pgtypes.CheckBytes(int64(text.Len()))
}

func decode(text, format string) (Value, error) {
	switch strings.ToLower(format) {
	case "hex":
		return pgtypes.Bytea.Parse(nil, `\x`+text)
	case "base64":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		if err != nil {
			return nil, pgtypes.Invalid("%.64q is not base64", text)
		}
		return data, nil
	case "escape":
		if strings.HasPrefix(text, `\x`) {
			return nil, pgtypes.InvalidAs("22P02", "invalid input syntax for type bytea")
		}
		return pgtypes.Bytea.Parse(nil, text)
	}
	return nil, pgtypes.Invalid("unrecognized encoding %.32q", format)
}

func subBytes(_ Scope, args []Value) (Value, error) {
	data := args[0].([]byte)
	before, count, err := window(args)
	data = data[min(before, int64(len(data))):]
	return data[:min(count, int64(len(data)))], err
}

// bitsAt reads the nth run of width bits, counting from the low end of each byte.
func bitsAt(width int64) Body {
	return try2(func(data []byte, n int64) (int64, error) {
		if n < 0 || n*width/8 >= int64(len(data)) {
			return 0, pgtypes.InvalidAs("2202E", "index %d is out of range for %d bytes", n, len(data))
		}
		return int64(data[n*width/8]) >> (n * width % 8) & (1<<width - 1), nil
	})
}

func onlyUTF8(encoding string) error {
	if !strings.EqualFold(strings.ReplaceAll(encoding, "-", ""), "utf8") {
		return pgtypes.Unsupported("the encoding " + encoding)
	}
	return nil
}

func md5Hex(data []byte) string { return fmt.Sprintf("%x", md5.Sum(data)) } //nolint:gosec // as above

func binaries() []Func {
	size := Of1(func(data []byte) int64 { return int64(len(data)) })
	return []Func{
		Scalar("||(bytea, bytea) bytea", try2(func(a, b []byte) ([]byte, error) {
			return append(slices.Clip(a), b...), pgtypes.CheckBytes(int64(len(a) + len(b)))
		})),
		Scalar("length(bytea) int4", size), Scalar("octet_length(bytea) int4", size),
		Scalar("substr(bytea, int4) bytea", subBytes), Scalar("substr(bytea, int4, int4) bytea", subBytes),
		Scalar("substring(bytea, int4) bytea", subBytes), Scalar("substring(bytea, int4, int4) bytea", subBytes),
		Scalar("position(bytea, bytea) int4", of2(func(data, sought []byte) int64 { return int64(bytes.Index(data, sought) + 1) })),
		Scalar("get_byte(bytea, int4) int4", bitsAt(8)), Scalar("get_bit(bytea, int8) int4", bitsAt(1)),
		Scalar("encode(bytea, text) text", try2(encode)), Scalar("decode(text, text) bytea", try2(decode)),
		Scalar("convert_to(text, name) bytea", try2(func(text, encoding string) ([]byte, error) { return []byte(text), onlyUTF8(encoding) })),
		Scalar("convert_from(bytea, name) text", try2(func(data []byte, encoding string) (string, error) {
			if err := onlyUTF8(encoding); err != nil {
				return "", err
			}
			return string(data), pgtypes.CheckText(string(data))
		})),
		Scalar("md5(bytea) text", Of1(md5Hex)), Scalar("md5(text) text", Of1(func(text string) string { return md5Hex([]byte(text)) })),
		Scalar("sha256(bytea) bytea", Of1(func(data []byte) []byte { return new(sha256.Sum256(data))[:] })),
		Scalar("gen_random_uuid() uuid", func(Scope, []Value) (Value, error) { return uuid.NewRandom() }).Changing(),
	}
}
