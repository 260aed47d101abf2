package embedded

import (
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
)

type viewDef struct {
	ID        change.TableID   `json:"id"`
	Name      change.TableName `json:"name"`
	Query     string           `json:"query"`
	Statement string           `json:"statement"`
	SQLMode   string           `json:"sql_mode,omitzero"`
}

func (v viewDef) definition() sql.ViewDefinition {
	return sql.ViewDefinition{Name: v.Name.Name, TextDefinition: v.Query, CreateViewStatement: v.Statement, SqlMode: v.SQLMode}
}

func (s schema) CreateView(ctx *sql.Context, name, query, statement string) error {
	return s.define(ctx, func(tx *txn) (err error) {
		v := viewDef{Name: s.qualify(name), Query: query, Statement: statement, SQLMode: sql.LoadSqlMode(ctx).String()}
		if tx.defs.view(v.Name) >= 0 {
			return sql.ErrExistingView.New(s.Name(), name)
		}
		if v.ID, err = tx.claim(v.Name); err == nil {
			tx.defs = tx.defs.withNames(tx.defs.Schemas, append(slices.Clone(tx.defs.Views), v))
		}
		return err
	})
}

func (s schema) DropView(ctx *sql.Context, name string) error {
	return s.define(ctx, func(tx *txn) error {
		i := tx.defs.view(s.qualify(name))
		if i < 0 {
			return sql.ErrViewDoesNotExist.New(s.Name(), name)
		}
		tx.defs = tx.defs.withNames(tx.defs.Schemas, slices.Delete(slices.Clone(tx.defs.Views), i, i+1))
		return nil
	})
}

func (s schema) GetViewDefinition(ctx *sql.Context, name string) (sql.ViewDefinition, bool, error) {
	defs, err := s.definitions(ctx)
	if err != nil {
		return sql.ViewDefinition{}, false, err
	}
	if i := defs.view(s.qualify(name)); i >= 0 {
		return defs.Views[i].definition(), true, nil
	}
	return sql.ViewDefinition{}, false, nil
}

func (s schema) AllViews(ctx *sql.Context) (all []sql.ViewDefinition, err error) {
	defs, err := s.definitions(ctx)
	if err != nil {
		return nil, err
	}
	for _, v := range defs.Views {
		if v.Name.Schema == s.name {
			all = append(all, v.definition())
		}
	}
	return all, nil
}
