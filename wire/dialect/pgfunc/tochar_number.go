package pgfunc

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"

	"millrace/wire/dialect/pgtypes"
)

// numberTemplate is the kind that is taken: text, digits with their groups, decimals, and text.
var numberTemplate = regexp.MustCompile(`^(FM|fm)?([ $%]*)([09][09,G]{0,99})(?:([.D])([09]{1,100}))?([ $%]*)$`)

func numberToChar(s Scope, args []Value) (Value, error) {
	parts := numberTemplate.FindStringSubmatch(args[1].(string))
	if parts == nil {
		return nil, pgtypes.Unsupported("this template for a number in to_char").Hintf("Use FM, 9, 0, commas, a point, $ and %%.")
	}
	bare, wholePlaces, fractionPlaces := parts[1] != "", parts[3], parts[5]
	digits, negative, err := fixedDigits(s, args[0], len(fractionPlaces))
	if err != nil {
		return nil, err
	}
	whole, fraction, _ := strings.Cut(digits, ".")
	places := strings.Count(wholePlaces, "9") + strings.Count(wholePlaces, "0")
	zeros := len(strings.TrimLeft(strings.NewReplacer(",", "", "G", "").Replace(wholePlaces), "9"))
	switch {
	case len(whole) > places:
		whole, fraction = strings.Repeat("#", places), strings.Repeat("#", len(fractionPlaces))
	case whole == "0" && fraction != "" && (!bare || strings.Trim(fraction, "0") != "" || strings.Contains(fractionPlaces, "0")):
		whole = ""
	}
	whole = strings.Repeat("0", max(zeros-len(whole), 0)) + whole
	text := ""
	for i := len(wholePlaces) - 1; whole != ""; i-- {
		if wholePlaces[i] == ',' || wholePlaces[i] == 'G' {
			text = "," + text
		} else {
			text, whole = whole[len(whole)-1:]+text, whole[:len(whole)-1]
		}
	}
	if negative {
		text = "-" + text
	}
	if kept := len(strings.TrimRight(fractionPlaces, "9")); bare {
		fraction = fraction[:kept] + strings.TrimRight(fraction[kept:], "0")
	} else {
		text = strings.Repeat(" ", len(wholePlaces)+1-len(text)) + text
	}
	if parts[4] != "" {
		text += "." + fraction
	}
	return parts[2] + text + parts[6], nil
}

// fixedDigits rounds a number to some places.
func fixedDigits(s Scope, v Value, places int) (digits string, negative bool, err error) {
	if f, ok := v.(float64); ok {
		const sureDigits = 15
		if digits = strconv.FormatFloat(f, 'f', places, 64); len(strings.Trim(digits, "-")) > sureDigits || strings.ContainsAny(digits, "nN") {
			return "", false, pgtypes.Unsupported("to_char of a float, to 15 digits or more,").Hintf("Cast it to numeric.")
		}
	} else if v, err = pgtypes.Cast(s.Env, v, s.Args[0], pgtypes.Numeric); err != nil || v.(decimal).Form != apd.Finite {
		return "", false, pgtypes.Unsupported("to_char of a number that is not finite")
	} else {
		digits = pgtypes.Round(v.(decimal), int64(places), apd.RoundHalfUp).Text('f')
	}
	digits, negative = strings.CutPrefix(digits, "-")
	return digits, negative, nil
}

func sizePretty(s Scope, args []Value) (Value, error) {
	v, err := pgtypes.Cast(s.Env, args[0], s.Args[0], pgtypes.Int8)
	if err != nil {
		return nil, err
	}
	size := v.(int64)
	if max(size, -size) < 10<<10 {
		return strconv.FormatInt(size, 10) + " bytes", nil
	}
	// It is kept in halves of a unit, for rounding.
	units := []string{"kB", "MB", "GB", "TB", "PB"}
	for size /= 512; max(size, -size) >= 20<<10-1 && len(units) > 1; units = units[1:] {
		size /= 1024
	}
	return strconv.FormatInt(size/2+size%2, 10) + " " + units[0], nil
}
