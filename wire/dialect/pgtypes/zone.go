package pgtypes

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // a server may have no zone files
)

// abbreviations are the common ones of PostgreSQL's default set, in minutes east of Greenwich.
var abbreviations = map[string]int{
	"Z": 0, "ZULU": 0, "UTC": 0, "GMT": 0, "WET": 0, "BST": 60, "CET": 60, "MET": 60, "CEST": 120, "EET": 120, "EEST": 180,
	"IST": 120, "MSK": 180, "HKT": 480, "SGT": 480, "JST": 540, "KST": 540, "AEST": 600, "AEDT": 660, "NZST": 720, "NZDT": 780,
	"EDT": -240, "EST": -300, "CDT": -300, "CST": -360, "MDT": -360, "MST": -420, "PDT": -420, "PST": -480, "HST": -600,
}

var (
	offsetSyntax = regexp.MustCompile(`^([+-]?)(\d{1,3})(?::([0-5]\d))?(?::([0-5]\d))?$`)
	posixSyntax  = regexp.MustCompile(`^(?:([A-Za-z]*)|<([^>]*)>)([+-]?[\d:]+)$`)
	zoneWord     = regexp.MustCompile(`[a-z]+`)
	// zones keeps those that have been read, of which there are some hundreds.
	zones sync.Map
)

func unknownZone(name string) error {
	return Invalid("time zone %.64q not recognized: write one such as 'UTC' or 'Europe/Berlin'", name)
}

func parseOffset(text string) (seconds int, ok bool) {
	parts := offsetSyntax.FindStringSubmatch(text)
	if parts == nil {
		return 0, false
	}
	if seconds = int(atoi(parts[2])*3600 + atoi(parts[3])*60 + atoi(parts[4])); parts[1] == "-" {
		seconds = -seconds
	}
	return seconds, true
}

// ZoneNamed finds a zone as AT TIME ZONE does.
func ZoneNamed(name string) (*time.Location, error) {
	if minutes, ok := abbreviations[strings.ToUpper(name)]; ok {
		return time.FixedZone(strings.ToUpper(name), minutes*60), nil
	}
	return fullZone(name)
}

// LoadZone finds a zone as SET TIME ZONE does, to which a plain number is hours east of Greenwich.
func LoadZone(name string) (*time.Location, error) {
	hours, err := strconv.ParseFloat(name, 64)
	if err != nil || !(hours > -168 && hours < 168) {
		return fullZone(name)
	}
	seconds := int64(hours * 3600)
	return time.FixedZone("<"+FormatOffset(seconds)+">"+FormatOffset(-seconds), int(seconds)), nil
}

// fullZone takes a name of the IANA's in any letter case, or POSIX's UTC+3, where + is west of Greenwich.
func fullZone(name string) (*time.Location, error) {
	lower := strings.ToLower(name)
	if zone, ok := zones.Load(lower); ok {
		return zone.(*time.Location), nil
	}
	titled := zoneWord.ReplaceAllStringFunc(lower, func(word string) string {
		if word == "us" || word == "gmt" || word == "utc" {
			return strings.ToUpper(word)
		}
		return strings.ToUpper(word[:1]) + word[1:]
	})
	for _, spelling := range []string{titled, strings.ToUpper(name), name} {
		if zone, err := time.LoadLocation(spelling); err == nil && name != "" && lower != "local" {
			zones.Store(lower, zone)
			return zone, nil
		}
	}
	if parts := posixSyntax.FindStringSubmatch(name); parts != nil {
		if seconds, ok := parseOffset(parts[3]); ok && max(seconds, -seconds) < 168*3600 {
			return time.FixedZone(strings.ToUpper(name), -seconds), nil
		}
	}
	return nil, unknownZone(name)
}

// ZoneAbbreviation is what to_char's TZ writes.
func ZoneAbbreviation(zone *time.Location, at Instant) string {
	name, _ := at.Time().In(zone).Zone()
	if parts := posixSyntax.FindStringSubmatch(name); parts != nil && name == zone.String() {
		return parts[1] + parts[2]
	}
	return name
}
