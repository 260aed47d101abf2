package session

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/procs"
	"millrace/wire/dialect"
	"millrace/wire/sqlengine"
)

// inert checks that the login could have made the change, to something that exists.
func (e execution) inert(i *dialect.Inert) (err error) {
	ctx, statement := e.tables.Start(e.ctx.Context, e.text, nil)
	defer func() { err = sqlengine.Classify(statement.End(err)) }()
	scope := e.newScope()
	scope.enter(ctx)
	if i.Name.Object == "" {
		caller, err := scope.admit(i.Name.Database)
		if err == nil {
			err = scope.registry.Authorize(caller, procs.Define, caller.Database)
		}
		if err == nil {
			e.notice("that setting of database " + caller.Database + " makes no difference here")
		}
		return err
	}
	place, err := scope.Place(i.Name, dialect.Defined)
	if err != nil {
		return err
	}
	table := scope.Table(place, i.Name.Object)
	if table == nil {
		return sql.ErrTableNotFound.New(i.Name.Object)
	}
	if i.Constraint == "" {
		return nil
	}
	keys, keysErr := table.(sql.ForeignKeyTable).GetDeclaredForeignKeys(scope.ctx)
	checks, err := table.(sql.CheckTable).GetChecks(scope.ctx)
	if slices.ContainsFunc(keys, func(k sql.ForeignKeyConstraint) bool { return strings.EqualFold(k.Name, i.Constraint) }) ||
		slices.ContainsFunc(checks, func(c sql.CheckDefinition) bool { return strings.EqualFold(c.Name, i.Constraint) }) {
		return nil
	}
	return cmp.Or(keysErr, err, error(sql.ErrUnknownConstraint.New(i.Constraint)))
}
