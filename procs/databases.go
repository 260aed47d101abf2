package procs

import (
	"context"

	"millrace/engine"
)

func databaseProcs(eng *engine.Engine) []Proc {
	name := Param{Name: "name", Type: Sysname, Doc: "The database's name."}
	return []Proc{{
		Name:    "sp_create_database",
		Doc:     "Makes an embedded database. `CREATE DATABASE` calls it.",
		Params:  []Param{name},
		Example: "EXEC sys.sp_create_database 'sales'",
		Run:     func(ctx context.Context, call *Call) error { return eng.CreateDatabase(ctx, call.Text("name")) },
	}, {
		Name:    "sp_drop_database",
		Doc:     "Removes an embedded database that no subscription uses, with its rows, change tables and jobs. `DROP DATABASE` calls it.",
		Params:  []Param{name},
		Example: "EXEC sys.sp_drop_database 'sales'",
		Run:     func(ctx context.Context, call *Call) error { return eng.DropDatabase(ctx, call.Text("name")) },
	}, {
		Name:    "sp_cdc_backup",
		Doc:     "Makes a consistent copy of the running instance in its folder `backups`, for `millrace restore`.",
		Params:  []Param{{Name: "name", Type: Sysname, Doc: "The backup's name: letters, digits, `_` and `-`."}},
		Example: "EXEC sys.sp_cdc_backup 'before_upgrade'",
		Run: func(_ context.Context, call *Call) error {
			path, err := eng.Backup(call.Text("name"))
			if err == nil {
				call.Noticef("The backup is in %s. Copy that folder to another disk.", path)
			}
			return err
		},
	}, {
		Name: "sp_renamedb",
		Doc:  "Renames an embedded or an attached database. Its jobs keep their names.",
		Params: []Param{
			{Name: "dbname", Type: Sysname, Doc: "Its present name."},
			{Name: "newname", Type: Sysname, Doc: "Its new name."},
		},
		Example: "EXEC sys.sp_renamedb 'sales', 'sales_2025'",
		Run: func(ctx context.Context, call *Call) error {
			err := eng.RenameDatabase(ctx, call.Text("dbname"), call.Text("newname"))
			if err == nil {
				call.Noticef("The database name '%s' has been set.", call.Text("newname"))
			}
			return err
		},
	}}
}
