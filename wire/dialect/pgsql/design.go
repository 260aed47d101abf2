package pgsql

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/engine/change"
	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

// design is the columns and constraints that a statement adds to a table.
type design struct {
	*scope
	table dialect.Name
	row   relation
	// stored has the columns that the table had before, and taken the names of its indexes and constraints.
	stored sql.Schema
	taken  []string

	added []*newColumn
	// constraints are spelled once all columns are known.
	constraints []func() string
	// keyed has the columns that are in some key, and leading those that start one.
	keyed, leading []string
}

type newColumn struct {
	column
	options  string
	identity bool
}

func (s *scope) newDesign(of Relation) *design {
	d := &design{scope: s.inner(names{}), table: of.Name}
	if ctx := s.Env.Ctx; of.Table != nil {
		d.stored = of.Table.Schema(ctx)
		d.columns = s.storedColumns(&d.row, d.stored, 0)
		for _, i := range must(of.Table.(sql.IndexAddressable).GetIndexes(ctx)) {
			d.taken = append(d.taken, IndexName(i))
		}
		for _, key := range must(of.Table.(sql.ForeignKeyTable).GetDeclaredForeignKeys(ctx)) {
			d.taken = append(d.taken, key.Name)
		}
		for _, c := range must(of.Table.(sql.CheckTable).GetChecks(ctx)) {
			d.taken = append(d.taken, c.Name)
		}
	}
	return d
}

func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

func (d *design) isTaken(name string) bool { return containsFold(d.taken, name) }

// nameOr makes a name as PostgreSQL does, unless one is given.
func (d *design) nameOr(name string, columns []string, suffix string) string {
	const longest = 63
	for n := 0; name == "" || n > 0 && d.isTaken(name); n++ {
		ending := "_" + suffix + map[bool]string{true: strconv.Itoa(n)}[n > 0]
		name = pgtypes.Left(strings.Join(append([]string{d.table.Object}, columns...), "_"), int64(longest-len(ending))) + ending
	}
	d.taken = append(d.taken, name)
	return quoted(name)
}

func (d *design) find(name string) *expr {
	e := findColumn(d.columns, name)
	if e == nil {
		missingColumn(name)
	}
	return e
}

// key spells a list of columns that an index is to have.
func (d *design) key(columns []string) string {
	for _, name := range columns {
		t := d.find(name).Of
		refuseIf(t == pgtypes.Interval || t == pgtypes.JSON || t.IsArray(), "a key or an index on a column of type "+t.String())
	}
	return quotedList(columns, ", ")
}

var serials = map[string]*pgtypes.Type{
	"smallserial": pgtypes.Int2, "serial2": pgtypes.Int2, "serial": pgtypes.Int4, "serial4": pgtypes.Int4, "bigserial": pgtypes.Int8, "serial8": pgtypes.Int8,
}

func (d *design) addColumn(name string, t pgtypes.Column) *newColumn {
	c := &newColumn{column: column{d.slot(&d.row, len(d.columns), name, &expr{Column: pgtypes.Column{Of: t.Of, Modifier: t.Modifier}}), name}}
	d.added, d.columns = append(d.added, c), append(d.columns, c.column)
	return c
}

func (d *design) add(element *pg.Node) {
	n := element.GetColumnDef()
	if constraint := element.GetConstraint(); constraint != nil {
		d.constrain(constraint, nil)
		return
	} else if n == nil {
		refuseNode(element)
	}
	var c *newColumn
	if t := serials[builtInName(n.GetTypeName().GetNames())]; t != nil {
		c = d.addColumn(n.GetColname(), t.Column())
		c.identity = true
	} else {
		c = d.addColumn(n.GetColname(), typeNamed(n.GetTypeName()))
	}
	if n.GetCollClause() != nil {
		checkCollation(n.GetCollClause())
	}
	for _, node := range n.GetConstraints() {
		switch option := node.GetConstraint(); option.GetContype() { //nolint:exhaustive // the rest may be a table's too
		case pg.ConstrType_CONSTR_NULL, pg.ConstrType_CONSTR_ATTR_NOT_DEFERRABLE, pg.ConstrType_CONSTR_ATTR_IMMEDIATE:
		case pg.ConstrType_CONSTR_NOTNULL:
			c.options += " NOT NULL"
		case pg.ConstrType_CONSTR_DEFAULT:
			c.options += " DEFAULT " + d.spellDefault(option.GetRawExpr(), c.Column)
		case pg.ConstrType_CONSTR_IDENTITY:
			refuseIf(option.GetOptions() != nil, "an identity with options")
			c.identity = true
		default:
			d.constrain(option, []string{c.name})
		}
	}
}

var referentialActions = map[string]string{"a": "NO ACTION", "r": "RESTRICT", "c": "CASCADE", "n": "SET NULL", "d": "SET DEFAULT"}

// constrain takes the column that the constraint is written on, if any.
func (d *design) constrain(n *pg.Constraint, on []string) {
	refuseIf(n.GetDeferrable(), "DEFERRABLE")
	refuseIf(n.GetSkipValidation(), "NOT VALID")
	refuseIf(n.GetNullsNotDistinct() || n.GetIndexname() != "", "NULLS NOT DISTINCT or USING INDEX")
	checkStorage(n.GetOptions())
	columns := slices.Concat(on, words(n.GetKeys()), words(n.GetFkAttrs()))
	var spell func() string
	switch n.GetContype() { //nolint:exhaustive // the rest are refused
	case pg.ConstrType_CONSTR_PRIMARY:
		spell = func() string { return "PRIMARY KEY (" + d.key(columns) + ")" }
	case pg.ConstrType_CONSTR_UNIQUE:
		spell = func() string {
			return "CONSTRAINT " + d.nameOr(n.GetConname(), columns, "key") + " UNIQUE (" + d.key(columns) + ")"
		}
	case pg.ConstrType_CONSTR_FOREIGN:
		spell = func() string { return d.foreignKey(n, columns) }
	case pg.ConstrType_CONSTR_CHECK:
		d.constraints = append(d.constraints, func() string { return d.check(n) })
		return
	case pg.ConstrType_CONSTR_GENERATED:
		refuse("a generated column")
	default:
		refuse(strings.TrimPrefix(strings.TrimPrefix(n.GetContype().String(), "CONSTR_"), "ATTR_"))
	}
	d.constraints, d.keyed, d.leading = append(d.constraints, spell), append(d.keyed, columns...), append(d.leading, columns[0])
}

func (d *design) foreignKey(n *pg.Constraint, columns []string) string {
	refuseIf(n.GetFkMatchtype() == "f" && len(columns) > 1 || n.GetFkDelSetCols() != nil, "MATCH FULL, or a list of columns after SET NULL,")
	parent := must(d.host.Relation(relationName(n.GetPktable()), dialect.Defined)).Name
	return fmt.Sprintf("CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s (%s) ON DELETE %s ON UPDATE %s",
		d.nameOr(n.GetConname(), columns, "fkey"), d.key(columns), qualifiedName(parent),
		cmp.Or(quotedList(words(n.GetPkAttrs()), ", "), dialect.QuoteName(dialect.Unnamed)), referentialActions[n.GetFkDelAction()], referentialActions[n.GetFkUpdAction()])
}

func (d *design) check(n *pg.Constraint) string {
	d.tables = []namedTable{{name: d.table, columns: d.columns}}
	var named []string
	condition := d.spellCheck(d.condition(n.GetRawExpr()), &named)
	if len(named) > 1 {
		named = nil
	}
	return "CONSTRAINT " + d.nameOr(n.GetConname(), named, "check") + " CHECK (" + condition + ")"
}

var plainTypes = map[*pgtypes.Type]string{
	pgtypes.Bool: "boolean", pgtypes.Int2: "smallint", pgtypes.Int4: "int", pgtypes.Int8: "bigint", pgtypes.Float4: "float", pgtypes.Float8: "double",
	pgtypes.Date: "date", pgtypes.JSONB: "json", pgtypes.Time: "time(6)", pgtypes.Text: "longtext", pgtypes.Bytea: "longblob",
}

// storage returns the engine's type for a column, and whether that needs to be told which type it stands for.
// A key cannot hold a value of any length, so such a column in one gets a limit.
func storage(t pgtypes.Column, keyed bool) (spelled string, declared bool) {
	const longestVarChar, longestChar = 16383, 255
	switch precision, scale := t.Modifier.Digits(); {
	case keyed && t.Of == pgtypes.Bytea:
		return "varbinary(3072)", false
	case keyed && t.Of.Category == pgtypes.StringCategory && t.Modifier < 0:
		return "varchar(768)", true
	case plainTypes[t.Of] != "" && (t.Modifier < 0 || t.Modifier == pgtypes.FinestFraction):
		return plainTypes[t.Of], t.Of == pgtypes.Time
	case t.Of == pgtypes.Numeric && t.Modifier < 0:
		return "decimal(65, 30)", true
	case t.Of == pgtypes.Numeric && precision <= types.DecimalTypeMaxPrecision && scale >= 0 && scale <= min(precision, types.DecimalTypeMaxScale):
		return fmt.Sprintf("decimal(%d, %d)", precision, scale), false
	case t.Of == pgtypes.Timestamp, t.Of == pgtypes.TimestampTZ:
		return fmt.Sprintf("datetime(%d)", fraction(t)), t.Of == pgtypes.TimestampTZ
	case t.Of == pgtypes.BPChar && t.Modifier >= 0 && t.Modifier.Length() <= longestChar:
		return fmt.Sprintf("char(%d)", t.Modifier.Length()), true
	case t.Of.Category == pgtypes.StringCategory && t.Modifier >= 0 && t.Modifier.Length() <= longestVarChar:
		return fmt.Sprintf("varchar(%d)", t.Modifier.Length()), t.Of != pgtypes.VarChar
	case t.Of == pgtypes.UUID:
		return "char(36)", true
	case t.Of == pgtypes.OID:
		return "int unsigned", true
	}
	element := cmp.Or(t.Of.Element, t.Of)
	refuseIf(t.Modifier >= 0 || element.IsReg() || element.Category == pgtypes.PseudoCategory || element == pgtypes.Unknown, "the column type "+t.String())
	return "longtext", true
}

func fraction(t pgtypes.Column) pgtypes.Modifier {
	if t.Modifier < 0 {
		return pgtypes.FinestFraction
	}
	return t.Modifier
}

func (d *design) spellColumn(c *newColumn, step *dialect.Step) string {
	spelled, declared := storage(c.Column, containsFold(d.keyed, c.name))
	if declared {
		step.Declare(c.name, c.Of.String())
	}
	if spelled += c.options; c.identity {
		if spelled += " NOT NULL AUTO_INCREMENT"; !containsFold(d.leading, c.name) {
			spelled += " UNIQUE" // the engine wants a key on it
		}
	}
	return quoted(c.name) + " " + spelled
}

func (d *design) create() {
	if d.added == nil {
		fail(change.NotSupported.Errorf("a table with no columns is not supported").Hintf("Give it one."))
	}
	var step dialect.Step
	var elements []string
	for _, c := range d.added {
		elements = append(elements, d.spellColumn(c, &step))
	}
	for _, spell := range d.constraints {
		elements = append(elements, spell())
	}
	step.Text = "CREATE TABLE " + qualifiedName(d.table) + " (" + strings.Join(elements, ", ") + ")"
	check(d.host.Define(step))
}
