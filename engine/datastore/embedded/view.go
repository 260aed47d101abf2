package embedded

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"millrace/engine/change"
)

type viewDef struct {
	ID        change.TableID   `json:"id"`
	Name      change.TableName `json:"name"`
	Query     viewText         `json:"query"`
	Statement viewText         `json:"statement"`
	SQLMode   string           `json:"sql_mode,omitzero"`
}

// viewText is SQL, cut where the database's name belongs.
type viewText []string

// quoted matches a string, a comment or a back-quoted name.
var quoted = regexp.MustCompile(`(?s)'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|/\*.*?\*/|(?:--\s|#)[^\n]*|` + "(?:`[^`]*`)+")

func backQuoted(name string) string { return strings.ReplaceAll(name, "`", "``") }

func cutName(text, database string) (pieces viewText) {
	name, start := backQuoted(database), 0
	for _, at := range quoted.FindAllStringIndex(text, -1) {
		token := text[at[0]:at[1]]
		if owner, _, qualified := strings.Cut(token[1:], schemaSeparator); token[0] == '`' && qualified && strings.EqualFold(owner, name) {
			pieces, start = append(pieces, text[start:at[0]+1]), at[0]+1+len(owner)
		}
	}
	return append(pieces, text[start:])
}

func (v viewDef) definition(database string) sql.ViewDefinition {
	name := backQuoted(database)
	return sql.ViewDefinition{
		Name: v.Name.Name, TextDefinition: strings.Join(v.Query, name), CreateViewStatement: strings.Join(v.Statement, name), SqlMode: v.SQLMode,
	}
}

func (s schema) CreateView(ctx *sql.Context, name, query, statement string) error {
	return s.define(ctx, func(tx *txn) (err error) {
		v := viewDef{
			Name: s.qualify(name), Query: cutName(query, s.database), Statement: cutName(statement, s.database),
			SQLMode: sql.LoadSqlMode(ctx).String(),
		}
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
		return defs.Views[i].definition(s.database), true, nil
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
			all = append(all, v.definition(s.database))
		}
	}
	return all, nil
}
