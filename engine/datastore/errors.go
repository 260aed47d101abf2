package datastore

import (
	"fmt"
	"strings"

	"millrace/engine/change"
)

// CopyAgain is the cure for a gap.
const CopyAgain = "Copy the tables again: flag them all with sp_cdc_flag_for_refresh, then start the subscription."

// CannotReach is the error for a server that gave no answer.
func CannotReach(where, cause string) error {
	return change.Unreachable.Errorf("cannot reach %s: %s", where, cause).
		Hintf("Check that the server is running, and the host, port and sslmode in the datastore's URL.")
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
