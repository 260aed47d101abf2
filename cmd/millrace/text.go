package main

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// visible escapes control characters and overrides of direction, so that a value can neither break its row nor drive the terminal.
func visible(text string) string {
	var shown strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || '\u2028' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069' {
			shown.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			shown.WriteRune(r)
		}
	}
	return shown.String()
}

// aligned returns a line for each row. text/tabwriter would take a wide letter for one column.
func aligned(rows [][]string) []string {
	lines := make([]string, len(rows))
	for column := 0; len(rows) > 0 && column < len(rows[0]); column++ {
		start := 0
		for _, line := range lines {
			start = max(start, uniseg.StringWidth(line))
		}
		for i, row := range rows {
			if column > 0 {
				lines[i] += strings.Repeat(" ", start-uniseg.StringWidth(lines[i])+2)
			}
			lines[i] += visible(row[column])
		}
	}
	return lines
}

// clip cuts text to so many columns of a terminal.
func clip(text string, width int) string {
	for letters := uniseg.NewGraphemes(text); letters.Next(); {
		if width -= letters.Width(); width < 0 {
			start, _ := letters.Positions()
			return text[:start]
		}
	}
	return text
}

// shorten is clip, and shows that it cut.
func shorten(text string, width int) string {
	const more = "..."
	if uniseg.StringWidth(text) <= width || width <= len(more) {
		return clip(text, width)
	}
	return clip(text, width-len(more)) + more
}
