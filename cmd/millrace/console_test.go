package main

import (
	"strings"
	"testing"
)

const copyingNotice = "Copying public.t, table 2 of 5: 120,000 rows, 37%"

func TestProgressIsALineUnlessAtATerminal(t *testing.T) {
	var out strings.Builder
	c := newConsole(&out)
	c.notice(copyingNotice)
	c.erase()
	equal(t, out.String(), copyingNotice+"\n")
}

func TestProgressFitsTheWidthAndIsErased(t *testing.T) {
	for width, want := range map[int]string{
		81: `[#######-------------]  37% Copying 日本\n.t, table 2 of 5: 120,000 rows`,
		25: "[##----]  37% Copying 日",
		24: "[#----]  37% Copying 日",
		23: "[#----]  37% Copying ",
		1:  "",
	} {
		var out strings.Builder
		c := &console{w: &out, width: func() int { return width }}
		c.notice(strings.Replace(copyingNotice, "public", "日本\n", 1))
		c.notice("Sales rose, 5%")
		c.erase()
		equal(t, out.String(), eraseLine+want+eraseLine+"Sales rose, 5%\n")
	}
}
