package procs

import (
	"slices"
	"strings"

	"millrace/engine"
	"millrace/engine/change"
)

// New returns the procedures and views of an instance.
func New(eng *engine.Engine) *Registry {
	r := NewRegistry(eng.Catalog,
		slices.Concat(datastoreProcs(eng), databaseProcs(eng), subscriptionProcs(eng), mappingProcs(eng), expressionProcs(eng), captureProcs(eng), captureHelpProcs(eng), jobProcs(eng)),
		slices.Concat(views(eng), systemViews(eng), captureViews(eng), jobViews(eng)))
	r.engine, r.functions = eng, slices.Concat(lsnFunctions(eng), objectFunctions(eng))
	return r
}

func cdcCode(number uint16) change.Code { return change.Code{Number: number, SQLState: "22023"} }

func (c *Call) notify(text string) { c.Noticef("%s", text) }

// choice returns an argument that must be one of a few words, in any letter case.
func (c *Call) choice(name string, words ...string) (string, error) {
	given := strings.ToLower(strings.TrimSpace(c.Text(name)))
	if slices.Contains(words, given) {
		return given, nil
	}
	return "", change.InvalidArgument.Errorf("@%s cannot be '%s'", name, c.Text(name)).Hintf("Give '%s'.", strings.Join(words, "' or '"))
}
