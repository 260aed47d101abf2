package procs

import (
	"fmt"
	"slices"
	"strings"

	"millrace/engine/change"
)

// ParamIndex returns the index in Params of the parameter that a call's argument fills: the one
// of that name or, if name is empty, the one at that position. It is negative if there is none.
func (p *Proc) ParamIndex(position int, name string) int {
	if name != "" {
		return slices.IndexFunc(p.Params, func(param Param) bool { return strings.EqualFold(param.Name, name) })
	}
	if position >= len(p.Params) {
		return -1
	}
	return position
}

// bind returns a value for each parameter, of the parameter's type.
func (p *Proc) bind(args []Arg) ([]Value, error) {
	given, err := p.match(args)
	if err != nil {
		return nil, err
	}
	values := make([]Value, len(p.Params))
	for i, param := range p.Params {
		v := param.Default
		if arg := given[i]; arg != nil && !arg.Default {
			v = &arg.Value
		}
		if v == nil {
			return nil, missingArgument.Errorf("%s expects the parameter @%s, which was not supplied", p.Name, param.Name).
				Hintf("%s", p.usage())
		}
		if values[i], err = v.Convert(param.Type); err != nil {
			e := change.Explain(err)
			return nil, e.Code.Errorf("%s for @%s of %s", e.Message, param.Name, p.Name).Hintf("%s", e.Hint)
		}
	}
	return values, nil
}

// match returns each parameter's argument, or nil where it has none.
func (p *Proc) match(args []Arg) ([]*Arg, error) {
	for i := 1; i < len(args); i++ {
		if args[i].Name == "" && args[i-1].Name != "" {
			return nil, positionalAfterNamed.Errorf("argument %d of %s has no name, but follows one that has", i+1, p.Name).
				Hintf("After the first @name = value, write every argument that way.")
		}
	}
	if len(p.Params) == 0 && len(args) > 0 {
		return nil, takesNoArguments.Errorf("%s has no parameters, and arguments were supplied", p.Name).Hintf("%s", p.usage())
	}
	given := make([]*Arg, len(p.Params))
	for position, arg := range args {
		switch i := p.ParamIndex(position, arg.Name); {
		case i < 0 && arg.Name == "":
			return nil, tooManyArguments.Errorf("%s has too many arguments specified", p.Name).Hintf("%s", p.usage())
		case i < 0:
			return nil, p.unknownParameter(arg.Name)
		case given[i] != nil:
			return nil, repeatedArgument.Errorf("the parameter @%s of %s was supplied more than once", p.Params[i].Name, p.Name).
				Hintf("Give it once, by position or by name.")
		case arg.Output && !p.Params[i].Output:
			return nil, notAnOutput.Errorf("@%s is not an OUTPUT parameter of %s", p.Params[i].Name, p.Name).
				Hintf("Leave out the word OUTPUT.")
		default:
			given[i] = &arg
		}
	}
	return given, nil
}

func (p *Proc) unknownParameter(name string) error {
	var names []string
	for _, param := range p.Params {
		names = append(names, "@"+param.Name)
	}
	return noSuchParameter.Errorf("@%.128s is not a parameter of %s", name, p.Name).
		Hintf("%s", suggest("@"+name, names, p.usage()))
}

// usage is a sentence that shows how to call p.
func (p *Proc) usage() string { return fmt.Sprintf("The call is: EXEC sys.%s.", p.signature()) }

func (p *Proc) signature() string {
	var params []string
	for _, param := range p.Params {
		text := "@" + param.Name
		if param.Default != nil {
			text += " = " + param.Default.Literal()
		}
		if param.Output {
			text += " OUTPUT"
		}
		params = append(params, text)
	}
	return strings.TrimSpace(p.Name + " " + strings.Join(params, ", "))
}

// suggest asks "Did you mean" of the name nearest to a misspelt one, or returns otherwise.
func suggest(misspelt string, names []string, otherwise string) string {
	if name, ok := change.Nearest(misspelt, names); ok {
		return "Did you mean " + name + "?"
	}
	return otherwise
}
