package pgfunc

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"millrace/wire/dialect/pgtypes"
)

const maxPatternBytes = 64 << 10

// pattern is a LIKE pattern or one of PostgreSQL's regular expressions, in Go's syntax.
type pattern struct {
	*regexp.Regexp
	source, flags string
	// unsureExtent and unsureGroups are set where Go would find a match, but perhaps not the one that PostgreSQL does.
	unsureExtent, unsureGroups bool
}

// likeFlag marks a LIKE pattern among the flags of regular expressions.
const likeFlag = "%"

// patternFor compiles a pattern, unless searching the text for it would take too long.
func (s Scope) patternFor(text, source, flags string) (*pattern, error) {
	p, err := s.compile(source, flags)
	switch {
	case err != nil:
		return nil, err
	case flags == likeFlag:
		return p, pgtypes.CheckSearch(len(text), pgtypes.LikeSteps(source))
	}
	return p, pgtypes.CheckRegexp(len(text), p.String())
}

func (s Scope) compile(source, flags string) (*pattern, error) {
	if p := s.pattern.Load(); p != nil && p.source == source && p.flags == flags {
		return p, nil
	}
	if len(source) > maxPatternBytes {
		return nil, pgtypes.Unsupported("a pattern of more than 64 KiB")
	}
	respell, modes := respellRegex, "s"
	for _, flag := range flags {
		switch string(flag) {
		case likeFlag:
			respell = respellLike
		case "i":
			modes = "is"
		case "c":
			modes = "s"
		case "g":
		default:
			return nil, pgtypes.Unsupported("the flag " + string(flag) + " of a regular expression")
		}
	}
	text, err := respell(source)
	if err != nil {
		return nil, err
	}
	text = "(?" + modes + ")" + text
	tree, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return nil, pgtypes.InvalidAs("2201B", "invalid regular expression %.64q", source)
	}
	p := &pattern{Regexp: regexp.MustCompile(text), source: source, flags: flags}
	p.judge(tree)
	s.pattern.Store(p)
	return p, nil
}

// judge allows for PostgreSQL's taking the longest match, or with lazy quantifiers the shortest, where Go takes the first.
func (p *pattern) judge(tree *syntax.Regexp) {
	var greedy, lazy, overlapping bool
	var visit func(*syntax.Regexp)
	visit = func(node *syntax.Regexp) {
		switch node.Op { //nolint:exhaustive // the rest leave no choice
		case syntax.OpStar, syntax.OpPlus, syntax.OpQuest, syntax.OpRepeat:
			if node.Op != syntax.OpRepeat || node.Min != node.Max {
				greedy, lazy = greedy || node.Flags&syntax.NonGreedy == 0, lazy || node.Flags&syntax.NonGreedy != 0
			}
		case syntax.OpAlternate:
			overlapping = overlapping || !startsDiffer(node.Sub)
		}
		for _, sub := range node.Sub {
			visit(sub)
		}
	}
	if visit(tree); !lazy {
		p.Longest()
	}
	p.unsureExtent, p.unsureGroups = lazy && (greedy || overlapping), overlapping
}

// startsDiffer reports whether the next character decides among some branches.
func startsDiffer(branches []*syntax.Regexp) bool {
	var starts []rune
	for _, branch := range branches {
		for branch.Op == syntax.OpConcat || branch.Op == syntax.OpCapture {
			branch = branch.Sub[0]
		}
		if branch.Op != syntax.OpLiteral || slices.Contains(starts, branch.Rune[0]) {
			return false
		}
		starts = append(starts, branch.Rune[0])
	}
	return true
}

func respellLike(source string) (string, error) {
	var text strings.Builder
	escaped := false
	for _, r := range source {
		switch {
		case escaped, !strings.ContainsRune(`\%_`, r):
			text.WriteString(regexp.QuoteMeta(string(r)))
		case r == '%':
			text.WriteString(".*")
		case r == '_':
			text.WriteString(".")
		}
		escaped = !escaped && r == '\\'
	}
	if escaped {
		return "", pgtypes.InvalidAs("22025", "LIKE pattern must not end with escape character")
	}
	return "^" + text.String() + "$", nil
}

// Go's classes hold only ASCII.
const (
	letters = `\pL\p{Nl}`
	spaces  = `\t-\r \x{1680}\x{2000}-\x{2006}\x{2008}-\x{200a}\x{2028}\x{2029}\x{205f}\x{3000}`
)

var classes = map[string]string{
	`\d`: `0-9`, `\s`: spaces, `\w`: letters + `\p{Nd}_`, "[:digit:]": `0-9`, "[:xdigit:]": `0-9A-Fa-f`, "[:space:]": spaces,
	"[:alpha:]": letters, "[:alnum:]": letters + `\p{Nd}`, "[:upper:]": `\p{Lu}`, "[:lower:]": `\p{Ll}`, "[:word:]": letters + `\p{Nd}_`,
}

var (
	regexPiece   = regexp.MustCompile(`(?s)\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]])*\]|\(\?[^:]i?\)?|\*\*\*`)
	bracketPiece = regexp.MustCompile(`(?s)\\.|\[:\w+:\]|\[[.=:]`)
	sharedEscape = regexp.MustCompile(`^\\[^0-9a-zA-Z[:^ascii:]]$|^\\[afnrtvA]$`)
)

func respellRegex(source string) (_ string, err error) {
	shared := func(piece string) string {
		if !sharedEscape.MatchString(piece) {
			err = pgtypes.Unsupported(piece + " in a regular expression")
		}
		return piece
	}
	text := regexPiece.ReplaceAllStringFunc(source, func(piece string) string {
		switch {
		case piece[0] == '[':
			return "[" + bracketPiece.ReplaceAllStringFunc(piece[1:], func(piece string) string {
				if class, ok := classes[piece]; ok {
					return class
				}
				return shared(piece)
			})
		case classes[piece] != "":
			return "[" + classes[piece] + "]"
		case classes[strings.ToLower(piece)] != "":
			return "[^" + classes[strings.ToLower(piece)] + "]"
		case piece == `\Z`:
			return `\z`
		case piece == "(?i)" && strings.HasPrefix(source, piece):
			return piece
		}
		return shared(piece)
	})
	return text, err
}

// withEscape respells a pattern whose escape character is not the backslash. plain is given each other character.
func withEscape(source, escape string, plain func(rune) string) (string, error) {
	if length(escape) > 1 {
		return "", pgtypes.InvalidAs("22025", "invalid escape string: it must be empty or one character")
	}
	var text strings.Builder
	escaped := false
	for _, r := range source {
		switch {
		case escaped:
			text.WriteRune(r)
		case string(r) == escape:
			text.WriteByte('\\')
		case r == '\\':
			text.WriteString(`\\`)
		default:
			text.WriteString(plain(r))
		}
		escaped = !escaped && string(r) == escape
	}
	return text.String(), nil
}

func likeEscape(source, escape string) (string, error) {
	return withEscape(source, escape, func(r rune) string { return string(r) })
}

func similarEscape(_ Scope, args []Value) (Value, error) {
	inBrackets := false
	text, err := withEscape(args[0].(string), optional(args, 1, `\`), func(r rune) string {
		inBrackets = r == '[' || inBrackets && r != ']'
		if spelled, ok := map[rune]string{'%': ".*", '_': ".", '(': "(?:", '.': `\.`, '^': `\^`, '$': `\$`}[r]; ok && !inBrackets {
			return spelled
		}
		return string(r)
	})
	return "^(?:" + text + ")$", err
}
