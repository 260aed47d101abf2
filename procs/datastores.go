package procs

import (
	"context"

	"millrace/engine"
	"millrace/engine/datastore"
)

var prerequisiteColumns = Columns[datastore.Prerequisite]{
	TextColumn("role", "`source` or `target`.", func(p datastore.Prerequisite) string { return string(p.Role) }),
	TextColumn("prerequisite", "What that role needs.", func(p datastore.Prerequisite) string { return p.Name }),
	BitColumn("met", "Whether it is so.", func(p datastore.Prerequisite) bool { return p.Met }),
	TextColumn("detail", "What was found.", func(p datastore.Prerequisite) string { return p.Detail }),
	TextColumn("cure", "The statement that meets it, for a superuser to run there. It is given whether or not it is needed.", func(p datastore.Prerequisite) string { return p.Cure }),
}

func datastoreProcs(eng *engine.Engine) []Proc {
	name := Param{Name: "name", Type: Sysname, Doc: "The datastore's name, which is also its name as a database here."}
	url := Param{
		Name: "url", Type: NVarChar(4000), Secret: true,
		Doc: "`postgres://user:password@host:port/database`, with libpq's options, `mysql://user:password@host:port/database`, or `kafka://host:port,host:port`. `password_file=` or `password_env=` can stand in for the password.",
	}
	return []Proc{{
		Name:    "sp_cdc_add_datastore",
		Doc:     "Attaches an outside database under a name, once it has let Millrace log in.",
		Params:  []Param{name, url},
		Example: "EXEC sys.sp_cdc_add_datastore 'shop', 'postgres://millrace@localhost/shop?password_env=SHOP_PASSWORD'",
		Run: func(ctx context.Context, call *Call) error {
			return eng.AddDatastore(ctx, call.Text("name"), call.Text("url"))
		},
	}, {
		Name:    "sp_cdc_change_datastore",
		Doc:     "Gives a datastore a new URL. Subscriptions that are running, or that failed on a refused login, reconnect and go on.",
		Params:  []Param{name, url},
		Example: "EXEC sys.sp_cdc_change_datastore 'shop', 'postgres://millrace@localhost/shop?password_file=/etc/millrace/shop'",
		Run: func(ctx context.Context, call *Call) error {
			return eng.ChangeDatastore(ctx, call.Text("name"), call.Text("url"), call.notify)
		},
	}, {
		Name:    "sp_cdc_check_datastore",
		Doc:     "Lists what a datastore needs to be a source and to be a target, and how to meet each need.",
		Params:  []Param{name},
		Columns: prerequisiteColumns.Schema(),
		Example: "EXEC sys.sp_cdc_check_datastore 'shop'",
		Run: func(ctx context.Context, call *Call) error {
			prerequisites, err := eng.CheckDatastore(ctx, call.Text("name"))
			if err != nil {
				return err
			}
			return call.Rows(prerequisiteColumns.Rows(prerequisites))
		},
	}, {
		Name: "sp_cdc_drop_datastore",
		Doc:  "Detaches a datastore that no subscription uses, with its change tables, and leaves nothing of Millrace's in it.",
		Params: []Param{name, {
			Name: "force", Type: Bit, Default: Default(BitValue(false)),
			Doc: "1 detaches it even if it cannot be reached. A notice then says what to remove by hand.",
		}},
		Example: "EXEC sys.sp_cdc_drop_datastore 'shop'",
		Run: func(ctx context.Context, call *Call) error {
			return eng.DropDatastore(ctx, call.Text("name"), call.Bit("force"), call.notify)
		},
	}}
}
