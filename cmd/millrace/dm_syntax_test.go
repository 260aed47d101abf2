package main

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestDMSyntax(t *testing.T) {
	for _, c := range []struct {
		command dmCommand
		words   []string
		want    string
	}{
		{reassignTable, []string{"-t", `a.b "a"."c d"`, "a.e,a.f", "-s", "x y", "-ma", "-s", "[z", "w"}, `map["-ma":[] "-s":["x" "y" "[z" "w"] "-t":["a.b" "\"a\".\"c d\"" "a.e" "a.f"]]`},
		{reassignTable, []string{"-ms", "-ma", "-ms", "-A", "-s", "x"}, `map["-A":[] "-ms":[] "-s":["x"]]`},
		{readdTable, []string{"-Ione", "-A", "--url=postgres://h/d?a=b"}, `map["--url":["postgres://h/d?a=b"] "-A":[] "-I":["one"]]`},
		{startMirror, []string{"--instance", "one", "-n", "-t", "2030-01-31", "18:00", "-A"}, `map["-A":[] "-I":["one"] "-n":[] "-t":["2030-01-31 18:00"]]`},
	} {
		equal(t, fmt.Sprintf("%q", must(c.command.parse(c.words))), c.want)
	}
}

func TestDMMisuse(t *testing.T) {
	for line, want := range map[string]string{
		"dmreassigntable":                  "either -A or -t is needed",
		"dmreassigntable -s x":             "either -A or -t is needed",
		"dmreassigntable -A":               "-A needs -s",
		"dmreassigntable -s x -A -t a.b":   "-A and -t exclude each other",
		"dmreassigntable -s -A":            "-s needs a value",
		"dmreassigntable -s x -A a.b":      "-A takes no value",
		"dmreassigntable -s x -A -I a b":   "-I takes only one value",
		"dmreassigntable -s x -A -m":       "there is no option -m.",
		"dmreassigntable x -A":             "the first argument is not an option",
		"dmreaddtable -s , -A":             "-s needs a value",
		"dmpark --uri=postgres://a:secret": "there is no option --uri.",
		"dmflagforrefresh -s x -A -dr":     "-dr (a differential refresh) is not supported",
		"dmflagforrefresh -s x -A -dw":     "-dw (",
		"dmflagforrefresh -s x -A -dl":     "-dl (",
		"dmflagforrefresh -s x -A -em":     "-em (",
		"dmstartmirror -A -n -p 0A":        "-p (an end at a log position) is not supported",
		"dmstartmirror -A -s x":            "-A and -s exclude each other",
		"dmstartmirror -A -c -n":           "-c and -n exclude each other",
		"dmstartmirror -A -w":              "-w needs -n",
		"dmstartmirror -A -n -w -nw":       "-w and -nw exclude each other",
		"dmstartmirror -A -n -t":           "-t needs a value",
		"dmendreplication -A -se -p 0A":    "-p (",
		"dmendreplication -A -t now":       "-t needs -se",
		"dmendreplication -A -i -se":       "-i and -se exclude each other",
		"dmrefresh -A -a -f":               "-a and -f exclude each other",
		"dmshowevents -a -c many":          `-c cannot be "many"`,
		"dmshowevents -t 1":                "-t (",
	} {
		words := strings.Fields(line)
		d := dmCommands[slices.IndexFunc(dmCommands, func(d dmCommand) bool { return d.name == words[0] })]
		if _, err := d.parse(words[1:]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestLocales(t *testing.T) {
	for _, locale := range []string{"en", "en_US", "en_US.UTF-8", "de-DE", "de_DE@euro", "zh-Hant-TW", "xx_YY", "C", "C.utf8", "POSIX"} {
		equal(t, checkLocale(locale), nil)
	}
	for _, locale := range []string{"en US", "en_", "en_US.", "12", "x", "muchtoolongforone", "../en"} {
		if checkLocale(locale) == nil {
			t.Errorf("%q was accepted", locale)
		}
	}
}

func TestTablesAreSharedOutAmongSubscriptions(t *testing.T) {
	tables := []mappedTable{
		{subscription: "a", source: "dbo.orders"}, {subscription: "a", source: "dbo.Twin"}, {subscription: "a", source: "dbo.v1.2"},
		{subscription: "b", source: "dbo.orders"}, {subscription: "b", source: "dbo.twin"}, {subscription: "b", source: "old.orders"},
		{subscription: "b", source: "old.my items"},
	}
	for names, want := range map[string]string{
		"DBO.Orders|old.*": "map[a:[DBO.Orders] b:[DBO.Orders old.*]]",
		"*.*":              "map[a:[*.*] b:[*.*]]",
		"Twin":             "map[a:[Twin]]",
		`dbo."v1.2"`:       `map[a:[dbo."v1.2"]]`,
		"old.my|items":     "map[b:[old.my items]]",
		"dbo.TWIN":         "could mean dbo.Twin or dbo.twin",
		"orders":           "could mean dbo.orders or old.orders",
		`dbo."ORDERS"`:     "no chosen subscription maps",
		"dbo.orders|new.*": "maps the table new.*",
	} {
		if got := fmt.Sprint(shareOut(strings.Split(names, "|"), tables)); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", names, got, want)
		}
	}
}

func TestAnEventIsOneLineOfSevenFields(t *testing.T) {
	equal(t, eventLine("now", "a|b", "7", "ERROR", "dbo.t", "x\r\ny|\x1b\u2028"), `now|S|a\x7cb|7|ERROR|millrace|dbo.t: x\r\ny\x7c\x1b\u2028`+"\n")
}

func TestEveryDMCommandIsInstalledAndDocumented(t *testing.T) {
	for _, path := range []string{"../../scripts/link-commands", "../../docs/commands.md"} {
		named := regexp.MustCompile(`\bdm[a-z]+`).FindAllString(string(must(os.ReadFile(path))), -1)
		for _, d := range dmCommands {
			if !slices.Contains(named, d.name) {
				t.Errorf("%s lacks %s", path, d.name)
			}
		}
	}
}
