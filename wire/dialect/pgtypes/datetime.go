package pgtypes

import (
	"fmt"
	"strings"
	"time"
)

// Lengths of time, in microseconds.
const (
	Second    = int64(1_000_000)
	Minute    = 60 * Second
	Hour      = 60 * Minute
	DayLength = 24 * Hour
)

// UnixEpoch is the start of 2000, in seconds from that of 1970.
const UnixEpoch = 946_684_800

// The first day of all, and the days after the last of a timestamp and of a date.
const (
	earliestDay  = -2_451_545
	endOfInstant = 106_751_983
	endOfDays    = 2_145_031_949
)

// Finite is false of the infinities.
func (d Day) Finite() bool { return d > zeroDay && d < LastDay }

// Finite is false of the infinities.
func (i Instant) Finite() bool { return i > zeroInstant && i < LastInstant }

// Time returns the day's start, in UTC.
func (d Day) Time() time.Time { return time.Unix(UnixEpoch+int64(d)*86400, 0).UTC() }

// Time returns the instant, or the time on the wall, in UTC.
func (i Instant) Time() time.Time {
	return time.Unix(UnixEpoch+int64(i)/Second, int64(i)%Second*1000).UTC()
}

// FloorDiv divides, rounding down.
func FloorDiv(a, b int64) int64 {
	if a%b != 0 && (a < 0) != (b < 0) {
		return a/b - 1
	}
	return a / b
}

// NewDay checks a count of days.
func NewDay(days int64) (Day, error) {
	if days < earliestDay || days >= endOfDays {
		return 0, OutOfRange(Date)
	}
	return Day(days), nil
}

// DayOf returns the day that t falls on in UTC.
func DayOf(t time.Time) (Day, error) { return NewDay(FloorDiv(t.Unix()-UnixEpoch, 86400)) }

// InstantOf drops what t has beyond microseconds.
func InstantOf(t time.Time) (Instant, error) {
	seconds := t.Unix() - UnixEpoch
	if seconds < earliestDay*86400 || seconds >= endOfInstant*86400 {
		return 0, OutOfRange(Timestamp)
	}
	return Instant(seconds*Second + int64(t.Nanosecond()/1000)), nil
}

// Start returns the day's midnight, as a timestamp.
func (d Day) Start() (Instant, error) {
	if d.Finite() {
		return InstantOf(d.Time())
	}
	return map[Day]Instant{FirstDay: FirstInstant, LastDay: LastInstant, zeroDay: zeroInstant}[d], nil
}

// Day returns the day of a timestamp.
func (i Instant) Day() Day {
	if i.Finite() {
		return Day(FloorDiv(int64(i), DayLength))
	}
	return map[Instant]Day{FirstInstant: FirstDay, LastInstant: LastDay, zeroInstant: zeroDay}[i]
}

// Clock returns the time of day of a timestamp.
func (i Instant) Clock() Clock { return Clock(int64(i) - int64(i.Day())*DayLength) }

// Offset is how many seconds a zone is ahead of UTC at the instant.
func (i Instant) Offset(zone *time.Location) int64 {
	_, offset := i.Time().In(zone).Zone()
	return int64(offset)
}

// Wall returns what a zone's clocks show at the instant.
func (i Instant) Wall(zone *time.Location) Instant {
	if !i.Finite() {
		return i
	}
	return i + Instant(i.Offset(zone)*Second)
}

// In reverses Wall. A time that the clocks skip has the offset from before, and one that they repeat that from after.
func (i Instant) In(zone *time.Location) Instant {
	if !i.Finite() || zone == time.UTC {
		return i
	}
	after := (i + Instant(DayLength)).Offset(zone)
	if later := i - Instant(after*Second); later.Offset(zone) == after {
		return later
	}
	return i - Instant((i-Instant(DayLength)).Offset(zone)*Second)
}

// CommonEra returns a year as it is written, there being no year 0.
func CommonEra(year int) (written int, bc bool) {
	if year <= 0 {
		return 1 - year, true
	}
	return year, false
}

func appendDay(buf []byte, d Day) []byte {
	if !d.Finite() {
		return append(buf, map[Day]string{FirstDay: "-infinity", LastDay: "infinity", zeroDay: "0000-00-00"}[d]...)
	}
	buf, era := appendDate(buf, d.Time())
	return append(buf, era...)
}

func appendDate(buf []byte, t time.Time) (_ []byte, era string) {
	year, month, day := t.Date()
	year, bc := CommonEra(year)
	if bc {
		era = " BC"
	}
	buf = appendDigits(buf, int64(year), 4)
	buf = appendDigits(append(buf, '-'), int64(month), 2)
	return appendDigits(append(buf, '-'), int64(day), 2), era
}

func (t *Type) appendInstant(env *Env, buf []byte, i Instant) []byte {
	if i == zeroInstant {
		return append(buf, "0000-00-00 00:00:00"...)
	} else if !i.Finite() {
		return appendDay(buf, i.Day())
	}
	wall := i
	if t == TimestampTZ {
		wall = i.Wall(env.Location())
	}
	buf, era := appendDate(buf, wall.Time())
	if buf = appendClock(append(buf, ' '), int64(wall.Clock())); t == TimestampTZ {
		buf = append(buf, FormatOffset(int64(wall-i)/Second)...)
	}
	return append(buf, era...)
}

// FormatOffset writes seconds as +02, +05:30 or -00:01:15.
func FormatOffset(seconds int64) string {
	sign := "+"
	if seconds < 0 {
		sign, seconds = "-", -seconds
	}
	text := fmt.Sprintf("%s%02d:%02d:%02d", sign, seconds/3600, seconds/60%60, seconds%60)
	return strings.TrimSuffix(strings.TrimSuffix(text, ":00"), ":00")
}

// appendClock takes any number of hours, either way.
func appendClock(buf []byte, micros int64) []byte {
	hours, rest := micros/Hour, micros%Hour
	if micros < 0 {
		buf, hours, rest = append(buf, '-'), -hours, -rest
	}
	buf = appendDigits(buf, hours, 2)
	buf = appendDigits(append(buf, ':'), rest/Minute, 2)
	if buf = appendDigits(append(buf, ':'), rest/Second%60, 2); rest%Second != 0 {
		for buf = appendDigits(append(buf, '.'), rest%Second, 6); buf[len(buf)-1] == '0'; {
			buf = buf[:len(buf)-1]
		}
	}
	return buf
}

func appendDigits(buf []byte, n int64, width int) []byte {
	if n > 9 || width > 1 {
		buf = appendDigits(buf, n/10, width-1)
	}
	return append(buf, byte('0'+n%10))
}
