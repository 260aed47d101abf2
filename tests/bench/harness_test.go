// Package bench_test measures Millrace beside a peer, in the same run on the same machine. It needs Linux.
//
// A benchmark hands its sides to compare, which has them take turns. The figures are printed at the end, as Markdown.
package bench_test

import (
	"cmp"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

var (
	rounds = flag.Int("rounds", 5, "how often each side does each workload")
	scale  = flag.Float64("scale", 1, "the size of the workloads, against those in docs/performance.md")
	async  = flag.Bool("async", true, "also measure a subscription that does not wait for the target's disk")
)

// scaled returns a workload's size for this run.
func scaled(n int) int { return max(1, int(float64(n)**scale)) }

// sample is one side's round.
type sample struct {
	took time.Duration
	// The CPU time of the two servers, and of the program between them, if there is one.
	source, between, target time.Duration
	// peak is the most bytes that that program had in memory.
	peak int64
}

// side is Millrace or a peer. Its run does the workload once, and checks the target's content.
type side struct {
	name string
	run  func() sample
}

// takeTurns calls prepare and then runs each side, for every round. A different side goes first each time.
func takeTurns(prepare func(), sides ...side) [][]sample {
	samples := make([][]sample, len(sides))
	for round := range *rounds {
		prepare()
		for turn := range sides {
			i := (round + turn) % len(sides)
			samples[i] = append(samples[i], sides[i].run())
		}
	}
	return samples
}

// compare has the sides take turns, and reports their figures. Millrace is the last side.
func compare(b *testing.B, workload string, prepare func(), sides ...side) [][]sample {
	samples := takeTurns(prepare, sides...)
	ours := samples[len(sides)-1]
	for i, s := range sides {
		all := samples[i]
		cpu := func(of func(sample) time.Duration) string { return seconds(median(figures(all, of))) }
		speed, between, peak := "", "–", "–"
		if i < len(sides)-1 {
			ratios := ratios(all, ours)
			speed = fmt.Sprintf("%.2f (%.2f)", median(ratios), slices.Min(ratios))
		}
		if most := peakOf(all); most > 0 {
			between, peak = cpu(func(s sample) time.Duration { return s.between }), mebibytes(most)
		}
		comparisons.add(workload, s.name, duration(median(times(all))), duration(slices.Max(times(all))), speed,
			cpu(func(s sample) time.Duration { return s.source }), between, cpu(func(s sample) time.Duration { return s.target }), peak)
		workload = ""
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(ratios(samples[0], ours)), "x-peer")
	return samples
}

func figures[T any](samples []sample, of func(sample) T) []T {
	all := make([]T, len(samples))
	for i, s := range samples {
		all[i] = of(s)
	}
	return all
}

func times(samples []sample) []time.Duration {
	return figures(samples, func(s sample) time.Duration { return s.took })
}

func peakOf(samples []sample) int64 {
	return slices.Max(figures(samples, func(s sample) int64 { return s.peak }))
}

// ratios returns, for each round, one side's time over another's.
func ratios(over, under []sample) []float64 {
	all := make([]float64, len(over))
	for i := range all {
		all[i] = over[i].took.Seconds() / under[i].took.Seconds()
	}
	return all
}

func median[T cmp.Ordered](all []T) T { return percentile(all, 50) }

func percentile[T cmp.Ordered](all []T, p int) T {
	return slices.Sorted(slices.Values(all))[len(all)*p/100]
}

func seconds(d time.Duration) string { return fmt.Sprintf("%.2f s", d.Seconds()) }
func mebibytes(n int64) string       { return fmt.Sprintf("%d MiB", n>>20) }

func duration(d time.Duration) string {
	if d < time.Second/10 {
		return fmt.Sprintf("%.2f ms", d.Seconds()*1000)
	}
	return seconds(d)
}

// table is a Markdown table.
type table struct {
	heads []string
	rows  [][]string
}

var (
	comparisons = table{heads: []string{
		"Workload", "Side", "Median", "Worst", "Millrace's speed against it (worst)", "Source CPU", "Own CPU", "Target CPU", "Peak memory",
	}}
	// asides are the figures that have no peer.
	asides = table{heads: []string{"Figure", "Median", "Worst"}}
)

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

func (t *table) print() {
	if len(t.rows) == 0 {
		return
	}
	fmt.Printf("\n| %s |\n|%s\n", strings.Join(t.heads, " | "), strings.Repeat("---|", len(t.heads)))
	for _, row := range t.rows {
		fmt.Printf("| %s |\n", strings.Join(row, " | "))
	}
}

func TestMain(m *testing.M) {
	m.Run()
	comparisons.print()
	asides.print()
}
