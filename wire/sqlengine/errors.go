package sqlengine

import (
	"errors"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"
	kinds "gopkg.in/src-d/go-errors.v1"

	"millrace/engine/change"
)

// known is our code, and the cure, for some of the SQL engine's errors.
type known struct {
	number   uint16
	sqlState string
	hint     string
	kinds    []*kinds.Kind
}

func failure(number uint16, sqlState, hint string, of ...*kinds.Kind) known {
	return known{number, sqlState, hint, of}
}

var failures = []known{
	failure(195, "42883", "", sql.ErrFunctionNotFound),
	failure(207, "42703", "", sql.ErrColumnNotFound, sql.ErrTableColumnNotFound, sql.ErrUnknownColumn, sql.ErrKeyColumnDoesNotExist),
	failure(208, "42P01", "sys.tables lists the tables, and EXEC sys.sp_help the views in sys.",
		sql.ErrTableNotFound, sql.ErrDatabaseNotFound, sql.ErrUnknownTable, sql.ErrViewDoesNotExist, sql.ErrInvalidRefInView),
	failure(209, "42702", "Write its table's name before it.", sql.ErrAmbiguousColumnName),
	failure(213, "42601", "Give one value for each column.", sql.ErrInsertIntoMismatchValueCount),
	failure(245, "22P02", "", sql.ErrInvalidValue, sql.ErrInvalidJson, sql.ErrInvalidJSONText, sql.ErrTruncatedIncorrect, types.ErrConvertingToEnum, types.ErrConvertingToDecimal),
	failure(241, "22007", "Write a time as in '2025-01-31 23:59:00'.", types.ErrConvertingToTime, types.ErrConvertingToTimeOutOfRange),
	failure(259, "42501", "Only the tables of an embedded database can be written.", plan.ErrUpdateNotSupported, plan.ErrUpdateForTableNotSupported, plan.ErrDeleteFromNotSupported),
	failure(512, "21000", "", sql.ErrExpectedSingleRow),
	failure(515, "23502", "Give the column a value.",
		sql.ErrInsertIntoNonNullableProvidedNull, sql.ErrInsertIntoNonNullableDefaultNullColumn),
	failure(547, "23503", "Add the parent row first, or remove the rows that refer to it.", sql.ErrForeignKeyChildViolation, sql.ErrForeignKeyParentViolation),
	failure(547, "23514", "", sql.ErrCheckConstraintViolated),
	failure(1913, "42P07", "Choose another name.", sql.ErrDuplicateKey),
	failure(2627, "23505", "Update the row that has this key, or give the new one another.", sql.ErrPrimaryKeyViolation, sql.ErrUniqueKeyViolation, sql.ErrDuplicateEntry),
	failure(2628, "22001", "Shorten the value, or widen the column.", types.ErrLengthBeyondLimit),
	failure(2705, "42701", "Choose another name.", sql.ErrColumnExists, sql.ErrDuplicateColumn),
	failure(2714, "42P07", "Choose another name, or drop it first.", sql.ErrTableAlreadyExists, sql.ErrExistingView),
	failure(3701, "42704", "", plan.ErrIndexNotFound, sql.ErrCantDropFieldOrKey, sql.ErrIndexNotFound),
	failure(3726, "2BP01", "Drop the foreign key first.", sql.ErrForeignKeyDropTable, sql.ErrForeignKeyDropColumn, sql.ErrForeignKeyDropIndex),
	failure(3728, "42704", "A primary key keeps no name: write DROP PRIMARY KEY.", sql.ErrUnknownConstraint),
	failure(4712, "0A000", "Use DELETE.", sql.ErrTruncateReferencedFromForeignKey),
	failure(6401, "3B001", "", sql.ErrSavepointDoesNotExist),
	failure(8115, "22003", "Widen the column.", sql.ErrValueOutOfRange, types.ErrConvertToDecimalLimit),
	failure(change.NotFound.Number, change.NotFound.SQLState, "", sql.ErrUnknownSystemVariable),
	failure(change.NotSupported.Number, change.NotSupported.SQLState, "", sql.ErrUnsupportedFeature, sql.ErrUnsupportedSyntax),
}

// Classify gives an error from the engine our number and a cure. One of ours that it only passed on stays as it is.
func Classify(err error) error {
	for cause := err; cause != nil; cause = causeOf(cause) {
		if _, ours := errors.AsType[*change.Error](cause); ours {
			return cause
		}
	}
	for cause := err; cause != nil; cause = causeOf(cause) {
		for _, f := range failures {
			if slices.ContainsFunc(f.kinds, func(kind *kinds.Kind) bool { return kind.Is(cause) }) {
				return change.Code{Number: f.number, SQLState: f.sqlState}.Errorf("%v", err).Hintf("%s", f.hint)
			}
		}
	}
	if err == nil {
		return nil
	}
	return change.InvalidArgument.Errorf("%v", err)
}

// causeOf looks inside the engine's wrappers, which errors.Unwrap cannot.
func causeOf(err error) error {
	switch e := err.(type) { //nolint:errorlint // one layer at a time
	case sql.WrappedInsertError:
		return e.Cause
	case sql.WrappedTypeConversionError:
		return e.Err
	case *kinds.Error:
		return e.Cause()
	}
	return errors.Unwrap(err)
}
