package pgfunc

import (
	"math"
	"math/big"
	"slices"
	"strconv"

	"millrace/wire/dialect/pgtypes"
)

const integerTypes = "int2 int4 int8"

// checked is the body of an operation on integers, whose result must fit its type. A lone operand comes second, after 0.
func checked(f func(a, b int64) (result int64, err error)) Body {
	return func(s Scope, args []Value) (Value, error) {
		var a int64
		if len(args) == 2 {
			a = args[0].(int64)
		}
		n, err := f(a, args[len(args)-1].(int64))
		if err != nil {
			return nil, err
		}
		return s.Returns.Integer(n)
	}
}

func addInt(a, b int64) (int64, error) {
	if sum := a + b; (sum > a) == (b > 0) {
		return sum, nil
	}
	return 0, pgtypes.OutOfRange(pgtypes.Int8)
}

func subtractInt(a, b int64) (int64, error) {
	if difference := a - b; (difference < a) == (b > 0) {
		return difference, nil
	}
	return 0, pgtypes.OutOfRange(pgtypes.Int8)
}

func multiplyInt(a, b int64) (int64, error) {
	if product := a * b; a == 0 || product/a == b && (a != -1 || b != math.MinInt64) {
		return product, nil
	}
	return 0, pgtypes.OutOfRange(pgtypes.Int8)
}

func divideInt(a, b int64) (int64, error) {
	switch b {
	case 0:
		return 0, pgtypes.DividedByZero()
	case -1:
		return subtractInt(0, a)
	}
	return a / b, nil
}

func remainderInt(a, b int64) (int64, error) {
	if b == 0 {
		return 0, pgtypes.DividedByZero()
	}
	return a % b, nil
}

func absInt(_, n int64) (int64, error) {
	if n < 0 {
		return subtractInt(0, n)
	}
	return n, nil
}

func gcd(a, b int64) (int64, error) {
	if divisor := new(big.Int).GCD(nil, nil, big.NewInt(a), big.NewInt(b)); divisor.IsInt64() {
		return divisor.Int64(), nil
	}
	return 0, pgtypes.OutOfRange(pgtypes.Int8)
}

func lcm(a, b int64) (int64, error) {
	if a == 0 || b == 0 {
		return 0, nil
	}
	divisor, err := gcd(a, b)
	if err != nil {
		return 0, err
	}
	product, err := multiplyInt(a/divisor, b)
	if err != nil {
		return 0, err
	}
	return absInt(0, product)
}

// shift wraps round, as the processor does.
func shift(f func(n int64, by uint) int64) Body {
	return func(s Scope, args []Value) (Value, error) {
		n := f(args[0].(int64), uint(args[1].(int64))%uint(max(32, 8*s.Returns.Size)))
		spare := 64 - 8*s.Returns.Size
		return n << spare >> spare, nil
	}
}

func identity(_ Scope, args []Value) (Value, error) { return args[0], nil }

func integers() []Func {
	each := func(signature string, body Body) []Func { return family(integerTypes, signature, body) }
	return slices.Concat(
		each("+(T, T) T", checked(addInt)), each("-(T, T) T", checked(subtractInt)), each("*(T, T) T", checked(multiplyInt)),
		each("/(T, T) T", checked(divideInt)), each("%(T, T) T", checked(remainderInt)), each("mod(T, T) T", checked(remainderInt)),
		each("-(T) T", checked(subtractInt)), each("abs(T) T", checked(absInt)), each("@(T) T", checked(absInt)),
		family(integerTypes+" float4 float8 numeric", "+(T) T", identity),
		each("&(T, T) T", of2(func(a, b int64) int64 { return a & b })),
		each("|(T, T) T", of2(func(a, b int64) int64 { return a | b })),
		each("#(T, T) T", of2(func(a, b int64) int64 { return a ^ b })),
		each("~(T) T", Of1(func(n int64) int64 { return ^n })),
		each("<<(T, int4) T", shift(func(n int64, by uint) int64 { return n << by })),
		each(">>(T, int4) T", shift(func(n int64, by uint) int64 { return n >> by })),
		family("int4 int8", "gcd(T, T) T", checked(gcd)),
		family("int4 int8", "lcm(T, T) T", checked(lcm)),
		[]Func{
			Scalar("to_hex(int4) text", Of1(func(n int64) string { return strconv.FormatUint(uint64(uint32(n)), 16) })),
			Scalar("to_hex(int8) text", Of1(func(n int64) string { return strconv.FormatUint(uint64(n), 16) })),
		},
	)
}
