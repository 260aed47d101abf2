package pgtypes

import "millrace/engine/change"

// SQL Server's numbers where it has one, with PostgreSQL's SQLSTATEs.
var (
	invalidText      = change.Code{Number: 245, SQLState: "22P02"}
	invalidBinary    = change.Code{Number: 8114, SQLState: "22P03"}
	invalidDateTime  = change.Code{Number: 245, SQLState: "22007"}
	BadDateField     = change.Code{Number: 245, SQLState: "22008"}
	invalidSpanField = change.Code{Number: 245, SQLState: "22015"}
	invalidBytes     = change.Code{Number: 245, SQLState: "22023"}
	invalidEncoding  = change.Code{Number: change.InvalidArgument.Number, SQLState: "22021"}
	Overflow         = change.Code{Number: 8115, SQLState: "22003"}
	TimeOverflow     = change.Code{Number: 8115, SQLState: "22008"}
	divisionByZero   = change.Code{Number: 8134, SQLState: "22012"}
	tooLong          = change.Code{Number: 2628, SQLState: "22001"}
	CannotCast       = change.Code{Number: change.NotSupported.Number, SQLState: "42846"}
	TypeMismatch     = change.Code{Number: change.NotSupported.Number, SQLState: "42804"}
	NoSuchFunction   = change.Code{Number: change.NotSupported.Number, SQLState: "42883"}
)

// Unsupported refuses a construct for which we would not give PostgreSQL's answer.
func Unsupported(construct string) *change.Error {
	return change.NotSupported.Errorf("%.100s is not supported in the postgres dialect", construct).
		Hintf("Write the statement without it. docs/postgres-dialect.md lists what there is.")
}

// OutOfRange is the error for a result that t cannot hold.
func OutOfRange(t *Type) error {
	if t.Category == DateTimeCategory || t == Interval {
		return TimeOverflow.Errorf("%s out of range", t).Hintf("Keep to the years from 4713 BC to 294276.")
	}
	return Overflow.Errorf("%s out of range", t).Hintf("Cast it to a wider type, such as bigint or numeric.")
}

// DividedByZero is the error for any type's division by zero.
func DividedByZero() error {
	return divisionByZero.Errorf("division by zero").Hintf("Divide by nullif(x, 0) to get NULL instead.")
}

func badText(t *Type, text string) error {
	code := invalidText
	if t.Category == DateTimeCategory || t == Interval {
		code = invalidDateTime
	}
	return code.Errorf("invalid input syntax for type %s: %.64q", t, text).
		Hintf("Write numbers in digits, and times as in '2025-01-31 23:59:00'.")
}

func textOutOfRange(t *Type, text string) error {
	return Overflow.Errorf("value %.64q is out of range for type %s", text, t).Hintf("Use a wider type, such as bigint or numeric.")
}

// Invalid is the error for an argument that a function cannot take.
func Invalid(format string, args ...any) error { return InvalidAs("22023", format, args...) }

// InvalidAs is Invalid, for a failure that has a SQLSTATE of its own.
func InvalidAs(state, format string, args ...any) error {
	return change.Code{Number: change.InvalidArgument.Number, SQLState: state}.Errorf(format, args...).Hintf("Give it another value.")
}
