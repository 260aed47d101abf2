package main

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/language"

	"millrace/engine"
	"millrace/engine/change"
)

// arity is what follows a flag.
type arity int

const (
	noValue arity = iota
	oneValue
	// phrase is the words up to the next flag, as one value, so that a date and a time need no quotes.
	phrase
	// subscriptionList is the words up to the next flag, each of which may hold several names.
	subscriptionList
	// tableList is the same, but a name may have spaces inside quotes.
	tableList
)

// dmFlag is one flag in IBM's syntax, which no flag package reads: -ma is not -m -a, and lists are split by spaces.
type dmFlag struct {
	name  string
	takes arity
	// value names what it takes, for help and errors.
	value, doc string
	// group excludes the other flags of that group. One flag of the group scope must be given.
	group flagGroup
	// needs is a flag without which this one means nothing.
	needs string
	// overrides is a flag that this one cancels, if it comes later.
	overrides string
	// instead is set for a flag of IBM's that Millrace has no feature for, and says what to do.
	instead string
	// check vets a value.
	check func(value string) error
}

type flagGroup int

const (
	ungrouped flagGroup = iota
	scope
	mode
	waiting
)

var commonFlags = []dmFlag{
	{name: "-I", takes: oneValue, value: "name", doc: `the instance (default $TSINSTANCE, or else "default")`},
	{name: "--url", takes: oneValue, value: "URL", doc: strings.ReplaceAll(urlDoc, "`", "")},
	{name: "-L", takes: oneValue, value: "locale", doc: "any well-formed locale; messages stay in English", check: checkLocale},
}

// dmArgs holds the flags that were given, with their values.
type dmArgs map[string][]string

func (a dmArgs) has(flag string) bool {
	_, given := a[flag]
	return given
}

// text returns a flag's values as the procedures take a list, or "" if it was not given.
func (a dmArgs) text(flag string) string { return strings.Join(a[flag], " ") }

func isFlag(word string) bool { return strings.HasPrefix(word, "-") }

func (d dmCommand) allFlags() []dmFlag { return slices.Concat(d.flags, commonFlags) }

func (d dmCommand) flag(name string) (dmFlag, bool) {
	for _, f := range d.allFlags() {
		if f.name == name {
			return f, true
		}
	}
	return dmFlag{}, false
}

func (d dmCommand) asksForHelp(word string) bool {
	_, taken := d.flag(word)
	return !taken && (word == "-?" || word == "-h" || word == "--help")
}

func (d dmCommand) misuse(format string, args ...any) error {
	return change.InvalidArgument.Errorf(format, args...).Hintf("Write %s %s. --help explains each option.", d.name, d.usage)
}

func (d dmCommand) parse(words []string) (dmArgs, error) {
	args := dmArgs{}
	for len(words) > 0 {
		// Words that are out of place are not repeated, since one may be a URL with a password.
		if !isFlag(words[0]) {
			return nil, d.misuse("the first argument is not an option")
		}
		end := 1
		for end < len(words) && !isFlag(words[end]) {
			end++
		}
		name, values := detach(words[0])
		f, known := d.flag(name)
		switch {
		case !known:
			return nil, d.misuse("there is no option %s", name)
		case f.instead != "":
			return nil, change.NotSupported.Errorf("%s (%s) is not supported", name, f.doc).Hintf("%s", f.instead)
		}
		if err := d.store(args, f, append(values, words[1:end]...)); err != nil {
			return nil, err
		}
		words = words[end:]
	}
	return args, d.checkTogether(args)
}

// detach reads the spellings that the other commands take for -I and --url.
func detach(word string) (name string, values []string) {
	if len(word) > 2 && strings.HasPrefix(word, "-I") {
		return "-I", []string{strings.TrimPrefix(word[2:], "=")}
	}
	name, value, attached := strings.Cut(word, "=")
	if attached {
		values = []string{value}
	}
	if name == "--"+instanceFlag {
		name = "-I"
	}
	return name, values
}

func (d dmCommand) store(args dmArgs, f dmFlag, values []string) error {
	switch f.takes {
	case subscriptionList:
		values = strings.Fields(strings.ReplaceAll(strings.Join(values, " "), ",", " "))
	case tableList:
		values = engine.SplitList(strings.Join(values, " "))
	case phrase:
		values = []string{strings.Join(values, " ")}
	}
	switch {
	case f.takes == noValue && len(values) > 0:
		return d.misuse("%s takes no value", f.name)
	case f.takes == oneValue && len(values) > 1:
		return d.misuse("%s takes only one value", f.name)
	// An unset shell variable must not come to mean the default, which for a list is everything.
	case f.takes != noValue && strings.TrimSpace(strings.Join(values, "")) == "":
		return d.misuse("%s needs a value: %s", f.name, f.value)
	case f.takes == subscriptionList || f.takes == tableList:
		values = append(args[f.name], values...)
	case f.check != nil:
		if err := f.check(values[0]); err != nil {
			return err
		}
	}
	delete(args, f.overrides)
	args[f.name] = values
	return nil
}

func (d dmCommand) checkTogether(args dmArgs) error {
	given := map[flagGroup]string{}
	var scopes []string
	for _, f := range d.flags {
		if f.group == scope {
			scopes = append(scopes, f.name)
		}
		switch {
		case !args.has(f.name):
		case f.group != ungrouped && given[f.group] != "":
			return d.misuse("%s and %s exclude each other", given[f.group], f.name)
		case f.needs != "" && !args.has(f.needs):
			return d.misuse("%s needs %s", f.name, f.needs)
		default:
			given[f.group] = f.name
		}
	}
	if given[scope] == "" {
		return d.misuse("either %s is needed", strings.Join(scopes, " or "))
	}
	return nil
}

// posixLocale is language[.codeset][@modifier].
var posixLocale = regexp.MustCompile(`^([\w-]+)(?:\.[\w-]+)?(?:@[\w=-]+)?$`)

func checkLocale(locale string) error {
	if parts := posixLocale.FindStringSubmatch(locale); parts != nil {
		_, err := language.Parse(parts[1])
		// A ValueError is a tag that is well formed, but not registered.
		if _, unknown := errors.AsType[language.ValueError](err); err == nil || unknown || parts[1] == "C" || parts[1] == "POSIX" {
			return nil
		}
	}
	return change.InvalidArgument.Errorf("-L cannot be %q", locale).Hintf("Give a locale such as en_US, de-DE, en_US.UTF-8 or C.")
}
