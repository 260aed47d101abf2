package mysql

import (
	"errors"
	"fmt"
	"strings"

	protocol "github.com/go-mysql-org/go-mysql/mysql"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// misfit is what is wrong with one row.
type misfit string

func (m misfit) Error() string { return string(m) }

// blamesRow reports whether an error, not yet explained, came from a row and not from the server or the table.
func blamesRow(err error) bool {
	_, unfit := errors.AsType[misfit](err)
	_, miscounted := errors.AsType[datastore.Miscount](err)
	e, answered := serverError(err)
	return unfit || miscounted || answered && !passing(err) && !strings.HasPrefix(e.State, "42") && e.Code != protocol.ER_OPTION_PREVENTS_STATEMENT
}

// reject says what is wrong with a change, unless the fault is not the change's.
func reject(c change.Change, err error) error {
	const maxShown = 8
	if !blamesRow(err) {
		return err
	}
	row, columns := either(c.Op.HasOld(), c.Old, c.New), c.Table.Identity
	for i := 0; len(c.Table.Identity) == 0 && i < min(len(row), maxShown); i++ {
		columns = append(columns, i)
	}
	var shown []string
	for _, at := range columns {
		shown = append(shown, either(row[at].State == change.Present, fmt.Sprintf("%.60s", strings.ToValidUTF8(string(row[at].Data), "?")), "NULL"))
	}
	return change.RowRejected.Errorf("cannot %s a row of %s, with (%s)=(%s): %s",
		c.Op, c.Table.Name, strings.Join(c.Table.Names(columns), ", "), strings.Join(shown, ", "), causeOf(err)).Hintf("%s", cureFor(err))
}

// cureFor tells a target that has drifted from a row that no copy would get in.
func cureFor(err error) string {
	if _, unfit := errors.AsType[misfit](err); unfit {
		return makeFit
	}
	_, answered := serverError(err)
	return either(answered && !is(err, protocol.ER_DUP_ENTRY), datastore.Refit, datastore.Mend)
}

const makeFit = "Correct the value on the source and run sp_cdc_flag_for_refresh. Or make the target hold it, and run sp_cdc_reassign_table. " +
	"Or have it become something else, with an expression in sp_cdc_map_column. Then start the subscription."
