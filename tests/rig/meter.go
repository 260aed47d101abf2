package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// CPU returns the time that a process and its children, living or not, have had so far.
func CPU(t testing.TB, pid int) (total time.Duration) {
	const (
		tick = 10 * time.Millisecond
		// Places among the fields that follow the program's name. The times are user and system, its own and its dead children's.
		parent, firstTime, lastTime = 1, 11, 14
	)
	paths, err := filepath.Glob("/proc/[0-9]*/stat")
	must(t, err)
	id := strconv.Itoa(pid)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			continue // it has just ended
		}
		stat := string(text)
		fields := strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:])
		if strings.HasPrefix(stat, id+" ") || fields[parent] == id {
			for _, ticks := range fields[firstTime : lastTime+1] {
				total += time.Duration(number(t, ticks)) * tick
			}
		}
	}
	return total
}

// Peak returns the most bytes that a process has had in memory. Its rusage would count those of the parent that forked it.
func Peak(t testing.TB, pid int) int64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	must(t, err)
	_, rest, _ := strings.Cut(string(text), "VmHWM:")
	return number(t, strings.Fields(rest)[0]) << 10
}

func number(t testing.TB, text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	must(t, err)
	return n
}
