package value

import (
	"bytes"
	wire "encoding/binary"
	"encoding/json"
	"math"
	"slices"
	"strconv"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
)

// Canonical appends to dst a form that two texts share just when they spell the same value.
type Canonical func(dst, text []byte) []byte

// CanonicalFor returns that for a column. A text that is not of its type stands for itself.
func CanonicalFor(c change.Column) Canonical {
	switch codec := Of(c); {
	case types.IsBit(codec.Type):
		return func(dst, data []byte) []byte { return append(dst, bytes.TrimLeft(data, "\x00")...) }
	case codec.kind == integer || codec.kind == decimal || c.Declared == pgNumeric:
		return canonicalNumber
	case codec.kind == float:
		return canonicalFloat(codec.floatBits())
	case codec.kind == date || codec.kind == datetime:
		return canonicalTime
	case codec.kind == clock || c.Type.Base == pgInterval:
		return canonicalClock
	case c.Type.Base == pgChar || c.Type.Base == "char":
		return func(dst, text []byte) []byte { return append(dst, bytes.TrimRight(text, " ")...) }
	case slices.Contains([]string{"json", pgJSONB}, c.Type.Base):
		return canonicalJSON
	case c.Type.Base == pgUUID:
		return func(dst, text []byte) []byte {
			return append(dst, bytes.ToLower(bytes.ReplaceAll(text, []byte("-"), nil))...)
		}
	}
	return func(dst, text []byte) []byte { return append(dst, text...) }
}

// parsed begins a binary form, which no text can be mistaken for.
const parsed = 0xFF

func canonicalNumber(dst, text []byte) []byte {
	if len(text) > 0 && text[0] > '0' && bytes.IndexByte(text, '.') < 0 {
		return append(dst, text...)
	}
	d, ok := parseDecimal(text)
	if !ok {
		return append(dst, text...)
	}
	d.Reduce(d)
	d.Negative = d.Negative && !d.IsZero()
	return d.Append(dst, 'f')
}

// canonicalFloat takes the two zeros for one, since MySQL does not keep the sign.
func canonicalFloat(bits int) Canonical {
	return func(dst, text []byte) []byte {
		f, err := strconv.ParseFloat(string(text), bits)
		if err != nil {
			return append(dst, text...)
		} else if f == 0 {
			f = 0
		}
		return wire.BigEndian.AppendUint64(append(dst, parsed), math.Float64bits(f))
	}
}

func canonicalTime(dst, text []byte) []byte {
	t, ok := ParseTime(text)
	if !ok {
		return append(dst, trimFraction(text)...) // a zero date
	}
	return wire.AppendVarint(wire.AppendVarint(append(dst, parsed), t.Unix()), int64(t.Nanosecond()))
}

func canonicalClock(dst, text []byte) []byte {
	span, ok := ParseClock(text)
	if !ok {
		return append(dst, text...)
	}
	return wire.AppendVarint(append(dst, parsed), int64(span))
}

func canonicalJSON(dst, text []byte) []byte {
	var document any
	decoder := json.NewDecoder(bytes.NewReader(text))
	if decoder.UseNumber(); !json.Valid(text) || decoder.Decode(&document) != nil {
		return append(dst, text...)
	}
	sorted, err := json.Marshal(reduceNumbers(document))
	if err != nil {
		return append(dst, text...)
	}
	return append(dst, sorted...)
}

func reduceNumbers(document any) any {
	switch v := document.(type) {
	case json.Number:
		if d, _, err := apd.NewFromString(string(v)); err == nil {
			d.Reduce(d)
			d.Negative = d.Negative && !d.IsZero()
			return json.Number(d.Text('e'))
		}
	case []any:
		for i := range v {
			v[i] = reduceNumbers(v[i])
		}
	case map[string]any:
		for name := range v {
			v[name] = reduceNumbers(v[name])
		}
	}
	return document
}
