package mapping

import (
	"cmp"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/sqltypes"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/value"
)

func orders() *change.Table {
	t := &change.Table{ID: 1, Name: change.TableName{Schema: "public", Name: "orders"}, Key: []int{1}, Identity: []int{1}}
	for i, definition := range []string{"total integer", "code text", "due date", "paid boolean"} {
		name, base, _ := strings.Cut(definition, " ")
		t.Columns = append(t.Columns, change.Column{
			ID: change.ColumnID(i + 1), Name: name, Type: change.Type{Name: base, Base: base, Modifier: -1}, Encoding: change.PostgresText,
		})
	}
	t.Columns[0].Generated = "1 + 1"
	return t
}

func embeddedOrders(t *testing.T) *change.Table {
	t.Helper()
	table, err := Define(toEmbedded(orders()))
	if err != nil {
		t.Fatal(err)
	}
	return table
}

func toEmbedded(source *change.Table) catalog.Shape {
	return catalog.Shape{Source: source, Target: change.TableName{Schema: "dbo", Name: "orders"}, Type: catalog.Standard, Unlike: true, Text: change.MySQLText}
}

func mapTo(source, target *change.Table) (catalog.Shape, error) {
	paired, err := Pair(toEmbedded(source), target, source)
	return paired.Shape, err
}

func planFor(t *testing.T, logged *change.Table) *Plan {
	t.Helper()
	m, err := mapTo(orders(), embeddedOrders(t))
	if err != nil {
		t.Fatal(err)
	}
	plan, err := Compile(m, logged)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func row(cells ...string) (r change.Row) {
	for _, cell := range cells {
		switch cell {
		case "absent":
			r = append(r, change.Value{})
		case "NULL":
			r = append(r, change.ValueOf(nil))
		default:
			r = append(r, change.ValueOf([]byte(cell)))
		}
	}
	return r
}

func TestAPlanDescribesTheTableThatIsCreated(t *testing.T) {
	created := embeddedOrders(t)
	created.Columns[0].NotNull = false // a plan leaves that to the target
	if got := planFor(t, orders()).Target; !reflect.DeepEqual(got, created) || !reflect.DeepEqual(created.Names(created.Key), []string{"code"}) {
		t.Errorf("the plan has %+v\nfor %+v", got, created)
	}
}

func TestConversionLeavesAbsentAndNullAndTheSourceRow(t *testing.T) {
	c := change.Change{Op: change.Update, Old: row("absent", "a", "absent", "absent"), New: row("absent", "", "NULL", "t")}
	got, err := planFor(t, orders()).Append(nil, c, change.Txn{})
	if err != nil || !reflect.DeepEqual([]change.Row{got[0].Old, got[0].New, c.New},
		[]change.Row{row("a", "absent", "absent"), row("", "NULL", "1"), row("absent", "", "NULL", "t")}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAValueThatDoesNotFitIsNamed(t *testing.T) {
	_, err := planFor(t, orders()).Copied(row("absent", "A7", "infinity", "t"), time.Now())
	for _, mention := range []string{"public.orders", "(code = A7)", "column due of dbo.orders is date", `"infinity"`, "sp_cdc_flag_for_refresh"} {
		if !change.RowRejected.Matches(err) || !strings.Contains(err.Error(), mention) {
			t.Errorf("%v\ndoes not mention %s", err, mention)
		}
	}
}

func TestBinaryValuesAreNeverTakenForText(t *testing.T) {
	logged := orders()
	logged.Columns[3].Encoding = change.PostgresBinary
	if _, err := planFor(t, logged).Copied(row("absent", "a", "NULL", "t"), time.Now()); !change.NotSupported.Matches(err) {
		t.Errorf("got %v", err)
	}
}

func TestUnfitTargetColumnsAreRefused(t *testing.T) {
	for cure, typ := range map[string]sql.Type{
		"change that column to longtext": types.Int32,
		"COLLATE utf8mb4_0900_bin":       types.MustCreateString(sqltypes.VarChar, 9, sql.Collation_utf8mb4_0900_ai_ci),
	} {
		target := embeddedOrders(t)
		target.Columns[0].Type = value.TypeOf(typ)
		if _, err := mapTo(orders(), target); !change.TargetNotReady.Matches(err) || !strings.Contains(err.Error(), cure) {
			t.Errorf("a key of %s gave %v", typ, err)
		}
	}
}

func TestAMappingWithoutExpressionsPassesRowsThrough(t *testing.T) {
	source := orders()
	source.Columns[0].Generated = ""
	paired, errPair := Pair(catalog.Shape{Source: source, Target: source.Name, Type: catalog.Standard, Text: change.PostgresText}, source, source)
	plan, err := Compile(paired.Shape, source)
	if err := cmp.Or(errPair, err); err != nil || paired.NeedsWhole || paired.NeedsText {
		t.Fatalf("got %+v, %v", paired, err)
	}
	c, out := change.Change{Op: change.Insert, New: row("1", "a", "NULL", "t")}, make([]change.Change, 0, 1)
	if allocations := testing.AllocsPerRun(10, func() { out, _ = plan.Append(out[:0], c, change.Txn{}) }); allocations > 0 || &out[0].New[0] != &c.New[0] {
		t.Errorf("a row cost %v allocations, or was copied", allocations)
	}
}
