package pgtypes

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/cockroachdb/apd/v3"
	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgtype"
)

var network = binary.BigEndian

const jsonbVersion = 1

// appendFixed writes a value whose Go type alone gives its binary form.
func appendFixed(buf []byte, v Value) []byte {
	switch v := v.(type) {
	case bool:
		return append(buf, byte(ordinal(v)))
	case Day:
		return network.AppendUint32(buf, uint32(v))
	case Clock:
		return network.AppendUint64(buf, uint64(v))
	case Instant:
		return network.AppendUint64(buf, uint64(v))
	case Span:
		return network.AppendUint32(network.AppendUint32(network.AppendUint64(buf, uint64(v.Micros)), uint32(v.Days)), uint32(v.Months))
	}
	id := v.(uuid.UUID)
	return append(buf, id[:]...)
}

// AppendBinary writes a value that is not NULL as the type's send function does.
func (t *Type) AppendBinary(buf []byte, v Value) (_ []byte, err error) {
	if v == zeroDay || v == zeroInstant {
		return nil, Unsupported("a zero date in the binary format").Hintf("Ask for the text format, or leave such rows out.")
	}
	switch v := v.(type) {
	case string:
		if t == JSONB {
			buf = append(buf, jsonbVersion)
		} else if t == Char && v == "" {
			v = "\x00"
		}
		return append(buf, v...), nil
	case []byte:
		return append(buf, v...), nil
	case int64:
		return append(buf, network.AppendUint64(nil, uint64(v))[8-t.Size:]...), nil
	case float64:
		if t == Float4 {
			return network.AppendUint32(buf, math.Float32bits(float32(v))), nil
		}
		return network.AppendUint64(buf, math.Float64bits(v)), nil
	case *apd.Decimal:
		return appendNumeric(buf, v)
	case Array:
		buf = appendWords(buf, uint32(len(v.Dimensions())), 0, t.Element.OID)
		hasNull := len(buf) - 5
		for _, length := range v.Dimensions() {
			buf = appendWords(buf, uint32(length), uint32(v.Lower))
		}
		for i := 0; i < len(v.Items) && err == nil; i++ {
			buf[hasNull] |= byte(ordinal(v.Items[i] == nil))
			buf, err = t.Element.appendSized(buf, v.Items[i])
		}
		return buf, err
	case Row:
		buf = appendWords(buf, uint32(len(v.Fields)))
		for i := 0; i < len(v.Fields) && err == nil; i++ {
			buf, err = v.Fields[i].Type.appendSized(appendWords(buf, v.Fields[i].Type.OID), v.Values[i])
		}
		return buf, err
	}
	return appendFixed(buf, v), nil
}

func appendWords(buf []byte, words ...uint32) []byte {
	for _, word := range words {
		buf = network.AppendUint32(buf, word)
	}
	return buf
}

const nullSize = math.MaxUint32

func (t *Type) appendSized(buf []byte, v Value) ([]byte, error) {
	if v == nil {
		return appendWords(buf, nullSize), nil
	}
	data, err := t.AppendBinary(nil, v)
	size := spelled(len(buf))
	if err = cmp.Or(err, size.Add(len(data))); err != nil {
		return nil, err
	}
	return append(appendWords(buf, uint32(len(data))), data...), nil
}

func appendNumeric(buf []byte, d *apd.Decimal) ([]byte, error) {
	n := pgtype.Numeric{Int: d.Coeff.MathBigInt(), Exp: d.Exponent, NaN: d.Form == apd.NaN, Valid: true}
	if d.Form == apd.Infinite {
		n.InfinityModifier = pgtype.InfinityModifier(d.Sign())
	} else if d.Negative {
		n.Int.Neg(n.Int)
	}
	data, err := pgtype.NumericCodec{}.PlanEncode(nil, Numeric.OID, pgtype.BinaryFormatCode, n).Encode(n, nil)
	if err != nil {
		return nil, err
	}
	// PostgreSQL sends no zeros at either end, and no weight for a zero. The header is the count, weight, sign and scale.
	const header = 8
	for len(data) > header && network.Uint16(data[len(data)-2:]) == 0 {
		data = data[:len(data)-2]
	}
	for len(data) > header && network.Uint16(data[header:]) == 0 {
		data = slices.Delete(data, header, header+2)
		network.PutUint16(data[2:], network.Uint16(data[2:])-1)
	}
	if network.PutUint16(data, uint16(len(data)-header)/2); len(data) == header {
		network.PutUint16(data[2:], 0)
	}
	return append(buf, data...), nil
}

// parseBinary reads a value as the type's receive function does. It does not keep data.
func (t *Type) parseBinary(env *Env, data []byte) (Value, error) {
	switch {
	case t.IsArray():
		return t.parseBinaryArray(env, data)
	case t == Bytea:
		return append([]byte{}, data...), nil
	case t == Numeric:
		return parseBinaryNumeric(data)
	case t == JSONB && len(data) > 0 && data[0] == jsonbVersion:
		return JSONB.ParseBytes(env, data[1:])
	case t.Category == StringCategory, t == JSON, t == Char:
		return t.ParseBytes(env, data)
	case len(data) != int(t.Size) || t.Category == PseudoCategory || t == ACLItem:
		return nil, badBinary(t)
	}
	var word uint64
	for _, b := range data[:min(len(data), 8)] {
		word = word<<8 | uint64(b)
	}
	switch t {
	case Bool:
		return word != 0, nil
	case Int2:
		return int64(int16(word)), nil
	case Int4:
		return int64(int32(word)), nil
	case Float4:
		return float64(math.Float32frombits(uint32(word))), nil
	case Float8:
		return math.Float64frombits(word), nil
	case Date:
		if day := Day(word); day == FirstDay || day == LastDay {
			return day, nil
		}
		return NewDay(int64(int32(word)))
	case Time:
		if word > uint64(DayLength) {
			return nil, TimeOverflow.Errorf("time out of range").Hintf("Keep to 00:00 to 24:00.")
		}
		return Clock(word), nil
	case Timestamp, TimestampTZ:
		if instant := Instant(word); instant == FirstInstant || instant == LastInstant {
			return instant, nil
		}
		return InstantOf(Instant(word).Time())
	case Interval:
		return Span{Micros: int64(word), Days: int32(network.Uint32(data[8:])), Months: int32(network.Uint32(data[12:]))}, nil
	case UUID:
		return uuid.UUID(data), nil
	}
	return int64(word), nil
}

func badBinary(t *Type) error {
	return invalidBinary.Errorf("incorrect binary data format for type %s", t).Hintf("Send the value in that type's form, or as text.")
}

// ParseBytes is Parse, for bytes that may not be text.
func (t *Type) ParseBytes(env *Env, data []byte) (Value, error) {
	if err := CheckText(string(data)); err != nil {
		return nil, err
	}
	return t.Parse(env, string(data))
}

func parseBinaryNumeric(data []byte) (Value, error) {
	const headerSize = 8
	var n pgtype.Numeric
	if len(data) < headerSize || len(data) > maxNumericDigits || (pgtype.NumericCodec{}).PlanScan(nil, Numeric.OID, pgtype.BinaryFormatCode, &n).Scan(data, &n) != nil {
		return nil, badBinary(Numeric)
	}
	switch {
	case n.NaN:
		return NaN, nil
	case n.InfinityModifier != pgtype.Finite:
		return &apd.Decimal{Form: apd.Infinite, Negative: n.InfinityModifier < 0}, nil
	}
	scale := network.Uint16(data[headerSize-2:])
	return Settle(Round(apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(n.Int), n.Exp), int64(scale), apd.RoundDown))
}

func (t *Type) parseBinaryArray(env *Env, data []byte) (_ Value, err error) {
	short := false
	word := func() (n uint32) {
		if short = short || len(data) < 4; !short {
			n, data = network.Uint32(data), data[4:]
		}
		return n
	}
	dimensions, _, element := word(), word(), word()
	array, count := NewArray(), min(int(dimensions), 1)
	for i := uint32(0); i < dimensions && i < maxDimensions; i++ {
		length, lower := int(word()), int32(word())
		if count = min(count*min(length, MaxItems), len(data)); dimensions > 1 {
			array.Lengths = append(array.Lengths, length)
		} else {
			array.Lower = lower
		}
	}
	array.Items = make([]Value, count)
	for i := 0; i < count && err == nil && !short; i++ {
		if size := word(); size != nullSize {
			if short = short || int(size) > len(data); !short {
				array.Items[i], err = t.Element.parseBinary(env, data[:size])
				data = data[size:]
			}
		}
	}
	if short || len(data) > 0 || dimensions > maxDimensions || element != t.Element.OID {
		return nil, badBinary(t)
	} else if count == 0 {
		return NewArray(), nil
	}
	return array, err
}
