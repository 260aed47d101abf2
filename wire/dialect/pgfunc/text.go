package pgfunc

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"millrace/wire/dialect/pgtypes"
)

func length(text string) int64 { return int64(utf8.RuneCountInString(text)) }

// skip returns text without its first n characters.
func skip(text string, n int64) string { return text[len(pgtypes.Left(text, n)):] }

// window returns how many items come before those that substring takes, and how many it takes.
func window(args []Value) (before, count int64, err error) {
	from, count := args[1].(int64), optional(args, 2, int64(math.MaxInt64/2))
	if count < 0 {
		return 0, 0, pgtypes.InvalidAs("22011", "negative substring length not allowed")
	}
	return max(from-1, 0), max(count+min(from-1, 0), 0), nil
}

func substring(_ Scope, args []Value) (Value, error) {
	before, count, err := window(args)
	return pgtypes.Left(skip(args[0].(string), before), count), err
}

func overlay(_ Scope, args []Value) (Value, error) {
	text, placed, from := args[0].(string), args[1].(string), args[2].(int64)
	if from < 1 {
		return nil, pgtypes.InvalidAs("22011", "negative substring length not allowed")
	}
	return pgtypes.Left(text, from-1) + placed + skip(text, from-1+optional(args, 3, length(placed))), nil
}

func left(text string, n int64) string {
	if n < 0 {
		n += length(text)
	}
	return pgtypes.Left(text, n)
}

func right(text string, n int64) string {
	if n < 0 {
		return skip(text, -n)
	}
	return skip(text, length(text)-n)
}

func position(text, sought string) int64 {
	if before, _, found := strings.Cut(text, sought); found {
		return length(before) + 1
	}
	return 0
}

func padding(onLeft bool) Body {
	return func(_ Scope, args []Value) (Value, error) {
		text, width, fill := args[0].(string), args[1].(int64), optional(args, 2, " ")
		missing := width - length(text)
		if missing <= 0 || fill == "" {
			return pgtypes.Left(text, width), nil
		}
		fill, err := repeat(fill, missing/length(fill)+1)
		if fill = pgtypes.Left(fill, missing); onLeft {
			return fill + text, err
		}
		return text + fill, err
	}
}

func repeat(text string, times int64) (string, error) {
	if err := pgtypes.CheckBytes(int64(len(text)) * times); err != nil {
		return "", err
	}
	return strings.Repeat(text, int(max(times, 0))), nil
}

func replace(_ Scope, args []Value) (Value, error) {
	text, from, to := args[0].(string), args[1].(string), args[2].(string)
	if from == "" {
		return text, nil
	}
	if err := pgtypes.CheckBytes(int64(strings.Count(text, from)) * int64(len(to))); err != nil {
		return nil, err
	}
	return strings.ReplaceAll(text, from, to), nil
}

func translate(_ Scope, args []Value) (Value, error) {
	from, to := []rune(args[1].(string)), []rune(args[2].(string))
	return strings.Map(func(r rune) rune {
		switch i := slices.Index(from, r); {
		case i < 0:
			return r
		case i < len(to):
			return to[i]
		}
		return -1
	}, args[0].(string)), nil
}

func initcap(text string) string {
	inWord := false
	return strings.Map(func(r rune) rune {
		cased := unicode.ToUpper(r)
		if inWord {
			cased = unicode.ToLower(r)
		}
		inWord = unicode.IsLetter(r) || unicode.IsDigit(r)
		return cased
	}, text)
}

func reverse(text string) string {
	runes := []rune(text)
	slices.Reverse(runes)
	return string(runes)
}

func splitPart(_ Scope, args []Value) (Value, error) {
	parts, n := []string{args[0].(string)}, args[2].(int64)
	if separator := args[1].(string); separator != "" {
		parts = strings.Split(parts[0], separator)
	}
	if n == 0 {
		return nil, pgtypes.Invalid("field position must not be zero")
	} else if n < 0 {
		n += int64(len(parts)) + 1
	}
	if n < 1 || n > int64(len(parts)) {
		return "", nil
	}
	return parts[n-1], nil
}

func chr(code int64) (string, error) {
	if code <= 0 || !utf8.ValidRune(rune(code)) {
		return "", pgtypes.InvalidAs("54000", "there is no character %d in text", code)
	}
	return string(rune(code)), nil
}

func ascii(text string) int64 {
	for _, r := range text {
		return int64(r)
	}
	return 0
}

// join writes the values that are not NULL as their types do.
func join(env *pgtypes.Env, separator string, values []Value, typeOf func(int) *pgtypes.Type) (Value, error) {
	var texts []string
	var size int64
	for i, v := range values {
		if v != nil {
			text, err := typeOf(i).Format(env, v)
			size += int64(len(text) + len(separator))
			if err = cmp.Or(err, pgtypes.CheckBytes(size)); err != nil {
				return nil, err
			}
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, separator), nil
}

func concat(s Scope, args []Value) (Value, error) {
	return join(s.Env, "", args, func(i int) *pgtypes.Type { return s.Args[i] })
}

func concatWith(s Scope, args []Value) (Value, error) {
	if args[0] == nil {
		return nil, nil
	}
	return join(s.Env, args[0].(string), args[1:], func(i int) *pgtypes.Type { return s.Args[i+1] })
}

// concatenate is ||, which casts to text where concat calls the output function.
func concatenate(s Scope, args []Value) (Value, error) {
	a, errA := pgtypes.Cast(s.Env, args[0], s.Args[0], pgtypes.Text)
	b, errB := pgtypes.Cast(s.Env, args[1], s.Args[1], pgtypes.Text)
	if err := cmp.Or(errA, errB); err != nil {
		return nil, err
	}
	return a.(string) + b.(string), pgtypes.CheckBytes(int64(len(a.(string)) + len(b.(string))))
}

func texts() []Func {
	funcs := []Func{
		Scalar("||(text, text) text", concatenate), Scalar("||(text, anynonarray) text", concatenate), Scalar("||(anynonarray, text) text", concatenate),
		Scalar("concat(any...) text", concat).OnNull(), Scalar("concat_ws(text, any...) text", concatWith).OnNull(),
		Scalar("length(text) int4", Of1(length)), Scalar("char_length(text) int4", Of1(length)), Scalar("character_length(text) int4", Of1(length)),
		Scalar("bit_length(text) int4", Of1(func(text string) int64 { return 8 * int64(len(text)) })),
		Scalar("lower(text) text", Of1(strings.ToLower)), Scalar("upper(text) text", Of1(strings.ToUpper)), Scalar("initcap(text) text", Of1(initcap)),
		Scalar("left(text, int4) text", of2(left)), Scalar("right(text, int4) text", of2(right)), Scalar("reverse(text) text", Of1(reverse)),
		Scalar("position(text, text) int4", of2(position)), Scalar("strpos(text, text) int4", of2(position)),
		Scalar("starts_with(text, text) bool", of2(strings.HasPrefix)), Scalar("^@(text, text) bool", of2(strings.HasPrefix)),
		Scalar("overlay(text, text, int4) text", overlay), Scalar("overlay(text, text, int4, int4) text", overlay),
		Scalar("lpad(text, int4) text", padding(true)), Scalar("lpad(text, int4, text) text", padding(true)),
		Scalar("rpad(text, int4) text", padding(false)), Scalar("rpad(text, int4, text) text", padding(false)),
		Scalar("repeat(text, int4) text", try2(repeat)), Scalar("replace(text, text, text) text", replace),
		Scalar("translate(text, text, text) text", translate), Scalar("split_part(text, text, int4) text", splitPart),
		Scalar("ascii(text) int4", Of1(ascii)), Scalar("chr(int4) text", try1(chr)),
	}
	for _, name := range []string{"substr", "substring"} {
		funcs = append(funcs, Scalar(name+"(text, int4) text", substring), Scalar(name+"(text, int4, int4) text", substring))
	}
	for name, trim := range map[string]func(string, string) string{"btrim": strings.Trim, "ltrim": strings.TrimLeft, "rtrim": strings.TrimRight} {
		body := func(_ Scope, args []Value) (Value, error) { return trim(args[0].(string), optional(args, 1, " ")), nil }
		funcs = append(funcs, Scalar(name+"(text) text", body), Scalar(name+"(text, text) text", body))
	}
	return append(funcs, family("text bpchar", "octet_length(T) int4", Of1(func(text string) int64 { return int64(len(text)) }))...)
}
