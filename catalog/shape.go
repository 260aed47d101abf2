package catalog

import (
	"slices"

	"millrace/engine/change"
)

// MappingType is how a source change is applied to the target.
type MappingType string

// The mapping types.
const (
	// Standard repeats each change; a duplicate or missing row is an error.
	Standard MappingType = "STANDARD"
	// AdaptiveApply updates a row that is already there, inserts one that is missing, and deletes what it finds.
	AdaptiveApply MappingType = "ADAPTIVE_APPLY"
	// LiveAudit appends a row for each image of each change.
	LiveAudit MappingType = "LIVE_AUDIT"
	// SoftDelete is AdaptiveApply, but a deleted row stays and is flagged.
	SoftDelete MappingType = "SOFT_DELETE"
)

// KeepsHistory reports whether the target holds rows that a refresh could not bring back.
func (t MappingType) KeepsHistory() bool { return t == LiveAudit || t == SoftDelete }

// Shape is the part of a Mapping that says how a source row becomes a target row.
type Shape struct {
	// Source is the definition that the mapping was made for, or has followed to.
	Source *change.Table `json:"source"`
	// Since is where the log gave that definition. Those before it need not be followed again.
	Since  Place            `json:"since,omitzero"`
	Target change.TableName `json:"target"`
	// Created is set if Millrace makes, or made, the target table.
	Created bool            `json:"created,omitzero"`
	Columns []ColumnMapping `json:"columns"`
	Type    MappingType     `json:"type"`
	// WasStandard is set while a Standard mapping is switched to AdaptiveApply.
	WasStandard bool `json:"was_standard,omitzero"`
	// KeyColumns names the target columns that rows are found by, in place of the source's identity.
	KeyColumns []string `json:"key_columns,omitzero"`
	// Excluded names source columns. It follows a rename, and one that is dropped and added again stays out.
	Excluded []string `json:"excluded,omitzero"`
	// TargetKey is the target's primary key, where that finds rows though no KeyColumns were given.
	TargetKey []string `json:"target_key,omitzero"`
	// Unmapped names the target columns that are not to be paired by name.
	Unmapped []string  `json:"unmapped,omitzero"`
	Derived  []Derived `json:"derived,omitzero"`
	// Filter is the condition that a row must meet to be on the target.
	Filter    string       `json:"filter,omitzero"`
	Conflicts ConflictRule `json:"conflicts,omitzero"`
	// Stale names the target columns that rows from before a change of the mapping have wrong, until the next copy.
	Stale []string `json:"stale,omitzero"`
	// NeedsWhole is set if the source must send every column in each before image, and NeedsText if it must send text.
	NeedsWhole bool `json:"needs_whole,omitzero"`
	NeedsText  bool `json:"needs_text,omitzero"`
	// NullInvalid has a value that the target cannot hold become NULL.
	NullInvalid bool `json:"null_invalid,omitzero"`
	// Topic is set if the target is one, which takes the source's own text.
	Topic bool `json:"topic,omitzero"`
	// Unlike is set if the target is of another engine, and Text is the encoding of the text that it reads.
	Unlike bool            `json:"unlike,omitzero"`
	Text   change.Encoding `json:"text"`
}

// Place orders a table's definitions in the log: one transaction can give several.
type Place struct {
	LSN change.LSN `json:"lsn"`
	Nth int        `json:"nth"`
}

// Before reports whether p is earlier than other.
func (p Place) Before(other Place) bool {
	return p.LSN.Before(other.LSN) || p.LSN == other.LSN && p.Nth < other.Nth
}

// ColumnMapping fills one target column, from a source or derived column, an expression or the journal.
type ColumnMapping struct {
	Target     string          `json:"target"`
	Type       string          `json:"type"`
	Source     change.ColumnID `json:"source,omitzero"`
	Expression string          `json:"expression,omitzero"`
	Journal    Journal         `json:"journal,omitzero"`
	// As is the type that values are converted to. It is nil if they pass as they are.
	As *change.Type `json:"as,omitzero"`
	// Fill is what the column holds, as the target's text, in a row logged before the source had it.
	Fill change.Value `json:"fill,omitzero"`
	// Retired is set once the source has dropped the column. Rows logged before that still fill it.
	Retired bool `json:"retired,omitzero"`
}

// Journal is something that is known of a change, beside its values.
type Journal string

// What the mapping types fill their own columns with.
const (
	EntryType Journal = "&ENTTYP"
	Timestamp Journal = "&TIMSTAMP"
	User      Journal = "&USER"
	Deleted   Journal = "&ENTTYP = 'DL'"
)

// Filling returns the index in Columns of what fills a target column, or -1.
func (s Shape) Filling(target string) int {
	return slices.IndexFunc(s.Columns, func(c ColumnMapping) bool { return c.Target == target && !c.Retired })
}

// Expression returns what fills a column that is not retired.
func (s Shape) Expression(c ColumnMapping) string {
	if c.Source == 0 {
		return c.Expression + string(c.Journal)
	}
	all := s.WithDerived()
	return all.Columns[all.ColumnWithID(c.Source)].Name
}

// Key names the target columns that rows are found by, if the source's identity does not serve.
func (s Shape) Key() []string {
	if len(s.KeyColumns) > 0 {
		return s.KeyColumns
	}
	return s.TargetKey
}

// SwitchType changes a Standard mapping to AdaptiveApply, or back.
func (s *Shape) SwitchType(to MappingType) error {
	const attempted = "User attempted to change the mapping type for target table %s from %s to %s"
	switch {
	case s.Type == to:
	case s.Type == Standard && to == AdaptiveApply:
		s.Type, s.WasStandard = to, true
	case s.Type != AdaptiveApply || to != Standard:
		return change.NotSupported.Errorf(attempted+". This is not supported.", s.Target, s.Type, to)
	case !s.WasStandard:
		return change.NotSupported.Errorf(attempted+", but the mapping type was not previously a standard mapping. This is not supported.", s.Target, s.Type, to)
	default:
		s.Type, s.WasStandard = to, false
	}
	return nil
}
