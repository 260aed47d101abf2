package bench_test

import (
	"fmt"
	"strconv"
	"testing"

	"millrace/tests/rig"
)

// follower keeps a PostgreSQL server of its own equal to the source, or else topics, while it is started.
type follower struct {
	name        string
	target      *rig.Database
	start, stop func()
	// arrive returns once the target shows the last mark. tidy leaves it no work from earlier rounds.
	arrive, tidy func()
	// millrace is nil for a subscription.
	millrace *rig.Millrace
}

// stage is a PostgreSQL source and its followers, which all read the very same log.
type stage struct {
	b         *testing.B
	source    *rig.Database
	schema    string
	followers []*follower
	marks     int
	// digest is the source's as of the mark digested.
	digest   string
	digested int
}

// newStage makes a source with tables and their first rows. Every target gets the same schema, indexes and foreign keys included.
func newStage(b *testing.B, schema, fill string) *stage {
	s := &stage{b: b, source: startPostgres(b), schema: schema + `; CREATE TABLE marks (n int PRIMARY KEY)`}
	s.source.Exec(s.schema, fill, `INSERT INTO marks VALUES (0)`, `VACUUM ANALYZE`)
	s.source.Super.Exec(`CREATE PUBLICATION peer FOR ALL TABLES`)
	return s
}

func (s *stage) newFollower(name string) *follower {
	f := &follower{name: name, target: startPostgres(s.b)}
	f.target.Exec(s.schema)
	f.arrive = func() { awaitValue(s.b, f.target.Super, `SELECT n FROM marks`, strconv.Itoa(s.marks)) }
	f.tidy = func() { f.target.Super.Exec(`VACUUM ANALYZE`, `CHECKPOINT`) }
	s.followers = append(s.followers, f)
	return f
}

// addPeers adds two subscriptions. One waits for each commit to reach the target's disk, as Millrace does.
// The other has PostgreSQL's default, which shows rows sooner and fetches them again if a crash loses them.
func (s *stage) addPeers() {
	for _, peer := range []struct{ name, commit string }{{"Subscription", "on"}, {"Subscription, asynchronous commit", "off"}} {
		if peer.commit == "off" && !*async {
			continue
		}
		f, slot := s.newFollower(peer.name), "peer_"+peer.commit
		f.target.Super.Exec(fmt.Sprintf(`CREATE SUBSCRIPTION %s CONNECTION %s PUBLICATION peer WITH (binary = true, synchronous_commit = %s)`,
			slot, rig.Literal(s.source.SuperURL()), peer.commit))
		f.target.Super.Await(`SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel`, "t")
		f.start = func() { f.target.Super.Exec(`ALTER SUBSCRIPTION ` + slot + ` ENABLE`) }
		f.stop = func() {
			f.target.Super.Exec(`ALTER SUBSCRIPTION ` + slot + ` DISABLE`)
			s.source.Super.Await(`SELECT active FROM pg_replication_slots WHERE slot_name = '`+slot+`'`, "f")
		}
		f.stop()
	}
}

func (s *stage) addMillrace() *follower {
	f, m := s.newFollower("Millrace"), startMillrace(s.b)
	f.millrace, f.start, f.stop = m, m.Start, m.Stop
	m.Exec(fmt.Sprintf(`EXEC sp_cdc_add_datastore 'shop', %s; EXEC sp_cdc_add_datastore 'reports', %s;
		EXEC sp_cdc_add_subscription 'S', 'shop', 'reports'; EXEC sp_cdc_map_table 'S', 'public.*';
		EXEC sp_cdc_start_mirror 'S'; EXEC sp_cdc_wait 'S', 600`, rig.Literal(s.source.SourceURL()), rig.Literal(f.target.TargetURL())))
	f.stop()
	return f
}

// mark commits the row by which a target shows that it has all that came before.
func (s *stage) mark() {
	s.marks++
	s.source.Exec(fmt.Sprintf(`UPDATE marks SET n = %d`, s.marks))
}

// settle runs reset on the source, and leaves nothing of earlier rounds for the next to pay for:
// no log that a slot would read again, no dead rows, and no dirty pages.
func (s *stage) settle(reset ...string) {
	s.source.Exec(reset...)
	s.source.Super.Exec(`VACUUM`)
	position := s.source.Value(`SELECT pg_current_wal_insert_lsn()`)
	for _, f := range s.followers {
		f.start()
	}
	rig.Await(s.b, func() error {
		s.source.Super.Exec(`CHECKPOINT`) // a slot can restart only at one
		s.mark()
		if slots := s.source.Query(`SELECT slot_name FROM pg_replication_slots WHERE restart_lsn < '` + position + `'`); len(slots) > 0 {
			return fmt.Errorf("the slots %s stay behind", slots)
		}
		return nil
	})
	for _, f := range s.followers {
		f.arrive()
		f.stop()
		f.tidy()
	}
}

// write commits the given number of transactions. body is PL/pgSQL, in which i counts them from 0.
func (s *stage) write(transactions int, body string) {
	s.source.Exec(`SET synchronous_commit = off`,
		fmt.Sprintf(`DO $$ BEGIN FOR i IN 0..%d LOOP %s; COMMIT; END LOOP; END $$`, transactions-1, body),
		`RESET synchronous_commit`)
	s.mark()
	s.source.Super.Exec(`CHECKPOINT`)
}

// catchUp starts a follower, and times it until its target shows the last mark.
func (s *stage) catchUp(f *follower) sample {
	result := measure(s.b, postgresProcess(s.b, s.source), postgresProcess(s.b, f.target), func() {
		f.start()
		f.arrive()
	})
	return s.conclude(f, result)
}

// conclude stops a follower, and checks its target's content.
func (s *stage) conclude(f *follower, result sample) sample {
	if f.millrace != nil {
		result = result.with(s.b, f.millrace)
	}
	f.stop()
	f.target.Super.Exec(`CHECKPOINT`) // so that its writes do not fall in another's turn
	if s.digested != s.marks {
		s.digest, s.digested = digest(s.source), s.marks
	}
	if got := digest(f.target); got != s.digest {
		rig.ExpectSame(s.source, f.target) // which shows the rows
		s.b.Fatalf("the target of %s has the digest %s, and the source %s", f.name, got, s.digest)
	}
	return result
}

// digest sums up every table's content. It prints no value, and so takes a fraction of rig.Diff's time.
func digest(db *rig.Database) (all string) {
	for _, table := range db.Tables() {
		all += db.Super.Value(`SELECT count(*), sum(hashint8extended(hash_record_extended(t, 0), 0)) FROM `+table+` t`) + " "
	}
	return all
}

func (s *stage) sides(run func(*follower) sample) (sides []side) {
	for _, f := range s.followers {
		sides = append(sides, side{f.name, func() sample { return run(f) }})
	}
	return sides
}
