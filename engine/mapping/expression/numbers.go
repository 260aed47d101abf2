package expression

import (
	"math/rand/v2"

	"github.com/cockroachdb/apd/v3"
)

func numberFunctions() map[string]function {
	all := map[string]function{
		"ROUND":          takes(rounder(apd.RoundHalfUp), numberKind).mayTake(intKind),
		"TRUNC,TRUNCATE": takes(rounder(apd.RoundDown), numberKind).mayTake(intKind),
		"FLOOR":          takes(rounder(apd.RoundFloor), numberKind),
		"CEIL,CEILING":   takes(rounder(apd.RoundCeiling), numberKind),
		"ABS":            takes(absolute, numberKind),
		"SIGN":           takes(sign, decimalKind),
		"POWER,POW":      takes(power, numberKind, numberKind),
		"PI":             takes(engine("pi", aFloat)),
		"RAND,RANDOM":    volatile(aFloat, func(*Frame) any { return rand.Float64() }),
	}
	for name, own := range map[string]string{
		"SQRT": "sqrt", "EXP": "exp", "LN": "ln", "LOG10": "log10", "LOG2": "log2", "SIN": "sin", "COS": "cos", "TAN": "tan",
		"ASIN": "asin", "ACOS": "acos", "ATAN": "atan", "DEGREES": "degrees", "RADIANS": "radians",
	} {
		all[name] = takes(engine(own, aFloat), floatKind)
	}
	return all
}

// throughDecimal computes on any number's decimal digits, and gives the result that number's kind.
func (c *compiler) throughDecimal(n term, compute func(d term) term) term {
	return c.convert(c.fold(compute(c.convert(n, decimalKind)), n.at), n.kind)
}

func rounder(rounding apd.Rounder) builder {
	return func(c *compiler, args []term) term {
		places := optional(args, 1, intLiteral(0))
		return c.throughDecimal(args[0], func(d term) term {
			fixed, isFixed := constantOf[int64](places)
			// Only a constant count of places may add zeros, since the shape has to bound them.
			pads, scale := isFixed && args[0].kind == decimalKind, d.scale
			if pads {
				scale = int(min(max(fixed, 0), maxDigits))
			}
			return apply2(decimalOf(d.size+1, scale), d, places, func(x *apd.Decimal, n int64) (*apd.Decimal, error) {
				if n > maxDigits || n < -maxDigits {
					return nil, errTooManyDigits
				}
				if !pads {
					n = min(n, int64(-x.Exponent))
				}
				return bounded(rescale(x, int(n), rounding))
			})
		})
	}
}

func absolute(c *compiler, args []term) term {
	return c.throughDecimal(args[0], func(d term) term {
		return apply1(d.shape, d, func(x *apd.Decimal) (*apd.Decimal, error) { return new(apd.Decimal).Abs(x), nil })
	})
}

func sign(_ *compiler, args []term) term {
	return apply1(intOf(1), args[0], func(d *apd.Decimal) (int64, error) { return int64(d.Sign()), nil })
}

// power is exact for an exact number and a whole exponent.
func power(c *compiler, args []term) term {
	base, exponent := args[0], args[1]
	if base.kind == floatKind || exponent.kind != intKind {
		return c.engineCall("power", aFloat, c.convert(base, floatKind), c.convert(exponent, floatKind))
	}
	result := aNumeric
	if n, ok := constantOf[int64](exponent); ok && n > 0 && n <= maxDigits {
		result = decimalOf(base.size*int(n), base.scale*int(n))
	}
	return apply2(result, c.convert(base, decimalKind), exponent, raise)
}

func raise(base *apd.Decimal, n int64) (d *apd.Decimal, err error) {
	d = apd.New(1, 0)
	for rest := n; rest != 0 && err == nil; {
		if rest%2 != 0 {
			d, err = multiplyDecimals(d, base)
		}
		if rest /= 2; rest != 0 && err == nil {
			base, err = multiplyDecimals(base, base)
		}
	}
	if n < 0 && err == nil {
		return divideDecimals(apd.New(1, 0), d)
	}
	return d, err
}
