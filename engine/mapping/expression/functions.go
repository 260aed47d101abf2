package expression

import (
	"fmt"
	"maps"
)

// function is a function or an operator that an expression may use.
type function struct {
	// params are the kinds that the arguments are converted to. The last repeats in a variadic function.
	params   []kind
	required int
	variadic bool
	build    builder
}

// builder compiles a call whose arguments have been checked.
type builder func(c *compiler, args []term) term

func takes(build builder, params ...kind) function {
	return function{params: params, required: len(params), build: build}
}

// mayTake adds optional parameters.
func (f function) mayTake(params ...kind) function {
	f.params = append(f.params[:len(f.params):len(f.params)], params...)
	return f
}

func (f function) orMore() function {
	f.variadic = true
	return f
}

// functions is the allow-list: a name that is not here cannot be called.
var functions = func() map[string]function {
	all := map[string]function{}
	for _, group := range []map[string]function{
		logicFunctions(), arithmeticFunctions(), numberFunctions(), textFunctions(), bytesFunctions(), matchFunctions(),
		dateFunctions(), intervalFunctions(), patternFunctions(), jsonFunctions(), ibmFunctions(),
	} {
		maps.Copy(all, byName(group))
	}
	return all
}()

func (c *compiler) call(s *syntax) term {
	if r, ok := refusedFunction(s.text); ok {
		panic(r.at(s.at))
	}
	f, ok := functions[s.text]
	if !ok {
		panic(invalid(s.at, "%s needs arguments", s.text))
	}
	if len(s.args) < f.required || len(s.args) > len(f.params) && !f.variadic {
		panic(invalid(s.at, "%s takes %s, not %d", s.text, f.arity(), len(s.args)))
	}
	args := make([]term, len(s.args))
	for i, arg := range s.args {
		if args[i] = c.compile(arg); f.params != nil {
			args[i] = c.argument(args[i], f.params[min(i, len(f.params)-1)])
		}
	}
	return f.build(c, args)
}

func (f function) arity() string {
	switch {
	case f.variadic:
		return fmt.Sprintf("%d or more arguments", f.required)
	case f.required < len(f.params):
		return fmt.Sprintf("%d to %d arguments", f.required, len(f.params))
	case f.required == 1:
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", f.required)
}

// volatile builds a function without arguments whose value is not the row's.
func volatile(s shape, eval func(*Frame) any) function {
	return takes(func(c *compiler, _ []term) term {
		c.depends.volatile = true
		return term{shape: s, eval: func(f *Frame) (any, error) { return eval(f), nil }}
	})
}
