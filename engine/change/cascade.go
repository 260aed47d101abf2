package change

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Rule is what a foreign key does to the rows that refer to a key. It is empty if it leaves them alone.
type Rule string

// The rules.
const (
	Follow  Rule = "CASCADE"
	SetNull Rule = "SET NULL"
)

// Cascade is a foreign key with an action on delete or on update.
type Cascade struct {
	Name   string    `json:"name"`
	Parent TableName `json:"parent"`
	// Columns are indexes into the child's, and References names the parent's.
	Columns    []int    `json:"columns"`
	References []string `json:"references"`
	OnDelete   Rule     `json:"on_delete,omitzero"`
	OnUpdate   Rule     `json:"on_update,omitzero"`
}

// Updates reports whether the key can change its own columns.
func (c Cascade) Updates() bool { return c.OnDelete == SetNull || c.OnUpdate != "" }

// Referenced returns the indexes of the parent's columns, with -1 for one that it lacks.
func (c Cascade) Referenced(parent *Table) []int {
	columns := make([]int, len(c.References))
	for i, name := range c.References {
		columns[i] = slices.IndexFunc(parent.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) })
	}
	return columns
}

// Comparable reports whether the parent has the referenced columns, and their text tells which of the child's values equal theirs.
// InnoDB compares stored bytes, so it lets a key tie together enums with different labels, or a date and a number.
func (c Cascade) Comparable(parent, child *Table) bool {
	return slices.EqualFunc(c.Referenced(parent), c.Columns, func(from, to int) bool {
		return from >= 0 && parent.Columns[from].Generated == "" && kindOfKey(parent.Columns[from].Type) == kindOfKey(child.Columns[to].Type)
	})
}

func kindOfKey(t Type) string {
	switch first, _, _ := strings.Cut(t.Base, " "); {
	case first == "char" || first == "varchar":
		return "text"
	case first == "binary" || first == "varbinary":
		return "bytes"
	case strings.HasSuffix(first, "int"):
		return "integer"
	}
	return t.Name
}

// Inherited returns what an update of a parent's column puts in the child's. That is not known for a
// char with room to spare, whose padding reaches a varchar as far as the parent's row format has any.
func Inherited(v Value, parent, child Type) (_ Value, known bool) {
	if v.State == Present && child.Base == "char" {
		return Value{bytes.TrimRight(v.Data, " "), Present}, true
	}
	var length int
	_, err := fmt.Sscanf(parent.Name, "char(%d)", &length)
	return v, err != nil || v.State != Present || utf8.RuneCount(v.Data) == length
}

// SameCascades reports whether two definitions of a table have the same. Names do not count: the server changes them with the table's.
func (t *Table) SameCascades(other *Table) bool {
	describe := func(t *Table) (all []string) {
		for _, c := range t.Cascades {
			text := fmt.Sprintf("%q %q %q %q", c.Parent, c.References, c.OnDelete, c.OnUpdate)
			for _, at := range c.Columns {
				text += fmt.Sprint(" ", t.Columns[at].ID)
			}
			all = append(all, text)
		}
		slices.Sort(all)
		return all
	}
	return slices.Equal(describe(t), describe(other))
}
