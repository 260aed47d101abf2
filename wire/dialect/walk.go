package dialect

import (
	"iter"
	"reflect"

	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// A replacer returns the expression that takes a node's place, or nil.
type replacer func(sqlparser.SQLNode) (sqlparser.Expr, error)

// walk visits every node before its children, and offers it to replace, if any, after them.
// The parser's own Walk leaves parts out, such as the INTO of a UNION, which would not do for a check.
func walk(place reflect.Value, visit func(sqlparser.SQLNode) error, replace replacer) error {
	v := place
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil() {
		return nil
	}
	node, isNode := reflect.TypeAssert[sqlparser.SQLNode](v)
	if isNode {
		if err := visit(node); err != nil {
			return err
		}
	}
	for child := range children(reflect.Indirect(v)) {
		if err := walk(child, visit, replace); err != nil {
			return err
		}
	}
	if !isNode || replace == nil || place.Kind() != reflect.Interface {
		return nil
	}
	replacement, err := replace(node)
	if replacement != nil && err == nil {
		place.Set(reflect.ValueOf(replacement))
	}
	return err
}

// children are the items of a list, or the exported fields of a struct.
func children(v reflect.Value) iter.Seq[reflect.Value] {
	return func(yield func(reflect.Value) bool) {
		switch {
		case v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
			for i := range v.Len() {
				if !yield(v.Index(i)) {
					return
				}
			}
		case v.Kind() == reflect.Struct && v.Type() != reflect.TypeFor[sqlparser.AuthInformation](): // it points back up
			for i := range v.NumField() {
				if field := v.Field(i); field.CanInterface() && !yield(field) {
					return
				}
			}
		}
	}
}
