package rig_test

import (
	"database/sql"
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

func TestProxyLosesMariaDBsReplyButNotTheCommit(t *testing.T) {
	t.Parallel()
	db := rig.SharedMySQL(t, rig.MariaDB).NewDatabase(t)
	db.Exec(`CREATE TABLE t (v int)`)
	proxy := db.Server.NewProxy(t)
	pool, err := sql.Open("mysql", proxy.Route("root@tcp("+db.Server.Addr()+")/"+db.Name))
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()

	hold := proxy.HoldReply("COMMIT")
	tx, err := pool.Begin()
	if err == nil {
		_, err = tx.Exec(`INSERT INTO t VALUES (1)`)
	}
	if err != nil {
		t.Fatal(err)
	}
	outcome := make(chan error, 1)
	go func() { outcome <- tx.Commit() }()
	hold.Await()
	proxy.Cut()
	if <-outcome == nil {
		t.Error("the client heard that it had committed")
	}
	db.Expect(`SELECT v FROM t`, "1")
}
