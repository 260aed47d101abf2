package rig_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"millrace/tests/rig"
)

func TestProxyLosesTheReplyButNotTheCommit(t *testing.T) {
	t.Parallel()
	db := rig.SharedPostgres(t).NewDatabase(t)
	proxy := db.Server.NewProxy(t)
	conn, err := pgx.Connect(t.Context(), proxy.Route(db.OwnerURL()))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())

	hold := proxy.HoldReply("COMMIT")
	outcome := make(chan error, 1)
	go func() {
		_, err := conn.Exec(t.Context(), `BEGIN; CREATE TABLE t AS SELECT 1 AS v; COMMIT`)
		outcome <- err
	}()
	hold.Await()
	proxy.Cut()
	if <-outcome == nil {
		t.Error("the client heard that it had committed")
	}
	db.Expect(`SELECT v FROM t`, "1")
}
