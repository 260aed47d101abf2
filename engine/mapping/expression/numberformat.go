package expression

import (
	"fmt"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// numberFormat is a pattern of Java's DecimalFormat.
type numberFormat struct {
	positive, negative  affixes
	minWhole, maxWhole  int
	minPlaces, places   int
	group, exponentSize int
}

type affixes struct {
	prefix, suffix string
	percent        bool
}

func formatNumber(t, pattern term) term {
	text := known[string](pattern, "the pattern")
	format, ok := readNumberFormat(text)
	if !ok || len(text) > maxDigits {
		panic(invalid(pattern.at, "%s is not a number's pattern", quoted(text)).hint("Write one such as #,##0.00 or 0.###E0."))
	}
	// Digits may each have a separator, and a percentage, a carry, a sign or an exponent adds a few.
	return apply1(textOf(2*t.size+2*len(text)+16), t, func(d *apd.Decimal) (string, error) { return format.apply(d), nil })
}

// cutPattern takes the prefix, digits and suffix up to a semicolon.
func cutPattern(pattern string) (a affixes, digits, rest string, ok bool) {
	inQuotes, ended := false, false
	for i := 0; i < len(pattern) && rest == ""; i++ {
		switch b := pattern[i]; {
		case b == '\'' && !strings.HasPrefix(pattern[i+1:], "'"):
			inQuotes = !inQuotes
		case b == ';' && !inQuotes:
			rest = pattern[i+1:]
		case !inQuotes && (strings.IndexByte("#0,.", b) >= 0 || b == 'E' && digits != "" && !ended):
			if digits += string(b); ended {
				return a, "", "", false
			}
		default:
			a.percent = a.percent || b == '%' && !inQuotes
			if ended = digits != ""; ended {
				a.suffix += pattern[i : i+1]
			} else {
				a.prefix += pattern[i : i+1]
			}
			if b == '\'' {
				i++
			}
		}
	}
	return a, digits, rest, !inQuotes && strings.ContainsAny(digits, "#0")
}

func readNumberFormat(pattern string) (f numberFormat, ok bool) {
	var digits, rest string
	f.positive, digits, rest, ok = cutPattern(pattern)
	f.negative = affixes{prefix: "-" + f.positive.prefix, suffix: f.positive.suffix}
	if ok && rest != "" {
		f.negative, _, rest, ok = cutPattern(rest)
	}
	digits, exponent, scientific := strings.Cut(digits, "E")
	whole, fraction, _ := strings.Cut(digits, ".")
	if comma := strings.LastIndex(whole, ","); comma >= 0 {
		f.group = len(whole) - comma - 1
		ok = ok && f.group > 0 && !scientific
	}
	whole = strings.ReplaceAll(whole, ",", "")
	f.minWhole, f.maxWhole = strings.Count(whole, "0"), len(whole)
	f.minPlaces, f.places, f.exponentSize = strings.Count(fraction, "0"), len(fraction), len(exponent)
	return f, ok && rest == "" && scientific == (exponent != "") && strings.Trim(exponent, "0") == "" &&
		strings.TrimRight(strings.TrimLeft(whole, "#"), "0") == "" && strings.TrimRight(strings.TrimLeft(fraction, "0"), "#") == ""
}

func (f numberFormat) apply(n *apd.Decimal) string {
	a, d := f.positive, new(apd.Decimal).Abs(n)
	if n.Negative {
		a = f.negative
	}
	if f.positive.percent {
		d.Exponent += 2
	}
	exponent, minWhole := "", f.minWhole
	if f.exponentSize > 0 {
		exponent, minWhole = f.normalize(d), min(f.maxWhole, max(minWhole, 1))
	}
	whole, fraction, _ := strings.Cut(rescale(d, f.places+f.spare(d), apd.RoundHalfEven).Text('f'), ".")
	whole = strings.TrimLeft(whole, "0")
	whole = strings.Repeat("0", max(minWhole-len(whole), 0)) + whole
	for at := len(whole) - f.group; f.group > 0 && at > 0; at -= f.group {
		whole = whole[:at] + "," + whole[at:]
	}
	if fraction = fraction[:max(len(strings.TrimRight(fraction, "0")), f.minPlaces)]; fraction != "" {
		fraction = "." + fraction
	} else if whole == "" {
		whole = "0"
	}
	return a.prefix + whole + fraction + exponent + a.suffix
}

// engineering reports whether exponents are multiples of the number of whole digits.
func (f numberFormat) engineering() bool {
	return f.exponentSize > 0 && f.maxWhole > max(f.minWhole, 1)
}

// spare counts the whole digits that an engineering pattern has not used, which Java shows as places.
func (f numberFormat) spare(d *apd.Decimal) int {
	if f.engineering() {
		return max(f.maxWhole-wholeDigits(d), 0)
	}
	return 0
}

// normalize turns d into the digits that are shown, and returns their exponent.
func (f numberFormat) normalize(d *apd.Decimal) string {
	exponent, sign := 0, ""
	if !d.IsZero() {
		d.Set(rescale(d, max(f.maxWhole+f.places, 1)-wholeDigits(d), apd.RoundHalfEven))
		exponent = wholeDigits(d) - f.maxWhole
		if first := wholeDigits(d) - 1; f.engineering() {
			exponent = first - (first%f.maxWhole+f.maxWhole)%f.maxWhole
		}
		d.Exponent -= int32(exponent)
	}
	if exponent < 0 {
		exponent, sign = -exponent, "-"
	}
	return fmt.Sprintf("E%s%0*d", sign, f.exponentSize, exponent)
}
