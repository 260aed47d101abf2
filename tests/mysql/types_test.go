package mysql

import (
	"encoding/hex"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// The engines that are not flavors. An embedded table has other types if it is defined in the postgres dialect.
const postgres, embedded, embeddedAsPostgres = "postgres", "embedded", "embedded_as_postgres"

// place is an empty database of one engine, attached under a name.
type place struct {
	engine, name string
	query        func(sql string) []string
	try          func(sql string) error
	// schema is where its tables are made.
	schema string
}

func (p place) speaksPostgres() bool { return p.engine == postgres || p.engine == embeddedAsPostgres }

func newPlace(t *testing.T, m *rig.Millrace, engine, name string) place {
	attach := func(url string) { m.Exec(fmt.Sprintf("EXEC sp_cdc_add_datastore '%s', '%s'", name, url)) }
	switch engine {
	case postgres:
		db := rig.SharedPostgres(t).NewDatabase(t)
		attach(db.SuperURL())
		return place{engine, name, db.Super.Query, db.Super.Try, "public"}
	case embedded, embeddedAsPostgres:
		c := m.Connect(map[string]rig.Protocol{embedded: rig.MySQLProtocol, embeddedAsPostgres: rig.PostgresProtocol}[engine])
		c.Exec("CREATE DATABASE " + name + "; USE " + name)
		return place{engine, name, c.Query, func(sql string) error { _, err := c.Try(sql); return err }, "dbo"}
	}
	db := rig.SharedMySQL(t, rig.Flavor(engine)).NewDatabase(t)
	db.Exec("SET sql_mode = 'ALLOW_INVALID_DATES'")
	attach(db.RootURL())
	return place{engine, name, db.Query, db.Try, db.Name}
}

const isMySQL8 = "SELECT VERSION() LIKE '8.%'"

// samples returns the values that must arrive everywhere, and those that may be refused.
func (p place) samples() (held, odd generator) {
	switch p.engine {
	case postgres:
		return newGenerator(postgresPortable, onlyPostgres), newGenerator(postgresPeculiar)
	case embeddedAsPostgres:
		return newGenerator(postgresPortable), newGenerator([]sample{{"jsonb", "'2.50'"}, {"date", "'0001-01-01'"}})
	case embedded:
		return newGenerator(portable), newGenerator([]sample{{"tinytext", "CONCAT('a', CHAR(0))"}, {"boolean", "2"}, {"json", `'"a\\u0000"'`}})
	case string(rig.MariaDB):
		return newGenerator(portable, onServers, onlyMariaDB, wideLabels), newGenerator(peculiar)
	}
	if p.query(isMySQL8)[0] == "1" {
		return newGenerator(portable, onServers, onlyMySQL), newGenerator(peculiar)
	}
	return newGenerator(portable, onServers, onlyMySQL, vectors, wideLabels), newGenerator(peculiar)
}

// A keyless row is found by all its values, so changing one proves that the copy and the stream gave the same.
// An odd value is let become NULL on an unlike target, and anything else that differs there is a silent change.
func TestEveryTypeBetweenEveryPair(t *testing.T) {
	t.Parallel()
	engines := []string{postgres, embedded}
	for _, flavor := range rig.Flavors {
		engines = append(engines, string(flavor))
	}
	for _, engine := range append([]string{embeddedAsPostgres}, engines...) {
		t.Run(engine, func(t *testing.T) {
			t.Parallel()
			m, n := rig.StartMillrace(t), rig.Size(10, 100)
			source := newPlace(t, m, engine, "src")
			held, odd := source.samples()
			tables := []struct {
				generator
				name, id string
			}{{held, "keyed", "int PRIMARY KEY"}, {held, "keyless", "int"}, {odd, "odd", "int PRIMARY KEY"}}
			for _, table := range tables {
				source.query(table.create(table.name, table.id))
				source.query(table.insert(table.name, 0, n))
			}
			var targets []place
			for _, engine := range engines {
				to := newPlace(t, m, engine, "to_"+engine)
				m.Exec(fmt.Sprintf(`EXEC sp_cdc_add_subscription '%s', 'src', '%[1]s'; EXEC sp_cdc_map_table '%[1]s', 'keyed', '%[2]s.keyed';
					EXEC sp_cdc_map_table '%[1]s', 'keyless', '%[2]s.keyless'; EXEC sp_cdc_map_table '%[1]s', 'odd', '%[2]s.odd', @on_invalid = 'null';
					EXEC sp_cdc_start_mirror '%[1]s'; EXEC sp_cdc_wait '%[1]s'`, to.name, to.schema))
				targets = append(targets, to)
			}
			for _, table := range tables {
				source.query(table.insert(table.name, n, 2*n))
				source.query(table.insert(table.name, 2*n, 3*n))
				source.query(fmt.Sprintf("UPDATE %s SET id = id + 1000 WHERE id >= %d OR id %% 2 = 0", table.name, 2*n))
				source.query(fmt.Sprintf("DELETE FROM %s WHERE id %% 10 = 9", table.name))
			}
			for _, to := range targets {
				if _, err := m.Try("EXEC sp_cdc_wait '" + to.name + "'"); err != nil {
					t.Errorf("into %s: %v", to.engine, err)
					continue
				}
				for _, table := range tables {
					table.compare(t, table.name, source, to, table.name == "odd" && source.engine != to.engine)
				}
				m.ExpectVerified(to.name)
				for _, table := range tables {
					to.query(fmt.Sprintf("DELETE FROM %s WHERE id %% 10 = 0; UPDATE %[1]s SET id = -id WHERE id %% 10 = 1", table.name))
				}
				for _, row := range m.Query("EXEC sp_cdc_verify '" + to.name + "', @repair = 1") {
					if want := fmt.Sprintf("|%d|%d|0|%d", 6*n/10, 3*n/10, 9*n/10); !strings.HasSuffix(row, want) {
						t.Errorf("a repair of %s gave %s, and should end in %s", to.engine, row, want)
					}
				}
				m.ExpectVerified(to.name)
				m.Expect("SELECT COUNT(*) FROM sys.cdc_events WHERE message LIKE 'copied %' AND subscription = '"+to.name+"'", "3")
			}
		})
	}
}

func (g generator) compare(t *testing.T, table string, source, target place, mayBeNull bool) {
	t.Helper()
	for i, s := range g.samples {
		f := familyOf(s.typ, source)
		want, got := source.read(table, i, f), target.read(table, i, f)
		if len(got) != len(want) {
			t.Fatalf("%s in %s has %d rows, want %d", table, target.engine, len(got), len(want))
		}
		for at := range want {
			if got[at] != want[at] && (!mayBeNull || !strings.HasSuffix(got[at], " is NULL")) {
				t.Errorf("%s in %s, c%d %s: got %.200q, want %.200q", table, target.engine, i, s.typ, got[at], want[at])
				break
			}
		}
	}
}

// family groups the types whose values have one spelling here, however an engine prints them.
type family string

var families = map[family]*regexp.Regexp{
	"number": regexp.MustCompile(`^(\w*int|integer|boolean|oid|year|decimal|numeric)\b[^[]*$`), "single": regexp.MustCompile(`^(float|real)`),
	"double": regexp.MustCompile(`^double`), "time": regexp.MustCompile(`^(date|datetime|timestamp|timestamptz|time)\b`),
	"bytes": regexp.MustCompile(`binary|blob|bytea|^vector`), "json": regexp.MustCompile(`^jsonb`), "padded": regexp.MustCompile(`^char\(`),
}

var shapeType = regexp.MustCompile(`^(geom|multi|point|polygon|linestring)`)

func familyOf(typ string, source place) family {
	switch {
	case source.speaksPostgres():
	case strings.HasPrefix(typ, "bit"):
		return "bits"
	case shapeType.MatchString(typ):
		return "bytes"
	case typ == "json" && source.engine != string(rig.MariaDB):
		return "json"
	}
	for f, pattern := range families {
		if pattern.MatchString(typ) {
			return f
		}
	}
	return "text"
}

// read returns a column's values in their family's spelling.
func (p place) read(table string, column int, f family) (values []string) {
	name := fmt.Sprint("c", column)
	shown := name
	if (f == "single" || f == "double") && !p.speaksPostgres() && p.engine != embedded { // a server prints a float to six digits
		shown = "CAST(" + name + " AS DOUBLE)"
	}
	for _, row := range p.query(fmt.Sprintf("SELECT id, CASE WHEN %s IS NULL THEN 0 ELSE 1 END, %s FROM %s ORDER BY id", name, shown, table)) {
		if cells := strings.SplitN(row, "|", 3); cells[1] == "0" {
			values = append(values, cells[0]+" is NULL")
		} else {
			values = append(values, cells[0]+" = "+p.respell(cells[2], f))
		}
	}
	return values
}

func (p place) respell(text string, f family) string {
	switch {
	case f == "bits" && !p.speaksPostgres():
		return new(big.Int).SetBytes([]byte(text)).String()
	case f == "number":
		return exactly(strings.NewReplacer("t", "1", "f", "0").Replace(text))
	case f == "single" || f == "double":
		if x, err := strconv.ParseFloat(text, map[family]int{"single": 32, "double": 64}[f]); err == nil {
			return fmt.Sprint(x + 0) // MariaDB and the SQL engine have one zero
		}
	case f == "time":
		if text = strings.TrimSuffix(text, "+00"); strings.Contains(text, ".") {
			return strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
	case f == "bytes" && p.speaksPostgres():
		return strings.TrimPrefix(text, `\x`)
	case f == "bytes":
		return hex.EncodeToString([]byte(text))
	case f == "padded":
		return strings.TrimRight(text, " ")
	case f == "json":
		var document any
		decoder := json.NewDecoder(strings.NewReader(text))
		if decoder.UseNumber(); decoder.Decode(&document) == nil {
			return fmt.Sprintf("%#v", exactNumbers(document))
		}
	}
	return text
}

func exactly(number string) string {
	if n, ok := new(big.Rat).SetString(strings.TrimLeft(number, "0")); ok {
		return n.RatString()
	} else if strings.Trim(number, "0.") == "" && number != "" {
		return "0"
	}
	return number
}

func exactNumbers(node any) any {
	switch node := node.(type) {
	case json.Number:
		return [1]string{exactly(string(node))}
	case []any:
		for i := range node {
			node[i] = exactNumbers(node[i])
		}
	case map[string]any:
		for key := range node {
			node[key] = exactNumbers(node[key])
		}
	}
	return node
}

// Every word that the server knows is tried as a type.
func TestEveryTypeOfTheServerHasSamples(t *testing.T) {
	onEach(t, func(p *pair) {
		source := place{engine: string(p.src.Server.Flavor), query: p.src.Query}
		held, _ := source.samples()
		words := p.src.Query("SELECT WORD FROM information_schema.KEYWORDS UNION SELECT PLUGIN_NAME FROM information_schema.PLUGINS WHERE PLUGIN_TYPE = 'DATA TYPE'")
		words = append(words, strings.Fields("geometry point linestring polygon multipoint multilinestring multipolygon geometrycollection")...) // MariaDB lists these nowhere
		var columns []string
		for _, word := range slices.DeleteFunc(words, func(word string) bool { return word == "SERIAL" }) { // a bigint with a key
			for _, typ := range []string{word, word + "(1)", word + "('a')"} {
				if p.src.Try("PREPARE s FROM "+rig.Literal("CREATE TABLE x (c "+typ+")")) == nil {
					columns = append(columns, fmt.Sprintf("c%d %s", len(columns), typ))
					break
				}
			}
		}
		p.src.Exec("CREATE TABLE offered ("+strings.Join(columns, ", ")+")", held.create("sampled", "int"))
		const ofTable = "SELECT DATA_TYPE FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = '%s' GROUP BY 1 ORDER BY 1"
		p.src.Expect(fmt.Sprintf(ofTable, "sampled"), p.src.Query(fmt.Sprintf(ofTable, "offered"))...)

		p.src.Exec(held.insert("sampled", 0, 1))
		p.mirror("sampled")
		p.same("SELECT COLUMN_TYPE, COLLATION_NAME FROM information_schema.COLUMNS WHERE TABLE_SCHEMA = DATABASE() AND TABLE_NAME = 'sampled' ORDER BY ORDINAL_POSITION")
		p.Exec(p.enable("sampled"))
		p.src.Exec("DELETE FROM sampled", held.insert("sampled", 0, 10))
		p.Exec("EXEC sp_cdc_scan")
		held.compare(p.t, "sampled", source, place{engine: embedded, query: func(sql string) []string {
			return p.Query(strings.Replace(sql, "FROM sampled", "FROM cdc.sampled_CT WHERE __$operation = 2", 1))
		}}, false)
	})
}

func TestDeclaredTypesGoToPostgres(t *testing.T) {
	t.Parallel()
	m := rig.StartMillrace(t)
	source, target, held := newPlace(t, m, embeddedAsPostgres, "src"), newPlace(t, m, postgres, "dst"), newGenerator(postgresPortable)
	source.query(held.create("t", "int PRIMARY KEY"))
	target.query(held.create("own", "int PRIMARY KEY"))
	m.Exec("EXEC sp_cdc_add_subscription 'S', 'src', 'dst'; EXEC sp_cdc_map_table 'S', 't'")
	const types = "SELECT format_type(atttypid, NULL) FROM pg_attribute WHERE attrelid = '%s'::regclass AND attnum > 0 ORDER BY attnum"
	if got, want := target.query(fmt.Sprintf(types, "t")), target.query(fmt.Sprintf(types, "own")); !slices.Equal(got, want) {
		t.Fatalf("got the types %q, want %q", got, want)
	}
}

func TestValuesThatPostgresCannotHold(t *testing.T) {
	onEach(t, func(p *pair) {
		pg := rig.SharedPostgres(p.t).NewDatabase(p.t)
		p.attach("pg", pg.SuperURL())
		p.src.Exec("SET sql_mode = ''", "CREATE TABLE t (id int PRIMARY KEY, d date, s text)")
		p.subscribe("src", "pg", "t")
		p.src.Exec("INSERT INTO t VALUES (1, '0000-00-00', 'a'), (2, '2024-00-15', CONCAT('a', CHAR(0)))")
		p.Refuses("EXEC sp_cdc_wait 'pg'", 50017, "id = 1", "column d", "@on_invalid")
		p.Exec("EXEC sp_cdc_change_mapping 'pg', 't', @on_invalid = 'null'; EXEC sp_cdc_start_mirror 'pg'; EXEC sp_cdc_wait 'pg'")
		pg.Super.Expect(allOfT, "1|NULL|a", "2|NULL|NULL")

		pg.Exec("CREATE TABLE words (w text PRIMARY KEY); INSERT INTO words VALUES ('a'), ('A'), ('a ')")
		p.subscribe("pg", "dst", "words")
		p.dst.Expect("SELECT COUNT(*) FROM words", "3")
		pg.Exec("INSERT INTO words VALUES (repeat('x', 768) || ' ')")
		p.Refuses("EXEC sp_cdc_wait 'dst'", 50017, "words", "'w'")
	})
}
