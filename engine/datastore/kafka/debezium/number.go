package debezium

import (
	"bytes"
	"math"
	"slices"
	"strconv"
)

func integerForm(bits int) form {
	return form{schema: primitive("int" + strconv.Itoa(bits)), zero: "0", write: func(dst, data []byte) ([]byte, error) {
		n, err := strconv.ParseInt(string(data), 10, bits)
		if err != nil {
			return nil, errMalformed
		}
		return strconv.AppendInt(dst, n, 10), nil
	}}
}

// floatForm reads a float of one size, and writes it with the digits that the other needs.
func floatForm(read, written int) form {
	f := form{schema: doubleType, zero: "0.0", write: func(dst, data []byte) ([]byte, error) {
		n, err := strconv.ParseFloat(string(data), read)
		if err != nil {
			return nil, errMalformed
		}
		return appendFloat(dst, n, written), nil
	}}
	if written == 32 {
		f.schema = primitive("float")
	}
	return f
}

func appendFloat(dst []byte, n float64, bits int) []byte {
	switch {
	case math.IsNaN(n):
		return append(dst, `"NaN"`...)
	case math.IsInf(n, 1):
		return append(dst, `"Infinity"`...)
	case math.IsInf(n, -1):
		return append(dst, `"-Infinity"`...)
	}
	start := len(dst)
	if dst = strconv.AppendFloat(dst, n, 'g', -1, bits); !bytes.ContainsAny(dst[start:], ".e") {
		dst = append(dst, ".0"...) // or a reader without the schema would take it for an integer
	}
	return dst
}

const zeroDecimal = `"AA=="`

// decimalForm is Connect's Decimal. A precision of 0 is left unsaid.
func decimalForm(precision, scale int) form {
	parameters := []string{"scale", strconv.Itoa(scale)}
	if precision > 0 {
		parameters = append(parameters, "connect.decimal.precision", strconv.Itoa(precision))
	}
	s := bytesType.logical("org.apache.kafka.connect.data.Decimal").with(parameters...)
	return form{s, func(dst, data []byte) ([]byte, error) {
		d, err := parseDecimal(data)
		if err != nil {
			return nil, err
		}
		return d.appendUnscaled(dst, scale)
	}, zeroDecimal, markerBytes}
}

var variableScaleForm = form{
	schema: structOf(int32Type.field("scale"), bytesType.field("value")).logical("io.debezium.data.VariableScaleDecimal").documented("Variable scaled decimal"),
	zero:   `{"scale":0,"value":` + zeroDecimal + `}`, unavailable: `{"scale":0,"value":` + markerBytes + `}`,
	write: func(dst, data []byte) ([]byte, error) {
		d, err := parseDecimal(data)
		if err != nil {
			return nil, err
		}
		dst = strconv.AppendInt(append(dst, `{"scale":`...), int64(len(d.fraction)), 10)
		dst, err = d.appendUnscaled(append(dst, `,"value":`...), len(d.fraction))
		return append(dst, '}'), err
	},
}

// moneyForm reads an amount as the locale C prints it.
func moneyForm() form {
	f := decimalForm(0, 2)
	number := f.write
	f.write = func(dst, data []byte) ([]byte, error) {
		start := len(dst)
		for _, b := range data {
			if b != '$' && b != ',' {
				dst = append(dst, b)
			}
		}
		return rewrite(dst, start, number)
	}
	return f
}

// decimal is a number as its digits, without zeros at the end of its fraction.
type decimal struct {
	negative        bool
	whole, fraction []byte
}

func parseDecimal(data []byte) (d decimal, err error) {
	data, d.negative = bytes.CutPrefix(data, []byte("-"))
	d.whole, d.fraction, _ = bytes.Cut(data, []byte("."))
	switch {
	case string(data) == "NaN" || string(data) == "Infinity":
		return d, errNotFinite
	case len(d.whole)+len(d.fraction) == 0 || !allDigits(d.whole) || !allDigits(d.fraction):
		return d, errMalformed
	}
	d.fraction = bytes.TrimRight(d.fraction, "0")
	return d, nil
}

func allDigits(text []byte) bool {
	return !slices.ContainsFunc(text, func(b byte) bool { return b-'0' > 9 })
}

// appendUnscaled adds the number times ten to the scale, in Base64 of the fewest bytes of big-endian two's complement.
func (d decimal) appendUnscaled(dst []byte, scale int) ([]byte, error) {
	if len(d.fraction) > scale {
		return nil, errTooFine
	}
	const fullStep = 1e16 // a byte times this fits in 64 bits
	start, digits := len(dst), len(d.whole)+scale
	dst = append(dst, 0)
	for i := 0; i < digits; { // the bytes are little-endian until the end
		carry, step := uint64(0), uint64(1)
		for ; i < digits && step < fullStep; i++ {
			carry, step = carry*10+d.digit(i), step*10
		}
		for at := start; at < len(dst); at++ {
			carry += uint64(dst[at]) * step
			dst[at], carry = byte(carry), carry>>8
		}
		for ; carry > 0; carry >>= 8 {
			dst = append(dst, byte(carry))
		}
	}
	if dst = append(dst, 0); d.negative {
		for at, carry := start, 1; at < len(dst); at++ {
			carry += int(^dst[at])
			dst[at], carry = byte(carry), carry>>8
		}
	}
	if last := len(dst) - 1; int8(dst[last]) == int8(dst[last-1])>>7 { // the byte before shows the sign already
		dst = dst[:last]
	}
	slices.Reverse(dst[start:])
	return rewrite(dst, start, appendBase64)
}

func (d decimal) digit(i int) uint64 {
	switch {
	case i < len(d.whole):
		return uint64(d.whole[i] - '0')
	case i-len(d.whole) < len(d.fraction):
		return uint64(d.fraction[i-len(d.whole)] - '0')
	}
	return 0
}
