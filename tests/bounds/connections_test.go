//go:build slow

package bounds_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"

	"millrace/tests/rig"
)

func TestManyConnections(t *testing.T) {
	for _, protocol := range []rig.Protocol{rig.PostgresProtocol, rig.MySQLProtocol} {
		t.Run(string(protocol), func(t *testing.T) {
			atEachSize(t, 1000, func(t *testing.T, connections int) { connectMany(t, protocol, connections) })
		})
	}
}

func connectMany(t *testing.T, protocol rig.Protocol, connections int) {
	const rounds = 10
	s := startServer(t)
	s.step("first query", func() { s.Connect(protocol).Exec(`CREATE DATABASE shop; USE shop; CREATE TABLE t (id int PRIMARY KEY, client int)`) })
	clients := make([]*rig.Client, connections)
	s.step("log in", func() {
		for i := range clients {
			clients[i] = s.Connect(protocol)
			clients[i].Exec(fmt.Sprintf(`USE shop; DECLARE @me int; SET @me = %d`, i))
		}
	})
	s.step("write and read at once", func() {
		var all sync.WaitGroup
		for i, c := range clients {
			all.Go(func() {
				for id := i * rounds; id < (i+1)*rounds; id++ {
					got, err := c.Try(fmt.Sprintf(`INSERT INTO t VALUES (%d, @me); SELECT client FROM t WHERE id = %[1]d`, id))
					if err != nil || !slices.Equal(got.Rows, []string{fmt.Sprint(i)}) {
						t.Errorf("client %d read %q, with the error %v", i, got.Rows, err)
						return
					}
				}
			})
		}
		all.Wait()
	})
	clients[0].Expect(`SELECT count(*), count(DISTINCT client) FROM t`, fmt.Sprintf("%d|%d", connections*rounds, connections))
}
