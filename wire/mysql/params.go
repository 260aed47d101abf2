package mysql

import (
	"fmt"
	"math"
	"time"

	"millrace/engine/change"
	"millrace/procs"
)

// The protocol's types that are not sent as a string of text.
const (
	typeDecimal    = 0
	typeTiny       = 1
	typeShort      = 2
	typeLong       = 3
	typeFloat      = 4
	typeDouble     = 5
	typeNull       = 6
	typeTimestamp  = 7
	typeLongLong   = 8
	typeInt24      = 9
	typeDate       = 10
	typeTime       = 11
	typeDateTime   = 12
	typeYear       = 13
	typeNewDecimal = 246
	typeTinyBlob   = 249
	typeBlob       = 252
)

func integerSize(code byte) int {
	switch code {
	case typeTiny:
		return 1
	case typeShort, typeYear:
		return 2
	case typeLong, typeInt24:
		return 4
	default:
		return 8
	}
}

// paramType is the type in which a client sends a parameter.
type paramType struct {
	code     byte
	unsigned bool
}

// read returns the next value, as session.Bind takes it.
func (t paramType) read(f *fields) (any, error) {
	switch t.code {
	case typeNull:
		return nil, nil
	case typeTiny, typeShort, typeYear, typeInt24, typeLong, typeLongLong:
		size := integerSize(t.code)
		n := f.integer(size)
		if t.unsigned {
			return n, nil
		}
		spare := 64 - 8*size
		return int64(n) << spare >> spare, nil
	case typeFloat:
		return float64(math.Float32frombits(uint32(f.integer(4)))), nil
	case typeDouble:
		return math.Float64frombits(f.integer(8)), nil
	case typeDate, typeDateTime, typeTimestamp:
		return readDateTime(&fields{rest: f.bytes()})
	case typeTime:
		return readTime(&fields{rest: f.bytes()}), nil
	case typeDecimal, typeNewDecimal:
		number, err := procs.ParseNumber(string(f.bytes()))
		return number.SQL(), err
	default:
		return t.ofBytes(f.bytes()), nil
	}
}

func (t paramType) ofBytes(data []byte) any {
	if t.code >= typeTinyBlob && t.code <= typeBlob {
		return append([]byte{}, data...)
	}
	return string(data)
}

// readDateTime relies on the fields that a client leaves off reading as zero.
func readDateTime(f *fields) (time.Time, error) {
	text := fmt.Sprintf("%04d-%02d-%02d %02d:%02d:%02d.%06d",
		f.integer(2), f.integer(1), f.integer(1), f.integer(1), f.integer(1), f.integer(1), f.integer(4))
	t, err := time.Parse("2006-01-02 15:04:05.000000", text)
	if err != nil {
		return t, change.InvalidArgument.Errorf("the parameter %s is not a time", text).Hintf("Send a real date, or NULL.")
	}
	return t, nil
}

func readTime(f *fields) string {
	sign := ""
	if f.integer(1) != 0 {
		sign = "-"
	}
	hours := 24*f.integer(4) + f.integer(1)
	return fmt.Sprintf("%s%02d:%02d:%02d.%06d", sign, hours, f.integer(1), f.integer(1), f.integer(4))
}
