package pgsql

import (
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	pg "github.com/pganalyze/pg_query_go/v6"

	"millrace/wire/dialect"
	"millrace/wire/dialect/pgtypes"
)

func (s *scope) alterTable(n *pg.AlterTableStmt) {
	if n.GetObjtype() != pg.ObjectType_OBJECT_TABLE {
		fail(dialect.UnsupportedStatement(s.tree.Verb()))
	}
	for _, node := range n.GetCmds() {
		found, ok := s.existingTable(n.GetRelation(), n.GetMissingOk())
		if !ok {
			return
		}
		s.newDesign(found).alter(node.GetAlterTableCmd(), found)
	}
}

func (d *design) run(step dialect.Step, format string, args ...any) {
	step.Text = "ALTER TABLE " + qualifiedName(d.table) + " " + fmt.Sprintf(format, args...)
	check(d.host.Define(step))
}

// skips reports whether IF EXISTS, or IF NOT EXISTS, leaves nothing to do.
func (d *design) skips(n *pg.AlterTableCmd, needless bool, why string) bool {
	if n.GetMissingOk() && needless {
		d.host.Notice(why + ", skipping")
	}
	return n.GetMissingOk() && needless
}

func (d *design) alter(n *pg.AlterTableCmd, found Relation) {
	var plain dialect.Step
	switch name := n.GetName(); n.GetSubtype() { //nolint:exhaustive // the rest are refused
	case pg.AlterTableType_AT_AddColumn, pg.AlterTableType_AT_AddConstraint:
		if name = n.GetDef().GetColumnDef().GetColname(); !d.skips(n, findColumn(d.columns, name) != nil, "column "+name+" already exists") {
			d.add(n.GetDef())
			d.extend()
		}
	case pg.AlterTableType_AT_DropColumn:
		refuseIf(n.GetBehavior() == pg.DropBehavior_DROP_CASCADE, "DROP COLUMN with CASCADE")
		if !d.skips(n, findColumn(d.columns, name) == nil, "column "+name+" does not exist") {
			d.run(plain, "DROP COLUMN %s", quoted(name))
		}
	case pg.AlterTableType_AT_DropConstraint:
		refuseIf(n.GetBehavior() == pg.DropBehavior_DROP_CASCADE, "DROP CONSTRAINT with CASCADE")
		if d.skips(n, !d.isTaken(name), "constraint "+name+" does not exist") {
			break
		} else if strings.EqualFold(name, d.table.Object+"_pkey") || strings.EqualFold(name, "primary") {
			d.run(plain, "DROP PRIMARY KEY")
		} else {
			d.run(plain, "DROP CONSTRAINT %s", quoted(name))
		}
	case pg.AlterTableType_AT_ColumnDefault:
		if n.GetDef() == nil {
			d.run(plain, "ALTER COLUMN %s DROP DEFAULT", quoted(name))
		} else {
			d.run(plain, "ALTER COLUMN %s SET DEFAULT %s", quoted(name), d.spellDefault(n.GetDef(), d.find(name).Column))
		}
	case pg.AlterTableType_AT_SetNotNull:
		d.run(dialect.Restating(name, dialect.Kept{Type: true}), "MODIFY COLUMN %s int NOT NULL", quoted(name))
	case pg.AlterTableType_AT_DropNotNull:
		d.run(dialect.Restating(name, dialect.Kept{Type: true}), "MODIFY COLUMN %s int", quoted(name))
	case pg.AlterTableType_AT_AlterColumnType:
		d.retype(name, n.GetDef().GetColumnDef(), found)
	default:
		refuse("ALTER TABLE with " + spaced(strings.TrimPrefix(n.GetSubtype().String(), "AT_")))
	}
}

// extend adds a column in one step, with its key if it is an identity, and then each constraint.
func (d *design) extend() {
	var step dialect.Step
	var clauses []string
	for _, c := range d.added {
		clauses = append(clauses, "ADD COLUMN "+d.spellColumn(c, &step))
	}
	for _, spell := range d.constraints {
		clauses = append(clauses, "ADD "+spell())
	}
	if d.added != nil && d.added[0].identity {
		clauses = []string{strings.Join(clauses, ", ")}
	}
	for _, clause := range clauses {
		d.run(step, "%s", clause)
	}
}

// retype lets the engine convert the rows, and then makes sure that it has made of them what PostgreSQL would.
func (d *design) retype(name string, n *pg.ColumnDef, found Relation) {
	to, old := typeNamed(n.GetTypeName()), d.find(name)
	wanted := old
	if using := n.GetRawDefault(); using != nil {
		wanted = d.expr(using)
	}
	want := d.digest(found.Table, d.cast(wanted, to, pgtypes.Assignment))
	indexes := must(found.Table.(sql.IndexAddressable).GetIndexes(d.Env.Ctx))
	keyed := slices.ContainsFunc(indexes, func(i sql.Index) bool {
		return i.PrefixLengths() == nil && slices.Contains(IndexColumns(i, d.stored), old.cell.index)
	})
	step := dialect.Restating(name, dialect.Kept{Nullability: true})
	spelled, declared := storage(to, keyed)
	if declared {
		step.Declare(name, to.Of.String())
	}
	d.run(step, "MODIFY COLUMN %s %s", quoted(name), spelled)
	if after := d.newDesign(must(d.host.Relation(d.table, dialect.Defined))); after.digest(found.Table, after.find(name)) != want {
		fail(pgtypes.Unsupported("this change of a column's type, or this USING,").Hintf("Add a column, fill it with UPDATE, and drop the old one."))
	}
}

var digestSeed = maphash.MakeSeed()

// digest sums an expression over a table's rows, in a way that does not depend on their order.
func (d *design) digest(of sql.Table, e *expr) (sum uint64) {
	ctx := d.Env.Ctx
	d.drain(sql.NewTableRowIter(ctx, of, must(of.Partitions(ctx))), func(row []Value) bool {
		d.row.set(row)
		sum += maphash.Bytes(digestSeed, e.Of.AppendKey(nil, e.eval()))
		return true
	})
	return sum
}
