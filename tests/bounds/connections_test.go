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
	s.step("first query", func() {
		s.Connect(protocol).Exec(`CREATE DATABASE shop; USE shop; CREATE TABLE t (id int PRIMARY KEY, twice int)`)
	})
	clients := make([]*rig.Client, connections)
	s.step("log in and write", func() {
		for i := range clients {
			clients[i] = s.Connect(protocol)
			clients[i].Exec(fmt.Sprintf(`USE shop; DECLARE @me int; SET @me = %d; INSERT INTO t VALUES (@me, @me * 2)`, i))
		}
	})
	s.step("read at once", func() {
		var all sync.WaitGroup
		for i, c := range clients {
			all.Go(func() {
				for round := range rounds {
					got, err := c.Try(fmt.Sprintf(`SELECT twice + %d FROM t WHERE id = @me`, round))
					if err != nil || !slices.Equal(got.Rows, []string{fmt.Sprint(2*i + round)}) {
						t.Errorf("client %d read %q, with the error %v", i, got.Rows, err)
						return
					}
				}
			})
		}
		all.Wait()
	})
	clients[0].Expect(`SELECT count(*) FROM t`, fmt.Sprint(connections))
}
