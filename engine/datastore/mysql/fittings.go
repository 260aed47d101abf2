package mysql

import (
	"context"
	"regexp"
	"strings"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// These read SHOW CREATE TABLE, the only account of a table that is whole and open to a login with SELECT.
var (
	definitionWords = strings.NewReplacer("NAME", identifier, "TOKEN", "(?:`[^`]*`|'(?:[^'\\\\]|\\\\.)*'|[^`'\\n])")

	definitionLine = regexp.MustCompile(definitionWords.Replace(`TOKEN+`))
	indexLine      = regexp.MustCompile(definitionWords.Replace(`(?s)^  (PRIMARY |UNIQUE |[A-Z]+ |)KEY (NAME )?(\(.*)$`))
	plainParts     = regexp.MustCompile(definitionWords.Replace(`^\(((?:NAME(?:\(\d+\))?(?: DESC)?,?)+)\)`))
	partName       = regexp.MustCompile(definitionWords.Replace(`(NAME)(\(\d+\))?(?: DESC)?`))
	checkLine      = regexp.MustCompile(definitionWords.Replace(`(?s)^  (?:CONSTRAINT )?(NAME)(?: TOKEN*?)? (CHECK \(.*)$`))
	nextNumber     = regexp.MustCompile(`^\) ENGINE=\w+ AUTO_INCREMENT=(\d+)`)
	attributeParts = regexp.MustCompile(`(?s)^(?:DEFAULT (.*?))?(?: ?ON UPDATE (\S+))?(?: ?INVISIBLE)?(?: ?COMMENT '(?:[^'\\]|\\.)*')?$`)
)

// Fittings implements datastore.Outfitter.
func (d *Datastore) Fittings(ctx context.Context, table change.TableID) (_ []datastore.Fitting, err error) {
	defer d.explain(&err, change.SourceNotReady)
	relations, err := d.relations(ctx, []change.TableID{table})
	if relations[table] == nil || err != nil {
		return nil, err
	}
	return read(ctx, d, func(ctx context.Context, c *conn) ([]datastore.Fitting, error) {
		return c.fittings(ctx, relations[table])
	})
}

func (c *conn) fittings(ctx context.Context, r *relation) (fittings []datastore.Fitting, _ error) {
	rows, err := c.ask(ctx, "SHOW CREATE TABLE "+quoteTable(r.Name))
	if err != nil {
		return nil, err
	}
	var next *int64
	for _, line := range definitionLine.FindAllString(rows[0][1], -1) {
		line = strings.TrimSuffix(line, ",")
		if m := indexLine.FindStringSubmatch(line); m != nil {
			fittings = append(fittings, indexFitting(m[1], unquote(strings.TrimSuffix(m[2], " ")), m[3], line))
			if m[1] == "PRIMARY " { // a target's key is on whole values, so it needs one more index to refuse as much
				if prefix := indexFitting("UNIQUE ", "key_prefix", m[3], "UNIQUE KEY `key_prefix` "+m[3]); !prefix.Portable {
					fittings = append(fittings, prefix)
				}
			}
		} else if m := foreignKey.FindStringSubmatch(line); m != nil && m[0] == line {
			fittings = append(fittings, datastore.Fitting{
				Kind: datastore.ForeignKey, Name: unquote(m[1]), Columns: namesIn(m[2]), References: namesIn(m[5]), Portable: true,
				Parent:   change.TableName{Schema: either(m[3] == "", r.Name.Schema, unquote(m[3])), Name: unquote(m[4])},
				OnDelete: string(ruleIn(m[6], "ON DELETE ")), OnUpdate: string(ruleIn(m[6], "ON UPDATE ")),
			})
		} else if m := checkLine.FindStringSubmatch(line); m != nil {
			fittings = append(fittings, datastore.Fitting{Kind: datastore.Constraint, Name: unquote(m[1]), Native: m[2]})
		} else if m := nextNumber.FindStringSubmatch(line); m != nil {
			next = new(number(m[1]))
		}
	}
	for _, column := range r.Columns {
		if strings.HasPrefix(column.Attributes, autoIncrement) {
			fittings = append(fittings, datastore.Fitting{Kind: datastore.Counter, Columns: []string{column.Name}, Portable: true, Next: next})
		} else if m := attributeParts.FindStringSubmatch(column.Attributes); m != nil {
			for i, kind := range []datastore.Kind{datastore.Default, datastore.OnUpdate} {
				if m[i+1] != "" {
					fittings = append(fittings, datastore.MySQLValueFitting(kind, column.Name, m[i+1]))
				}
			}
		}
	}
	return fittings, nil
}

// indexFitting takes a unique index on a prefix for one of its own kind, since it refuses more rows than one on whole values.
func indexFitting(kind, name, parts, line string) datastore.Fitting {
	f := datastore.Fitting{Kind: datastore.Index, Name: name, Unique: kind == "PRIMARY " || kind == "UNIQUE ", Native: either(name == "", "", strings.TrimSpace(line))}
	if m := plainParts.FindStringSubmatch(parts); m != nil {
		f.Portable = f.Unique || kind == ""
		for _, part := range partName.FindAllStringSubmatch(m[1], -1) {
			f.Columns, f.Portable = append(f.Columns, unquote(part[1])), f.Portable && (part[2] == "" || !f.Unique || name == "")
		}
	}
	return f
}

// Surroundings implements datastore.Outfitter. The server hides what a login has no privilege for.
func (d *Datastore) Surroundings(ctx context.Context, schemas []string) (_ []datastore.Fitting, err error) {
	defer d.explain(&err, change.SourceNotReady)
	return read(ctx, d, func(ctx context.Context, c *conn) (found []datastore.Fitting, _ error) {
		grants, err := c.grants(ctx)
		if err != nil {
			return nil, err
		}
		for _, schema := range schemas {
			for _, o := range []struct{ kind, privilege, query string }{
				{"view", "SELECT", "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_TYPE = 'VIEW' AND TABLE_SCHEMA = "},
				{"sequence object", "SELECT", "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_TYPE = 'SEQUENCE' AND TABLE_SCHEMA = "},
				{"versioning", "SELECT", "SELECT TABLE_NAME FROM information_schema.TABLES WHERE TABLE_TYPE = 'SYSTEM VERSIONED' AND TABLE_SCHEMA = "},
				{"partitioning", "SELECT", "SELECT TABLE_NAME FROM information_schema.TABLES WHERE CREATE_OPTIONS LIKE '%partitioned%' AND TABLE_SCHEMA = "},
				{"trigger", "TRIGGER", "SELECT CONCAT(EVENT_OBJECT_TABLE, '.', TRIGGER_NAME) FROM information_schema.TRIGGERS WHERE TRIGGER_SCHEMA = "},
				{"routine", "EXECUTE", "SELECT ROUTINE_NAME FROM information_schema.ROUTINES WHERE ROUTINE_SCHEMA = "},
				{"event", "EVENT", "SELECT EVENT_NAME FROM information_schema.EVENTS WHERE EVENT_SCHEMA = "},
			} {
				rows, err := c.ask(ctx, o.query+literal(schema)+" ORDER BY 1")
				if err != nil {
					return nil, err
				}
				for _, row := range rows {
					found = append(found, datastore.Fitting{Kind: datastore.Kind(o.kind), Schema: schema, Name: row[0]})
				}
				if sight := grants.check(schema, o.privilege); !sight.Met && o.privilege != "SELECT" {
					found = append(found, datastore.Fitting{Kind: datastore.Kind(o.kind), Schema: schema, Name: "*", Obstacle: "this login cannot see whether there are any: " + sight.Cure})
				}
			}
		}
		return found, nil
	})
}
