//go:build slow

package kafka_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"millrace/tests/rig"
)

// A note is too long to stay in its row. The sink would store the marker for an unchanged one, so that table logs whole rows.
const sinkSchema = `
	CREATE TABLE accounts (id bigint PRIMARY KEY, owner text NOT NULL, balance numeric(30,4) NOT NULL, open boolean, rate float8, visits int[],
		token uuid, photo bytea, profile jsonb, born date, wakes time, seen timestamp, changed timestamptz);
	CREATE TABLE notes (shelf text, place int, revision int NOT NULL, body text, PRIMARY KEY (shelf, place));
	ALTER TABLE notes REPLICA IDENTITY FULL, ALTER body SET STORAGE EXTERNAL`

const (
	newAccount = `INSERT INTO accounts SELECT n, 'é "😀" ' || n, 9007199254740993.0001 * n, n % 2 = 0, n / 7.0, ARRAY[n, NULL], md5(n::text)::uuid,
		sha224(n::text::bytea), jsonb_build_object('n', 9007199254740993 + n), date '1960-01-01' + n, time '00:00' + n * interval '1.000001 s',
		timestamp '2024-01-01' + n * interval '1.000001 s', clock_timestamp() FROM `
	accountCount = 2000
)

// sinkLoad has one writer's transactions, on the accounts whose ids leave it as their remainder.
func sinkLoad(writer, writers, transactions int) string {
	return strings.NewReplacer("{writer}", fmt.Sprint(writer), "{writers}", fmt.Sprint(writers), "{last}", fmt.Sprint(transactions),
		"{any}", fmt.Sprintf("%d + %d * floor(random() * %d)::int", writer, writers, accountCount/writers)).Replace(`
		DO $$ DECLARE a int; b int; BEGIN PERFORM setseed({writer} / 10.0); FOR i IN 1..{last} LOOP
			a = {any}; b = {any};
			UPDATE accounts SET balance = balance - 0.0001 * i, rate = nullif(i % 3, 0), changed = clock_timestamp() WHERE id = a;
			CASE i % 4
			WHEN 0 THEN DELETE FROM accounts WHERE id = b;
			WHEN 1 THEN UPDATE accounts SET id = b WHERE id = a AND NOT EXISTS (SELECT FROM accounts WHERE id = b);
			WHEN 2 THEN ` + newAccount + `(SELECT b) one(n) ON CONFLICT DO NOTHING;
			ELSE INSERT INTO notes VALUES ('shelf {writer}', i % 25, 0, repeat(md5(i::text), 100)) ON CONFLICT (shelf, place) DO UPDATE SET revision = i;
			END CASE;
			COMMIT;
		END LOOP; END $$`)
}

func TestDebeziumsSinkEndsEqual(t *testing.T) {
	const tasks, writers, transactions = 3, 3, 1500
	broker, source, target := rig.StartKafka(t), rig.StartPostgres(t).NewDatabase(t), rig.StartPostgres(t).NewDatabase(t)
	source.Exec(sinkSchema, newAccount+fmt.Sprintf(`generate_series(0, %d) n`, accountCount-1))
	target.Exec(sinkSchema)
	f := newFeed(t, source.SourceURL(), broker.Addr(), "partitions=6")
	f.Exec(`EXEC sp_cdc_map_table 'FEED', 'public.*'`)
	sink := broker.NewConnect(t, rig.DebeziumSink, rig.Properties{
		"topics": "FEED.public.accounts,FEED.public.notes", "tasks.max": fmt.Sprint(tasks), "collection.name.format": "${source.table}",
		"connection.url": "jdbc:postgresql://" + target.Server.Addr() + "/" + target.Name, "connection.username": target.Owner, "connection.password": rig.Password,
		"insert.mode": "upsert", "primary.key.mode": "record_key", "delete.enabled": "true", "consumer.override.isolation.level": "read_committed",
	})
	sink.Start()
	sink.AwaitTasks(tasks)

	// The first round of writes meets the copy, and each later one a kill.
	for _, meanwhile := range []func(){func() { f.Exec(start + wait) }, f.Restart, f.Restart} {
		var load errgroup.Group
		for writer := range writers {
			session := source.Connect()
			load.Go(func() error { return session.Try(sinkLoad(writer, writers, transactions)) })
		}
		meanwhile()
		must(t, load.Wait())
	}
	f.Exec(wait)
	sink.Await(func() error {
		if lines := rig.Diff(source, target); len(lines) > 0 {
			return fmt.Errorf("the sink's tables differ:\n%s", strings.Join(lines, "\n"))
		}
		return nil
	})
	groups, err := f.topics.Admin.DescribeGroups(t.Context())
	must(t, err)
	busy := 0
	for _, group := range groups {
		for _, member := range group.Members {
			if assigned, ok := member.Assigned.AsConsumer(); ok && len(assigned.Topics) > 0 {
				busy++
			}
		}
	}
	if busy != tasks {
		t.Errorf("%d of the sink's %d tasks had partitions", busy, tasks)
	}
}
