//go:build slow

package kafka_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"millrace/tests/rig"
)

// twins are Millrace and Debezium, reading the same source under the same name. Debezium's topics are renamed on their way out.
type twins struct {
	*feed
	source   *rig.Session
	debezium *rig.Connect
	// prefix begins our topics' names.
	prefix string
	marks  int
}

const theirs = "debezium."

// startTwins returns once both have copied every table of a schema.
func startTwins(t *testing.T, source *rig.Session, url, schema string, plugin rig.Plugin, settings rig.Properties) *twins {
	source.Exec(`CREATE TABLE zz_marks (id int PRIMARY KEY)`, `INSERT INTO zz_marks VALUES (0)`)
	broker := rig.StartKafka(t)
	maps.Copy(settings, rig.Properties{
		"transforms": "route", "transforms.route.type": "org.apache.kafka.connect.transforms.RegexRouter",
		"transforms.route.regex": ".*", "transforms.route.replacement": theirs + "$0",
	})
	w := &twins{feed: newFeed(t, url, broker.Addr(), ""), source: source, debezium: broker.NewConnect(t, plugin, settings), prefix: "FEED." + schema + "."}
	w.topics.Create(1, theirs+w.prefix+"zz_marks")
	w.Exec(`EXEC sp_cdc_map_table 'FEED', '` + schema + `.*';` + start)
	w.debezium.Start()
	w.awaitMarks()
	w.settle()
	return w
}

func (w *twins) awaitMarks() {
	w.Exec(wait)
	w.debezium.Await(func() error {
		if got := len(w.topics.Read(theirs + w.prefix + "zz_marks")); got <= w.marks {
			return fmt.Errorf("Debezium has sent %d marks of %d", got, w.marks+1)
		}
		return nil
	})
}

// settle waits for both to send all that is committed. Debezium's mark can overtake other topics' records, but not by a second mark.
func (w *twins) settle() {
	for range 2 {
		w.marks++
		w.source.Exec(fmt.Sprintf(`INSERT INTO zz_marks VALUES (%d)`, w.marks))
		w.awaitMarks()
	}
}

// leaves returns each scalar of a JSON text, and each empty array or object, by its path.
// A field of a schema is found by its name, and has its place as a leaf.
func leaves(t *testing.T, text []byte) map[string]string {
	all := map[string]string{}
	var walk func(path string, text json.RawMessage)
	walk = func(path string, text json.RawMessage) {
		var object map[string]json.RawMessage
		var array []json.RawMessage
		if json.Unmarshal(text, &object) != nil && json.Unmarshal(text, &array) != nil || len(object)+len(array) == 0 {
			all[path] = scalar(t, text)
		}
		for name, v := range object {
			walk(path+"/"+name, v)
		}
		for place, v := range array {
			step := struct{ Field string }{fmt.Sprint(place)}
			if strings.HasSuffix(path, "/fields") {
				must(t, json.Unmarshal(v, &step))
				all[path+"/"+step.Field+"/place"] = fmt.Sprint(place)
			}
			walk(path+"/"+step.Field, v)
		}
	}
	if text != nil {
		walk("", text)
	}
	return all
}

// scalar gives a float one spelling, and leaves the rest as they were written.
func scalar(t *testing.T, text json.RawMessage) string {
	if !bytes.ContainsAny(text[:1], "-0123456789") || !bytes.ContainsAny(text, ".eE") {
		return string(text)
	}
	var f float64
	must(t, json.Unmarshal(text, &f))
	return fmt.Sprintf("%e, or %[1]x", f)
}

// The paths of the differences in docs/kafka-records.md.
var (
	// onlyOurs must be in our records, and onlyTheirs must not.
	onlyOurs   = regexp.MustCompile(`/millrace_(lsn|ordinal)`)
	onlyTheirs = regexp.MustCompile(`^/schema/fields/(before|after)/fields/[^/]+/default$`)
	// unlike must be in both.
	unlike         = regexp.MustCompile(`^/payload/(ts_.s|source/(version|sequence|lsn|server_id|gtid|file|pos|row|thread))$`)
	unlikeWhenRead = regexp.MustCompile(`^/payload/source/(ts_.s|txId)$`)
	snapshotEdges  = regexp.MustCompile(`^"(first|last).*`)
)

// expectAlike compares a table's records, which have these ops; a tombstone is a hyphen. Paths that match also are left out.
func (w *twins) expectAlike(table, ops string, also *regexp.Regexp) {
	t := w.t
	t.Helper()
	ours := w.topics.Read(w.prefix + table)
	// Debezium follows a delete with a tombstone even if there is no key.
	others := slices.DeleteFunc(w.topics.Read(theirs+w.prefix+table), func(r *kgo.Record) bool { return r.Key == nil && r.Value == nil })
	for side, records := range map[string][]*kgo.Record{"Millrace": ours, "Debezium": others} {
		got := ""
		for _, r := range records {
			if got += strings.Trim(leaves(t, r.Value)["/payload/op"], `"`); r.Value == nil {
				got += "-"
			}
		}
		if !regexp.MustCompile("^"+ops+"$").MatchString(got) || len(ours) != len(others) {
			t.Errorf("%s: %s sent %s, and not %s", table, side, got, ops)
			return
		}
	}
	reported := map[string]bool{}
	for i := range ours {
		if !bytes.Equal(ours[i].Key, others[i].Key) {
			t.Errorf("%s, record %d: our key is\n%s\nand Debezium's\n%s", table, i, ours[i].Key, others[i].Key)
		}
		got, want := leaves(t, ours[i].Value), leaves(t, others[i].Value)
		both := maps.Clone(got)
		maps.Copy(both, want)
		for _, path := range slices.Sorted(maps.Keys(both)) {
			alike := got[path] == want[path]
			switch {
			case also.MatchString(path):
				alike = true
			case onlyOurs.MatchString(path):
				alike = want[path] == ""
			case onlyTheirs.MatchString(path):
				alike = got[path] == ""
			case unlike.MatchString(path), unlikeWhenRead.MatchString(path) && got["/payload/op"] == `"r"`:
				alike = got[path] != "" && want[path] != ""
			case path == "/payload/source/snapshot":
				alike = got[path] == snapshotEdges.ReplaceAllString(want[path], `"true"`)
			}
			if !alike && !reported[path] {
				reported[path] = true
				t.Errorf("%s, record %d, %s: we have %.200s and Debezium %.200s", table, i, path, got[path], want[path])
			}
		}
	}
}

func TestRecordsMatchDebeziumsFromPostgres(t *testing.T) {
	db := rig.StartPostgres(t).NewDatabase(t)
	db.Super.Exec(`CREATE EXTENSION citext; CREATE EXTENSION hstore; CREATE EXTENSION ltree; CREATE EXTENSION isn`)
	nullable, differing := slices.Concat(postgresTypes, postgresFigures), samples{}
	for _, d := range postgresDifferences {
		differing = append(differing, d.sample)
	}
	db.Exec(userTypes, nullable.create("nullable", ""), nullable.insert("nullable", 0, "NULL"), `ALTER TABLE nullable REPLICA IDENTITY FULL`,
		postgresTypes.create("required", " NOT NULL"), postgresTypes.insert("required", 0, ""), differing.create("differing", ""),
		postgresKeys.create("keyed", ""), `ALTER TABLE keyed DROP CONSTRAINT keyed_pkey, ADD PRIMARY KEY (`+postgresKeys.each(sample.column)+`, id)`,
		`CREATE TABLE orders (id int PRIMARY KEY, "o d-é" text, n int NOT NULL); INSERT INTO orders VALUES (1, 'a', 1), (2, NULL, 2)`,
		`CREATE TABLE whole (LIKE orders INCLUDING ALL); ALTER TABLE whole REPLICA IDENTITY FULL; INSERT INTO whole TABLE orders`,
		`CREATE TABLE keyless (LIKE orders); ALTER TABLE keyless REPLICA IDENTITY FULL; INSERT INTO keyless TABLE orders`)
	for table, identity := range map[string]string{"toasted": "DEFAULT", "toasted_whole": "FULL"} {
		db.Exec(postgresToasted.create(table, ""), fmt.Sprintf(`ALTER TABLE %s REPLICA IDENTITY %s, SET (toast_tuple_target = 128), ADD pad text DEFAULT repeat('p', 3000), %s;
			ALTER TABLE %[1]s ALTER pad SET STORAGE PLAIN`, table, identity, postgresToasted.each(func(s sample) string { return "ALTER " + s.column() + " SET STORAGE EXTERNAL" })))
	}
	w := startTwins(t, db.Session, db.SourceURL(), "public", rig.DebeziumPostgres, db.DebeziumSource("FEED"))

	db.Exec(nullable.insert("nullable", 100, "NULL"), `UPDATE nullable SET a_integer = 1 WHERE id < 100`, `DELETE FROM nullable WHERE id = 100`,
		postgresTypes.insert("required", 100, ""), `UPDATE required SET a_integer = 1 WHERE id = 0`, `DELETE FROM required WHERE id = 100`,
		postgresKeys.insert("keyed", 0, ""), `DELETE FROM keyed WHERE id = 0`, differing.insert("differing", 0, "NULL"))
	for _, table := range []string{"orders", "whole", "keyless"} {
		db.Exec(fmt.Sprintf(`INSERT INTO %s VALUES (3, 'c', 3); UPDATE %[1]s SET "o d-é" = NULL WHERE id = 1`, table),
			`UPDATE `+table+` SET id = 4 WHERE id = 3`, `DELETE FROM `+table+` WHERE id = 2`, `TRUNCATE `+table)
	}
	for _, table := range []string{"toasted", "toasted_whole"} {
		db.Exec(postgresToasted.insert(table, 0, ""), `UPDATE `+table+` SET id = id WHERE id = 0`, `UPDATE `+table+` SET id = 9 WHERE id = 0`)
	}
	w.settle()

	labelsAndDefault := regexp.MustCompile(`/a_(mood|feeling)/parameters/allowed$|^/payload/before/pad$`)
	for table, ops := range map[string]string{
		"orders": "rrcud-cd-t", "whole": "rrcud-cd-t", "keyless": "rrcuudt", "toasted": "ccud-c", "toasted_whole": "ccud-c",
		"nullable": "r+c+u+d-", "required": "r+c+ud-", "keyed": "c+d-",
	} {
		w.expectAlike(table, ops, labelsAndDefault)
	}
	if markers := bytes.Count(w.topics.Read(w.prefix + "toasted")[2].Value, []byte("__debezium_unavailable_value")); markers != 7 {
		t.Errorf("an update of a toasted row has %d markers in words", markers)
	}
	var ours, others struct {
		Payload struct{ After map[string]json.RawMessage }
	}
	must(t, json.Unmarshal(w.topics.Read(w.prefix + "differing")[0].Value, &ours))
	must(t, json.Unmarshal(w.topics.Read(theirs + w.prefix + "differing")[0].Value, &others))
	for _, d := range postgresDifferences {
		name := strings.ToLower(d.column())
		if got, other := string(ours.Payload.After[name]), string(others.Payload.After[name]); got != d.ours || other != d.theirs {
			t.Errorf("%s: we have %s and Debezium %s, and not %s and %s", d.typ, got, other, d.ours, d.theirs)
		}
	}
}

func TestRecordsMatchDebeziumsFromMySQL(t *testing.T) {
	db := rig.StartMySQL(t, rig.MySQL).NewDatabase(t)
	db.Exec(mysqlTypes.create("nullable", " NULL"), mysqlTypes.insert("nullable", 0, "NULL"), mysqlTypes.create("required", " NOT NULL"))
	settings := db.DebeziumSource("FEED")
	settings["bigint.unsigned.handling.mode"] = "precise"
	w := startTwins(t, db.Session, db.SourceURL(), db.Name, rig.DebeziumMySQL, settings)
	for _, table := range []string{"nullable", "required"} {
		db.Exec(mysqlTypes.insert(table, 100, ""), `UPDATE `+table+` SET a_int = 1 WHERE id = 100`,
			`UPDATE `+table+` SET id = 200 WHERE id = 100`, `DELETE FROM `+table+` WHERE id = 101`, `TRUNCATE `+table)
	}
	w.settle()
	commitTime := regexp.MustCompile(`^/payload/source/ts_.s$`)
	w.expectAlike("nullable", "r+c+ud-cd-t", commitTime)
	w.expectAlike("required", "c+ud-cd-t", commitTime)
}
