package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"millrace/engine/throughput"
)

const (
	noSubscriptions = "No subscriptions yet. To mirror tables, run sys.sp_cdc_add_subscription, then sys.sp_cdc_map_table."
	noJobs          = "No capture or cleanup jobs yet. To fill change tables, run sys.sp_cdc_enable_db, then sys.sp_cdc_enable_table."

	// rateSeconds spans two runs of a capture job with its default settings.
	rateSeconds = 10
	unbounded   = math.MaxInt32
	// The first step of a plot is for no rows at all.
	blockSteps, asciiSteps = "▁▂▃▄▅▆▇█", "_.-=+*#"
)

// tone is a line's style, as the parameter of an SGR sequence.
type tone string

const (
	plain   tone = ""
	heading tone = "1"
	failure tone = "31"
	warning tone = "33"
)

// line has no control characters, and fits the layout's width.
type line struct {
	text string
	tone tone
}

// layout is what the output can show.
type layout struct {
	width, height int
	steps         []rune
	colours       bool
}

func layoutFor(w io.Writer) layout {
	l := layout{width: unbounded, height: unbounded, steps: []rune(asciiSteps)}
	locale := strings.ToLower(cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG")))
	if strings.Contains(strings.ReplaceAll(locale, "-", ""), "utf8") {
		l.steps = []rune(blockSteps)
	}
	if fd, ok := terminal(w); ok {
		width, height, _ := term.GetSize(fd) // zero if it is not known
		// The last column stays empty, since erasing the rest of a full line takes its last letter.
		l.width, l.height, l.colours = cmp.Or(width, defaultWidth)-1, cmp.Or(height, unbounded), os.Getenv("NO_COLOR") == ""
	}
	return l
}

func (l layout) styled(one line) string {
	if !l.colours || one.tone == plain {
		return one.text
	}
	return "\x1b[" + string(one.tone) + "m" + one.text + "\x1b[m"
}

func (l layout) text(lines []line) string {
	var text strings.Builder
	for _, one := range lines {
		text.WriteString(l.styled(one) + "\n")
	}
	return text.String()
}

func (l layout) report(r report) []line {
	first := l.section([]string{"SUBSCRIPTION", "SOURCE", "TARGET"}, r.subscriptions, noSubscriptions)
	second := l.section([]string{"JOB", "DATABASE"}, r.jobs, noJobs)
	if r.jobsFirst {
		first, second = second, first
	}
	return slices.Concat(first, []line{{}}, second)
}

// shape is how much a table shows.
type shape struct {
	nameWidth, plotCells int
	databases, tables    bool
}

// shapes are tried in turn until one fits. Each number of cells divides the seconds that are plotted.
var shapes = []shape{
	{unbounded, 30, true, true}, {unbounded, 20, true, true}, {32, 12, true, true}, {32, 20, false, true}, {24, 12, false, true},
	{24, 12, false, false}, {16, 12, false, false}, {16, 0, false, false}, {12, 0, false, false},
}

func (l layout) section(titles []string, workers []worker, none string) []line {
	if len(workers) == 0 {
		return l.paragraph("", none, plain)
	}
	var rows []string
	for _, s := range shapes {
		rows = l.table(titles, workers, s)
		if !slices.ContainsFunc(rows, func(row string) bool { return uniseg.StringWidth(row) > l.width }) {
			break
		}
	}
	lines := []line{{clip(rows[0], l.width), heading}}
	for i, w := range workers {
		lines = append(lines, line{clip(rows[i+1], l.width), w.tone()})
		if w.refreshPercent != nil {
			progress := "  " + bar(*w.refreshPercent, min(barCells, l.width/4)) + " " + visible(w.activity)
			lines = append(lines, line{text: shorten(progress, l.width)})
		} else {
			lines = append(lines, l.paragraph("  ", w.activity, plain)...)
		}
		lines = append(lines, l.trouble("  ", w.cause, w.cure, w.tone())...)
	}
	return lines
}

func (w worker) tone() tone {
	switch {
	case w.state == "FAILED":
		return failure
	case w.cause != "":
		return warning
	}
	return plain
}

func (l layout) trouble(indent, cause, cure string, t tone) []line {
	if cure != "" {
		cure = "Hint: " + cure
	}
	return append(l.paragraph(indent, cause, t), l.paragraph(indent, cure, plain)...)
}

func (l layout) table(titles []string, workers []worker, s shape) []string {
	hasTables := s.tables && workers[0].tables != ""
	cells := func(names []string, state, lag, rate, plot, tables string) (row []string) {
		if !s.databases {
			names = names[:1]
		}
		for _, name := range names {
			row = append(row, shorten(visible(name), s.nameWidth))
		}
		// Figures have room to vary, so that the columns stand still.
		if row = append(row, state, fmt.Sprintf("%5s", lag), fmt.Sprintf("%6s", rate)); s.plotCells > 0 {
			row = append(row, plot)
		}
		if hasTables {
			row = append(row, tables)
		}
		return row
	}
	rows := [][]string{cells(titles, "STATE", "LAG", "ROWS/S", "LAST MINUTE", "TABLES")}
	for _, w := range workers {
		rows = append(rows, cells(append([]string{w.name}, w.databases...), w.state, lagText(w.lag), rateText(w.rows), l.plot(w.rows, s.plotCells), w.tables))
	}
	return aligned(rows)
}

func lagText(lag *time.Duration) string {
	switch {
	case lag == nil:
		return "-"
	case *lag < time.Minute:
		return fmt.Sprintf("%.1fs", lag.Seconds())
	}
	return lag.Round(time.Second).String()
}

func rateText(rows []int64) string {
	rows = rows[max(0, len(rows)-rateSeconds):]
	var sum int64
	for _, n := range rows {
		sum += n
	}
	switch rate := float64(sum) / float64(max(1, len(rows))); {
	case rate >= 1e6:
		return fmt.Sprintf("%.1fM", rate/1e6)
	case rate >= 1e5:
		return fmt.Sprintf("%dk", int(rate/1e3))
	case rate >= 10:
		return humanize.Comma(int64(rate))
	default:
		return humanize.FtoaWithDigits(rate, 1)
	}
}

// plot has the newest second at the right, and is scaled to its own peak.
func (l layout) plot(rows []int64, cells int) string {
	if cells == 0 {
		return ""
	}
	sums := make([]int64, cells)
	for age := range min(len(rows), throughput.Seconds) {
		sums[cells-1-age*cells/throughput.Seconds] += rows[len(rows)-1-age]
	}
	peak, top := max(1, slices.Max(sums)), int64(len(l.steps)-1)
	var plot []rune
	for _, sum := range sums {
		plot = append(plot, l.steps[(sum*top+peak-1)/peak])
	}
	return string(plot)
}

// paragraph wraps text at spaces where it can, and cuts nothing: the cure is often at the end.
func (l layout) paragraph(indent, text string, t tone) (lines []line) {
	room := l.width - len(indent)
	for rest := visible(text); rest != ""; {
		head := clip(rest, room)
		if space := strings.LastIndexByte(rest[:min(len(rest), len(head)+1)], ' '); head != rest && space > 0 {
			head = rest[:space]
		} else if head == "" {
			break // not even a letter fits
		}
		lines, rest = append(lines, line{indent + head, t}), strings.TrimPrefix(rest[len(head):], " ")
	}
	return lines
}
