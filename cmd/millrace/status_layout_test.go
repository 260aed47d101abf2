package main

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/rivo/uniseg"
)

func sampleReport() report {
	var rising []int64
	for second := range int64(60) {
		rising = append(rising, 100*second)
	}
	return report{
		subscriptions: []worker{
			{name: "FINANCE", databases: []string{"shop", "books"}, state: "MIRRORING", lag: new(200 * time.Millisecond), tables: "3 active", rows: rising},
			{name: "STOCK", databases: []string{"shop", "depot"}, state: "REFRESHING", tables: "2 to refresh", rows: []int64{0, 0, 900_000}, activity: "copying public.items", refreshPercent: new(37)},
			{name: "WEB", databases: []string{"shop", "site"}, state: "FAILED", lag: new(95 * time.Second), tables: "1 active",
				cause: "Msg 50017: public.orders on the target already has the row with id = 7", cure: "Mend the row, and start the subscription again."},
		},
		jobs: []worker{{name: "cdc.shop_cleanup", databases: []string{"shop"}, state: "RUNNING", rows: []int64{5, 0}}},
	}
}

func TestANarrowStatusDropsColumnsAndWrapsErrors(t *testing.T) {
	l := layout{width: 66, steps: []rune(blockSteps)}
	equal(t, l.text(l.report(sampleReport())), `SUBSCRIPTION  STATE         LAG  ROWS/S  LAST MINUTE
FINANCE       MIRRORING    0.2s   5,450  ▂▂▃▄▄▅▅▆▇▇██
STOCK         REFRESHING      -    300k  ▁▁▁▁▁▁▁▁▁▁▁█
  [#####-----------]  37% copying public.items
WEB           FAILED      1m35s       0  ▁▁▁▁▁▁▁▁▁▁▁▁
  Msg 50017: public.orders on the target already has the row with
  id = 7
  Hint: Mend the row, and start the subscription again.

JOB               DATABASE  STATE      LAG  ROWS/S  LAST MINUTE
cdc.shop_cleanup  shop      RUNNING      -     2.5  ▁▁▁▁▁▁▁▁▁▁▁█
`)
}

func TestStatusFitsEveryWidthAndDrivesNoTerminal(t *testing.T) {
	const hostile = "\x1b]0;title\a\u009b2J\r\n\u202e日本語 👩‍👩‍👧\xff"
	w := worker{
		name: strings.Repeat(hostile, 3), databases: []string{hostile, hostile}, state: "FAILED", tables: "1 active",
		activity: hostile, cause: strings.Repeat("x", 300) + hostile, cure: hostile + " the end",
	}
	r := sampleReport()
	r.subscriptions = append(r.subscriptions, w)
	w.refreshPercent = new(5)
	r.subscriptions = append(r.subscriptions, w)
	for width := 0; width < 150; width += 1 + width/20 {
		var letters string
		for _, one := range (layout{width: width, steps: []rune(blockSteps)}).report(r) {
			if uniseg.StringWidth(one.text) > width || strings.ContainsFunc(one.text, unicode.IsControl) || strings.Contains(one.text, "\u202e") {
				t.Fatalf("at width %d there is the line %q", width, one.text)
			}
			letters += strings.ReplaceAll(one.text, " ", "")
		}
		if whole := strings.ReplaceAll(visible(w.cause+"Hint:"+w.cure), " ", ""); width >= 4 && !strings.Contains(letters, whole) {
			t.Fatalf("at width %d, some of the error is lost", width)
		}
	}
}

func TestAShortWindowKeepsTheErrors(t *testing.T) {
	r := sampleReport()
	for height := 1; height < 15; height++ {
		lines := strings.Split(layout{width: 120, height: height, steps: []rune(asciiSteps)}.frame(reading{report: r}), "\n")
		equal(t, len(lines), min(height, 12))
		equal(t, strings.Contains(lines[len(lines)-1], "more lines"), height < 12)
		equal(t, slices.ContainsFunc(lines, func(text string) bool { return strings.Contains(text, "Mend the row") }), height >= 7)
	}
	r.subscriptions, r.jobs[0].cause = r.subscriptions[:2], "Msg 50010: damaged"
	equal(t, strings.Contains(layout{width: 120, height: 6, steps: []rune(asciiSteps)}.frame(reading{report: r}), "damaged"), true)
}
