package replicate

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"millrace/engine/change"
	"millrace/tests/rig"
)

// Each table has columns a and b, with few values, so that rows collide, swap and come back.
// Every write is made alike for each value of g, so that a few writes can make large sets.
var foldTables = map[string]string{
	"plain":       `a int, b int, v text, PRIMARY KEY (a, g)`,
	"composite":   `a int, b int, v text, PRIMARY KEY (b, a, g)`,
	"keyless":     `a int, b int, v text`,
	"deferred":    `a int, b int, v text, PRIMARY KEY (a, g) DEFERRABLE`,
	"two_uniques": `a int, b int, v text, PRIMARY KEY (a, g), UNIQUE (b, g)`,
	"numbered":    `a int, b int, v text, n int GENERATED ALWAYS AS IDENTITY, PRIMARY KEY (a, g)`,
	"nested":      `a int, b int, v text, list int[] DEFAULT '{1,NULL}', twice int GENERATED ALWAYS AS (a * 2) STORED, PRIMARY KEY (a, g)`,
	"equal":       `a numeric, b numeric, v text`,
}

var mariaDBFoldTables = map[string]string{
	"plain":       `a int, b int, v text, k int AS (a * 1000 + g) STORED, PRIMARY KEY (a, g)`,
	"single":      `a int, b int, v text, n int AUTO_INCREMENT PRIMARY KEY`,
	"composite":   `a int, b int, v text, PRIMARY KEY (b, a, g)`,
	"keyless":     `a int, b int, v text`,
	"two_uniques": `a int, b int, v text, PRIMARY KEY (a, g), UNIQUE (b, g)`,
	"no_primary":  `a int NOT NULL, b int, v text, UNIQUE (a, g)`,
	"texts":       `a varchar(9), b varchar(9), v text, PRIMARY KEY (a, g)`,
	"stamped":     `a int, b int, v text, at timestamp(6) DEFAULT now(6) ON UPDATE now(6), PRIMARY KEY (a, g)`,
}

// foldStage is a source and two targets of one engine.
type foldStage struct {
	source  *rig.Session
	changes func(write func()) []change.Change
	// inOrder and folded take the changes, and the sessions show what came of that.
	inOrder, folded *applier
	shown           [2]*rig.Session
	// lenient has a write that breaks a constraint undone alone, and duplicate is what the server says of a unique value.
	lenient, duplicate string
	// groups lists g from 1 to a number, one picks out a row, and content sums a table up.
	groups, one, content string
}

func postgresFoldStage(t *testing.T) foldStage {
	server := rig.SharedPostgres(t)
	source, inOrder, folded := server.NewDatabase(t), server.NewDatabase(t), server.NewDatabase(t)
	for name := range foldTables {
		for _, db := range []*rig.Database{source, inOrder, folded} {
			db.Exec(createFoldTable(name))
		}
	}
	return foldStage{
		source: source.Session, changes: func(write func()) []change.Change { return record(t, source, write) },
		inOrder: newApplier(t, inOrder), folded: newApplier(t, folded), shown: [2]*rig.Session{inOrder.Super, folded.Super},
		lenient: "DO $$ BEGIN %s; EXCEPTION WHEN integrity_constraint_violation THEN END $$", duplicate: "violates unique constraint",
		groups: "generate_series(1, %d) s(seq)", one: "ctid = (SELECT min(ctid) FROM %s)", content: "SELECT t::text COLLATE \"C\" FROM %s t ORDER BY 1",
	}
}

func createFoldTable(name string) string {
	return fmt.Sprintf("CREATE TABLE %s (g int DEFAULT 0, %s); ALTER TABLE %[1]s ALTER v SET STORAGE EXTERNAL", name, foldTables[name])
}

func mariaDBFoldStage(t *testing.T) foldStage {
	server := rig.SharedMySQL(t, rig.MariaDB)
	source, inOrder, folded := server.NewDatabase(t), server.NewDatabase(t), server.NewDatabase(t)
	for name, columns := range mariaDBFoldTables {
		for _, db := range []*rig.MySQLDatabase{source, inOrder, folded} {
			db.Exec(fmt.Sprintf("CREATE TABLE %s (g int NOT NULL, %s)", name, columns))
		}
	}
	return foldStage{
		source: source.Session, changes: func(write func()) []change.Change { return recordFrom(t, openMySQL(t, source.SourceURL()), write) },
		inOrder: applierOn(t, openMySQL(t, inOrder.TargetURL()), inOrder.Name), folded: applierOn(t, openMySQL(t, folded.TargetURL()), folded.Name),
		shown:   [2]*rig.Session{inOrder.Session, folded.Session},
		lenient: "BEGIN NOT ATOMIC DECLARE CONTINUE HANDLER FOR SQLSTATE '23000' BEGIN END; %s; END", duplicate: "Duplicate entry",
		groups: "seq_1_to_%d", one: "'%s' <> '' LIMIT 1", content: "SELECT * FROM %s ORDER BY g, BINARY a, BINARY b, BINARY v",
	}
}

func (s foldStage) randomWrite(rng *rand.Rand, table string, groups int) string {
	number := func() string {
		if rng.IntN(12) == 0 {
			return "NULL"
		}
		return fmt.Sprint(rng.IntN(7), []string{"", ".0"}[rng.IntN(2)])
	}
	text := []string{"NULL", "''", "'short'", fmt.Sprintf("repeat('%d', CASE WHEN g %% 50 = 1 THEN 3000 ELSE 3 END)", rng.IntN(3))}[rng.IntN(4)]
	where := []string{"a = " + number(), "b = " + number(), "a > " + number(), fmt.Sprintf(s.one, table)}[rng.IntN(4)]
	switch n := rng.IntN(100); {
	case n < 40:
		return fmt.Sprintf("INSERT INTO %s (g, a, b, v) SELECT g, %s, %s, %s FROM (SELECT seq AS g FROM "+s.groups+") s", table, number(), number(), text, groups)
	case n < 52:
		return fmt.Sprintf("DELETE FROM %s WHERE %s", table, where)
	case n < 53:
		return "TRUNCATE " + table
	case n < 57 && table == "numbered":
		return fmt.Sprintf("UPDATE %s SET n = DEFAULT WHERE %s", table, where)
	}
	set := []string{"a = " + number(), "b = " + number(), "v = " + text, "a = 6 - a", "a = b, b = a", "a = a"}[rng.IntN(6)]
	return fmt.Sprintf("UPDATE %s SET %s WHERE %s", table, set, where)
}

func TestFoldedApplyEqualsInOrderApply(t *testing.T) {
	for engine, e := range map[string]struct {
		stage  func(*testing.T) foldStage
		tables map[string]string
	}{"postgres": {postgresFoldStage, foldTables}, "mariadb": {mariaDBFoldStage, mariaDBFoldTables}} {
		for seed := range uint64(rig.Size(3, 40)) {
			t.Run(fmt.Sprint(engine, " seed ", seed), func(t *testing.T) {
				rng, s, names := rand.New(rand.NewPCG(seed, 0)), e.stage(t), slices.Sorted(maps.Keys(e.tables))
				writes, groups := 1300, 1+int(seed%3)*4
				if seed%3 == 2 { // sets that go by COPY, or in several parts. In order, each change without a key would cost a scan
					writes, groups = 100, 400
					names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains([]string{"keyless", "equal", "deferred"}, name) })
					rng.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
					names = names[:2]
				}
				changes := s.changes(func() {
					for range writes {
						write := s.randomWrite(rng, names[rng.IntN(len(names))], groups)
						if !strings.HasPrefix(write, "TRUNCATE") {
							write = fmt.Sprintf(s.lenient, write)
						}
						s.source.Exec(write)
					}
				})
				s.compare(t, rng, changes, names, groups)
			})
		}
	}
}

// compare applies the changes both ways, in batches of random sizes.
func (s foldStage) compare(t *testing.T, rng *rand.Rand, changes []change.Change, tables []string, groups int) {
	expect := func(want *rig.Session) {
		for _, table := range tables {
			query := fmt.Sprintf(s.content, table)
			s.shown[1].Expect(query, want.Query(query)...)
		}
	}
	saved, largest := 0, 0
	for len(changes) > 0 {
		batch := changes[:min(len(changes), 1+rng.IntN(min(300*groups, 5000)))]
		changes = changes[len(batch):]
		s.inOrder.commit(s.inOrder.Apply(t.Context(), s.inOrder.own(batch)))
		batch = s.folded.own(batch)
		var f fold
		for _, c := range batch {
			f.add(c)
		}
		saved += len(batch)
		for _, net := range f.take() {
			saved -= len(net.Deletes) + len(net.Updates) + len(net.Inserts)
			if s.folded.applyNet(net, batch, s.duplicate) {
				largest = max(largest, len(net.Deletes), len(net.Updates))
			}
		}
		expect(s.shown[0])
	}
	expect(s.source)
	if saved < 200 || largest < groups || s.folded.refused*4 > s.folded.tried {
		t.Errorf("folding saved %d changes, its largest set had %d, and it was refused for %d of %d tables' batches, so little was tested",
			saved, largest, s.folded.refused, s.folded.tried)
	}
}
