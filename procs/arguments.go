package procs

import (
	"slices"
	"strings"

	"millrace/engine/change"
)

// choice returns an argument that must be one of a few words, in any letter case.
func (c *Call) choice(name string, words ...string) (string, error) {
	given := strings.ToLower(c.trimmed(name))
	if slices.Contains(words, given) {
		return given, nil
	}
	return "", change.InvalidArgument.Errorf("@%s cannot be %s", name, c.literal(name)).Hintf("Give '%s'.", strings.Join(words, "' or '"))
}

// literal returns an argument as it would be written, for a message.
func (c *Call) literal(param string) string { return c.values[c.index(param)].Literal() }

// trimmed returns a text argument without the blanks around it.
func (c *Call) trimmed(param string) string { return strings.TrimSpace(c.Text(param)) }

// name returns a sysname argument without its trailing blanks, which SQL Server ignores.
func (c *Call) name(param string) string { return strings.TrimRight(c.Text(param), " ") }

func (c *Call) requireNames(params ...string) error {
	for _, param := range params {
		if c.name(param) == "" {
			return emptyArgument.Errorf("@%s cannot be NULL or empty", param).Hintf("%s", c.proc.usage())
		}
	}
	return nil
}

// bounds is what a number may be, and the error for any other.
type bounds struct {
	param    string
	min, max int64
	code     change.Code
	cure     string
}

// checkBounds returns the error of the first argument that is neither NULL nor within its bounds.
func (c *Call) checkBounds(all ...bounds) error {
	for _, b := range all {
		if n := c.Int(b.param); !c.IsNull(b.param) && (n < b.min || n > b.max) {
			return b.code.Errorf("@%s cannot be %d", b.param, n).Hintf("%s", b.cure)
		}
	}
	return nil
}

// requireBounds is checkBounds for an argument that cannot be NULL.
func (c *Call) requireBounds(b bounds) error {
	if c.IsNull(b.param) {
		return b.code.Errorf("@%s cannot be NULL", b.param).Hintf("%s", b.cure)
	}
	return c.checkBounds(b)
}

// unlessNull reads an argument whose NULL means that something is to stay as it is.
func unlessNull[T any](c *Call, param string, read func(string) T) *T {
	if c.IsNull(param) {
		return nil
	}
	return new(read(param))
}
