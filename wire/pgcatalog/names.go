package pgcatalog

import (
	"regexp"
	"slices"
	"strings"

	"millrace/engine/change"
	"millrace/wire/dialect"
	"millrace/wire/dialect/pgfunc"
	"millrace/wire/dialect/pgtypes"
)

var (
	noSuchRoutine = change.Code{Number: change.NotFound.Number, SQLState: "42883"}
	noSuchObject  = change.Code{Number: change.NotFound.Number, SQLState: "42704"}
)

// SplitNames reads names with a separator between them. One that is not quoted is folded to lower case.
func SplitNames(text string, separator rune) (names []string) {
	quoted := false
	for part := range strings.FieldsFuncSeq(text, func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == separator && !quoted
	}) {
		if part = strings.TrimSpace(part); len(part) > 1 && part[0] == '"' {
			names = append(names, strings.ReplaceAll(part[1:len(part)-1], `""`, `"`))
		} else {
			names = append(names, strings.ToLower(part))
		}
	}
	return names
}

// splitName returns the last two parts of a name. The first is empty for a bare one.
func splitName(text string) (schema, name string) {
	parts := append([]string{"", ""}, SplitNames(text, '.')...)
	return parts[len(parts)-2], parts[len(parts)-1]
}

func (c *Catalog) findRelation(text string) (*relation, error) {
	if err := c.load(); err != nil {
		return nil, err
	}
	schema, name := splitName(text)
	r := c.relationNamed(schema, name)
	if schema == "" {
		r = c.onPath(name)
	}
	if r == nil {
		return nil, dialect.NoSuchTable.Errorf("relation %.256q does not exist", text).Hintf("pg_class lists those that you may read.")
	}
	return r, nil
}

var (
	typeSize    = regexp.MustCompile(`\s*\([\d\s,]*\)`)
	typeAliases = map[string]*pgtypes.Type{"int": pgtypes.Int4, "decimal": pgtypes.Numeric, "float": pgtypes.Float8}
)

func findType(text string) *pgtypes.Type {
	element, isArray := strings.CutSuffix(typeSize.ReplaceAllString(text, ""), "[]")
	_, name := splitName(element)
	t := pgtypes.BySpelling(name)
	if t == nil {
		t = typeAliases[name]
	}
	if t != nil && isArray {
		return t.Array
	}
	return t
}

// ObjectOID implements pgtypes.Objects.
func (c *Catalog) ObjectOID(t *pgtypes.Type, text string) (uint32, error) {
	schema, name := splitName(text)
	switch t {
	case pgtypes.RegClass:
		r, err := c.findRelation(text)
		return uint32(r.oidOrZero()), err
	case pgtypes.RegType:
		if found := findType(text); found != nil {
			return found.OID, nil
		}
		return 0, noSuchObject.Errorf("type %.256q does not exist", text).Hintf("pg_type lists them.")
	case pgtypes.RegNamespace:
		for _, known := range c.schemas() {
			if dialect.SameSchema(known, name) {
				return uint32(schemaOID(known)), nil
			}
		}
		return 0, dialect.NoSuchSchema.Errorf("schema %.256q does not exist", name).Hintf("pg_namespace lists them.")
	case pgtypes.RegRole:
		if slices.Contains(c.roles(), name) {
			return uint32(roleOID(name)), nil
		}
		return 0, noSuchObject.Errorf("role %.256q does not exist", name).Hintf("pg_roles lists them.")
	}
	for _, r := range c.allRoutines() {
		if strings.EqualFold(r.name, name) && (schema == "" || schema == r.schema) {
			return uint32(r.oid), nil
		}
	}
	return 0, noSuchRoutine.Errorf("function %.256q does not exist", text).Hintf("pg_proc lists them.")
}

// ObjectName implements pgtypes.Objects.
func (c *Catalog) ObjectName(t *pgtypes.Type, number uint32) (string, bool) {
	switch wanted := oid(number); t {
	case pgtypes.RegClass:
		if c.load() == nil && c.byOID[wanted] != nil {
			return c.nameOf(c.byOID[wanted]), true
		}
	case pgtypes.RegType:
		if found := pgtypes.ByOID(number); found != nil {
			return found.String(), true
		}
	case pgtypes.RegNamespace:
		name, ok := numbered(c.schemas(), schemaOID, wanted)
		return pgfunc.QuoteName(name), ok
	case pgtypes.RegRole:
		name, ok := numbered(c.roles(), roleOID, wanted)
		return pgfunc.QuoteName(name), ok
	default:
		r, ok := c.routine(wanted)
		return pgfunc.QuoteName(r.name), ok
	}
	return "", false
}

// numbered finds the object that has a number.
func numbered[T Value](all []T, oidOf func(T) oid, wanted oid) (found T, ok bool) {
	if at := slices.IndexFunc(all, func(one T) bool { return oidOf(one) == wanted }); at >= 0 {
		return all[at], true
	}
	return found, false
}

func (c *Catalog) routine(wanted oid) (routine, bool) {
	return numbered(c.allRoutines(), func(r routine) oid { return r.oid }, wanted)
}
