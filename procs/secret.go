package procs

import (
	"slices"
	"strconv"
	"strings"

	"millrace/engine/change"
)

// secrets are the arguments that a call's errors and notices must not repeat.
type secrets []string

// secretsOf considers every argument of a procedure that takes a secret, since a URL given in the
// wrong place is still a secret. A password needs an "@" or a "=" beside it in any form of address;
// hiding plain words too would make messages unreadable.
func secretsOf(proc *Proc, args []Arg) secrets {
	if !slices.ContainsFunc(proc.Params, func(p Param) bool { return p.Secret }) {
		return nil
	}
	var found secrets
	for _, arg := range args {
		if text := arg.Value.text; strings.ContainsAny(text, "@=") {
			found = append(found, strconv.Quote(text), text)
		}
	}
	return found
}

func (s secrets) hide(text string) string {
	for _, secret := range s {
		text = strings.ReplaceAll(text, secret, "(hidden)")
	}
	return text
}

func (s secrets) hideIn(err error) error {
	if err == nil || s.hide(err.Error()) == err.Error() {
		return err
	}
	e := change.Explain(err)
	return &change.Error{Code: e.Code, Message: s.hide(e.Message), Hint: s.hide(e.Hint)}
}
