package change

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func TestAbsentNullAndEmptyAllDiffer(t *testing.T) {
	values := []Value{{}, ValueOf(nil), ValueOf([]byte{}), ValueOf([]byte("a")), ValueOf([]byte("a "))}
	for i, a := range values {
		for j, b := range values {
			equal(t, a.Same(b), i == j)
		}
	}
	equal(t, Row(values).Size(), 3)
}

func TestTheBinaryFormOfLSNsSortsAsTheyDo(t *testing.T) {
	rising := []LSN{{}, {0, 255}, {0, 256}, {0, math.MaxUint64}, {1, 0}, {256, 0}}
	for i, a := range rising {
		equal(t, LSNFromBytes([LSNSize]byte(a.Append(nil))), a)
		for j, b := range rising {
			equal(t, a.Compare(b), cmp.Compare(i, j))
			equal(t, a.Before(b), i < j)
			equal(t, bytes.Compare(a.Append(nil), b.Append(nil)), cmp.Compare(i, j))
		}
	}
	equal(t, LSN{1, 255}.Next().String(), "0x00010000000000000100")
}

func TestAnErrorKeepsItsCodeAndCureWhenWrapped(t *testing.T) {
	bare := Gap.Errorf("the slot %s is gone", "s")
	wrapped := fmt.Errorf("reading: %w", bare.Hintf("Refresh."))
	equal(t, bare.Error(), "the slot s is gone")
	equal(t, Explain(wrapped).Error(), "the slot s is gone. Refresh.")
	equal(t, Gap.Matches(wrapped), true)
	equal(t, NotRunning.Matches(wrapped), false) // the same SQLSTATE
	equal(t, *Explain(errors.New("100%")), Error{Code: Internal, Message: "100%"})
}

func TestDifferencesFollowColumnsByTheirIDs(t *testing.T) {
	integer, text := Type{Name: "integer", Base: "int4"}, Type{Name: "text", Base: "text"}
	old := Table{
		Name:    TableName{"public", "t"},
		Columns: []Column{{ID: 1, Name: "id", Type: integer}, {ID: 2, Name: "v", Type: integer}},
		Key:     []int{0},
	}
	for want, alter := range map[string]func(*Table){
		"":                                         func(t *Table) { t.Columns[1].NotNull, t.Identity = true, []int{1} },
		"it was renamed to other.t":                func(t *Table) { t.Name.Schema = "other" },
		"column id was renamed to key":             func(t *Table) { t.Columns[0].Name = "key" },
		"column v went from integer to text":       func(t *Table) { t.Columns[1].Type = text },
		"the generation of column v changed":       func(t *Table) { t.Columns[1].Generated = "id * 2" },
		"column v was dropped; column v was added": func(t *Table) { t.Columns[1].ID = 3 },
		"its primary key changed to (v, id)":       func(t *Table) { t.Key = []int{1, 0} },
		"its primary key changed to (id)":          func(t *Table) { t.KeyDeferrable = true },
	} {
		now := old
		now.Columns = slices.Clone(old.Columns)
		alter(&now)
		equal(t, strings.Join(now.Differences(&old), "; "), want)
	}
}

func TestAbsentValuesAreFilledFromAnEarlierImage(t *testing.T) {
	old, next, null := ValueOf([]byte("old")), ValueOf([]byte("new")), ValueOf(nil)
	earlier, row := Row{old, old, old, null, {}}, Row{next, null, {}, {}, {}}
	want := fmt.Sprint(Row{next, null, old, null, {}})
	equal(t, fmt.Sprint(row.Filled(earlier)), want)
	equal(t, fmt.Sprint(row.Filled(nil)), fmt.Sprint(Row{next, null, {}, {}, {}}))
	equal(t, Row(nil).Filled(earlier) == nil, true)
	row.Fill(earlier)
	equal(t, fmt.Sprint(row), want)
	equal(t, row.Partial() && !row[:4].Partial(), true)
}
