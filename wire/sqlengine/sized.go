package sqlengine

import (
	"regexp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dustin/go-humanize"

	"millrace/engine/change"
)

// The engine's functions make room for their result in one step, which no memory watch could stop, and
// Go ends a process that asks for too much. So those whose result can outgrow their arguments are sized first.

// estimates bound the bytes of a function's result.
var estimates = map[string]func(a operands) float64{
	"concat": times(1), "insert": times(1), "make_set": times(1),
	"hex": times(2), "quote": times(2), "to_base64": times(1.4), "json_quote": times(2), "date_format": times(5), "time_format": times(5),
	"json_array": times(1), "json_object": times(1), "json_set": times(1), "json_insert": times(1), "json_replace": times(1),
	"json_array_append": times(1), "json_array_insert": times(1), "json_merge": times(1), "json_merge_patch": times(1), "json_merge_preserve": times(1),
	"geomcollection": times(1), "geometrycollection": times(1), "multipolygon": times(1), "multilinestring": times(1), "polygon": times(1),
	"json_pretty": operands.spelledOut, "json_search": operands.spelledOut,
	"json_extract": func(a operands) (bytes float64) {
		for i := 1; i < len(a.values); i++ {
			if bytes += a.size(0); strings.Contains(a.text(i), "**") {
				bytes += a.spelledOut()
			}
		}
		return bytes
	},
	"concat_ws":  func(a operands) float64 { return a.total() + a.size(0)*float64(len(a.values)) },
	"export_set": times(64),
	"repeat":     func(a operands) float64 { return a.size(0) * a.count(1) },
	"space":      func(a operands) float64 { return a.count(0) },
	"lpad":       func(a operands) float64 { return a.count(1) },
	"rpad":       func(a operands) float64 { return a.count(1) },
	"replace": func(a operands) float64 {
		if a.size(1) == 0 || a.size(2) <= a.size(1) {
			return a.size(0)
		}
		return a.size(0) + float64(strings.Count(a.text(0), a.text(1)))*(a.size(2)-a.size(1))
	},
	"regexp_replace": func(a operands) float64 {
		matches := a.size(0) + 1
		if matches*a.size(2) > 1<<20 { // or it is not worth counting them
			if pattern, err := regexp.Compile("(?ims)" + a.text(1)); err == nil {
				matches = 0
				pattern.ReplaceAllStringFunc(a.text(0), func(string) string { matches++; return "" })
			}
		}
		return a.size(0)*float64(1+strings.Count(a.text(2), "$")) + matches*a.size(2)
	},
}

func times(factor float64) func(operands) float64 {
	return func(a operands) float64 { return factor * a.total() }
}

func tooLong(what string, limit int64) error {
	return change.LimitExceeded.Errorf("%s would be longer than %s", what, humanize.IBytes(uint64(limit))).
		Hintf("Take it in parts, or start the server with a higher --max-query-memory.")
}

func sizeCheck(name string, limit int64) check {
	estimate := estimates[name]
	if estimate == nil {
		return nil
	}
	return func(a operands) error {
		if estimate(a) > float64(limit) {
			return tooLong("the result of "+name, limit)
		}
		return nil
	}
}

// CheckRow refuses a row that could not be sent. Its cells may all be one value, but its message is built whole.
func CheckRow(row sql.Row, limit int64) error {
	var bytes float64
	for _, cell := range row {
		size, _ := sizeOf(cell)
		bytes += size
	}
	if bytes > float64(limit) {
		return tooLong("the row", limit)
	}
	return nil
}
