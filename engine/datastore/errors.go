package datastore

import (
	"fmt"
	"strings"

	"millrace/engine/change"
)

// Mend is the cure for a target that has drifted: it lacks a row, or has one too many.
const Mend = "Put that right on the target, run sp_cdc_verify with @repair = 1, or let it heal: " +
	"run sp_cdc_reassign_table with @mapping_type = 'adaptive_apply' (dmreassigntable -ma). Then start the subscription."

// Refit is the cure for a row whose values the target refuses, as it would in a copy too.
const Refit = "Make the target take the row, or correct it on the source and run sp_cdc_flag_for_refresh. " +
	"Then start the subscription. To go on without this table meanwhile, run sp_cdc_park_table first."

// Reassign is the cure for a target table that was altered behind its mapping's back.
const Reassign = "If the target table was altered on purpose, run sp_cdc_reassign_table or dmreassigntable, and start the subscription."

// CopyAgain is the cure for a gap.
const CopyAgain = "Copy the tables again: flag them all with sp_cdc_flag_for_refresh, then start the subscription."

// CannotReach is the error for a server that gave no answer.
func CannotReach(where, cause string) error {
	return change.Unreachable.Errorf("cannot reach %s: %s", where, cause).
		Hintf("Check that the server is running, and the host, port and sslmode in the datastore's URL.")
}

// NoTarget is the error for a mapped table that the target does not have.
func NoTarget(table change.TableName) error {
	return change.TargetNotReady.Errorf("cannot write to %s: the target has no such table", table).
		Hintf("Put it back, or unmap the source table and map it again, which creates it.")
}

// Occupied is the error for a new source column whose namesake on the target holds values of its own.
func Occupied(table change.TableName, column string) error {
	return change.DefinitionChanged.Errorf("the source of %s has a new column %s, and the target's column of that name holds other values", table, column).
		Hintf("To keep them, rename that column or name it in @exclude_columns of sp_cdc_change_mapping, and start the subscription. To replace them, run sp_cdc_readd_table.")
}

// Altered is the error for a table that changed while an Alteration waited for it.
func Altered(table change.TableName) error {
	return change.Unreachable.Errorf("%s was altered on the target just now", table)
}

// Locked is the error for a write that gave up waiting for a lock.
func Locked() error {
	return change.InUse.Errorf("waiting for a lock that another transaction holds on the target")
}

// LockedForAlter is the error for an Alteration that gave up waiting for its table.
func LockedForAlter(table change.TableName) error {
	return change.InUse.Errorf("waiting to alter %s, which another transaction is using on the target", table)
}

// CannotAlter is the error for an Alteration whose statements the target refused.
func CannotAlter(table change.TableName, cause string, statements []string) error {
	return change.TargetNotReady.Errorf("cannot alter %s as its source was: %s", table, cause).
		Hintf("Remove the cause, or alter it yourself, and start the subscription. The statements were: %.1000s", strings.Join(statements, "; "))
}

// Miscount is the number of rows that a statement found, in place of those expected.
type Miscount uint64

func (m Miscount) Error() string {
	if m == 0 {
		return "the target has no such row"
	}
	return fmt.Sprintf("the target has %d such rows", uint64(m))
}

// DamagedBookmark is the error for a row of the bookmark table that does not decode.
func DamagedBookmark(table string) error {
	return change.Damaged.Errorf("the bookmark in %s is damaged", table).
		Hintf("Delete its row, flag the subscription's tables with sp_cdc_flag_for_refresh, and start it.")
}

// MovedBookmark is the error for a commit that lost the compare-and-set.
func MovedBookmark(table string) error {
	return change.BookmarkMoved.Errorf("the bookmark in %s was changed by something else", table).
		Hintf("Make sure that no other Millrace runs this subscription, as from a copy of the instance, and start it again.")
}

// NewerBookmark is the error for a bookmark whose format is above BookmarkFormat.
func NewerBookmark(where string, format int) error {
	return change.NewerFormat.Errorf("the bookmark in %s has format %d, and this Millrace reads up to %d", where, format, BookmarkFormat).
		Hintf("Run the release that wrote it, or a later one.")
}
