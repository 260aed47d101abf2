package procs

import "millrace/engine/change"

// SQL Server's numbers for what can go wrong before a procedure runs.
var (
	positionalAfterNamed = change.Code{Number: 119, SQLState: "42601"}
	missingArgument      = change.Code{Number: 201, SQLState: "42883"}
	permissionDenied     = change.Code{Number: 229, SQLState: "42501"}
	badNumber            = change.Code{Number: 1007, SQLState: "22003"}
	noSuchType           = change.Code{Number: 2715, SQLState: "42704"}
	noSuchProcedure      = change.Code{Number: 2812, SQLState: "42883"}
	cannotConvert        = change.Code{Number: 8114, SQLState: "22018"}
	repeatedArgument     = change.Code{Number: 8143, SQLState: "42601"}
	tooManyArguments     = change.Code{Number: 8144, SQLState: "42883"}
	noSuchParameter      = change.Code{Number: 8145, SQLState: "42883"}
	takesNoArguments     = change.Code{Number: 8146, SQLState: "42883"}
	notAnOutput          = change.Code{Number: 8162, SQLState: "42809"}
	noSuchObject         = change.Code{Number: 15009, SQLState: "42704"}
)

// cdcCode is one of SQL Server's numbers for an argument that it does not accept.
func cdcCode(number uint16) change.Code { return change.Code{Number: number, SQLState: "22023"} }
