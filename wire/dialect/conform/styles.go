package conform

import (
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/wire/dialect"
)

// timeStyles are the layouts of CONVERT's styles, as it writes a datetime.
var timeStyles = map[string]string{
	"0": "Jan _2 2006 03:04PM", "100": "Jan _2 2006 03:04PM",
	"1": "01/02/06", "101": "01/02/2006", "2": "06.01.02", "102": "2006.01.02", "3": "02/01/06", "103": "02/01/2006",
	"4": "02.01.06", "104": "02.01.2006", "5": "02-01-06", "105": "02-01-2006", "6": "02 Jan 06", "106": "02 Jan 2006",
	"7": "Jan 02, 06", "107": "Jan 02, 2006", "8": time.TimeOnly, "24": time.TimeOnly, "108": time.TimeOnly,
	"10": "01-02-06", "110": "01-02-2006", "11": "06/01/02", "111": "2006/01/02", "12": "060102", "112": "20060102",
	"20": time.DateTime, "120": time.DateTime, "23": time.DateOnly,
	"21": withMilliseconds, "25": withMilliseconds, "121": withMilliseconds, "126": iso8601, "127": iso8601,
}

const (
	withMilliseconds = "2006-01-02 15:04:05.000"
	iso8601          = "2006-01-02T15:04:05.000"
)

func formatTime(t time.Time, layout string) string {
	text := t.Format(layout)
	switch hour := len("Jan _2 2006 "); {
	case layout == iso8601:
		return strings.TrimSuffix(text, ".000")
	case strings.HasSuffix(layout, "PM") && text[hour] == '0':
		return text[:hour] + " " + text[hour+1:]
	}
	return text
}

// style takes CONVERT's value, its style and the name of its type, and returns a value that a plain cast can finish.
func (b binder) style(args []sql.Expression) (sql.Expression, error) {
	value, from := args[0], b.class(args[0])
	style, _ := constant(args[1])
	name, _ := constant(args[2])
	prefix, ofBinary := map[string]string{"1": "0x", "2": ""}[style]
	layout, ofTime := timeStyles[style]
	typ, known := castTypes[name]
	if !known {
		return value, nil // which the cast refuses
	}
	switch to := classOf(typ); {
	case from == to, from == unknownClass:
		return value, nil
	case ofBinary && from == bytesClass && to == textClass:
		return map1("style "+style, b.text(), value, func(data []byte) string { return fmt.Sprintf("%s%X", prefix, data) }), nil
	case ofBinary && from == textClass && to == bytesClass:
		return readStyled(value, style, typ, func(text string) (cell, bool) {
			digits, prefixed := strings.CutPrefix(text, prefix)
			data, err := hex.DecodeString(digits)
			return data, prefixed && err == nil
		}), nil
	case ofTime && from == timeClass && to == textClass:
		if value.Type(b.ctx) == types.Date && strings.Contains(layout, ":") {
			layout = strings.TrimRight(layout[:max(strings.Index(layout, ":")-2, 0)], " T")
		}
		return map1("style "+style, b.text(), value, func(t time.Time) string { return formatTime(t, layout) }), nil
	case ofTime && from == textClass && to == timeClass && strings.HasPrefix(layout, time.DateOnly):
		return value, nil
	case ofTime && from == textClass && to == timeClass && strings.Contains(layout, "2006"): // a year of two digits is a guess
		return readStyled(value, style, types.DatetimeMaxPrecision, func(text string) (cell, bool) {
			t, err := time.Parse(layout, strings.TrimSpace(text))
			if err != nil {
				t, err = time.Parse(layout+" "+time.TimeOnly, strings.TrimSpace(text))
			}
			return t, err == nil
		}), nil
	}
	return nil, b.dialect.Unsupported(fmt.Sprintf("CONVERT of %s to %s with the style %s", from, name, style))
}

func readStyled(text sql.Expression, style string, typ sql.Type, read func(string) (cell, bool)) sql.Expression {
	return &scalar{name: "from style " + style, typ: typ, args: []sql.Expression{text}, apply: func(args []cell) (cell, error) {
		value, ok := read(args[0].(string))
		if !ok {
			return nil, dialect.ConversionFailed.Errorf("cannot read %.64q as %s in the style %s", args[0], classOf(typ), style).
				Hintf("Write it as CONVERT does with that style.")
		}
		return value, nil
	}}
}
