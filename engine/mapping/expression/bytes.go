package expression

import (
	"encoding/base64"
	"encoding/hex"
	"strings"

	"github.com/google/uuid"
)

func bytesFunctions() map[string]function {
	return map[string]function{
		"OCTET_LENGTH": takes(ofBytes(func(_ *compiler, args []term) term {
			return apply1(aBigint, args[0], func(data []byte) (int64, error) { return int64(len(data)), nil })
		}), anyKind),
		"MD5":       takes(ofBytes(engine("md5", textOf(32))), anyKind),
		"SHA1":      takes(ofBytes(engine("sha1", textOf(40))), anyKind),
		"SHA2":      takes(ofBytes(engine("sha2", textOf(128))), anyKind, intKind),
		"CRC32":     takes(engine("crc32", aBigint), textKind),
		"HEX":       takes(hexadecimal, anyKind),
		"UNHEX":     takes(engine("unhex", someBytes), textKind),
		"TO_BASE64": takes(ofBytes(encoder(base64.StdEncoding.EncodeToString)), anyKind),
		"FROM_BASE64": takes(func(_ *compiler, args []term) term {
			return apply1(someBytes, args[0], base64.StdEncoding.DecodeString)
		}, textKind),
		"UUID,GEN_RANDOM_UUID": volatile(textOf(uuidLength), func(*Frame) any { return uuid.NewString() }),
	}
}

// ofBytes gives a function binary data as it is, and any other first argument as the UTF-8 of its text.
func ofBytes(build builder) builder {
	return func(c *compiler, args []term) term {
		if args[0].kind != bytesKind {
			args[0] = c.convert(c.convert(args[0], textKind), bytesKind)
		}
		return build(c, args)
	}
}

func hexadecimal(c *compiler, args []term) term {
	if args[0].kind.isNumber() {
		return c.engineCall("hex", textOf(16), c.argument(args[0], intKind))
	}
	return ofBytes(encoder(func(data []byte) string { return strings.ToUpper(hex.EncodeToString(data)) }))(c, args)
}

// encoder builds a function that about doubles a size, at most.
func encoder(encode func([]byte) string) builder {
	return func(_ *compiler, args []term) term {
		return apply1(aText, args[0], func(data []byte) (string, error) {
			if 2*len(data) > maxResult {
				return "", errTooLong
			}
			return encode(data), nil
		})
	}
}
