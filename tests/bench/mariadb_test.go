package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"millrace/tests/rig"
)

// startMariaDB starts a server that is set up as one in production would be.
func startMariaDB(b *testing.B, flags ...string) *rig.MySQLServer {
	return rig.StartMySQL(b, rig.MariaDB, append([]string{
		"--innodb-buffer-pool-size=1G", "--innodb-log-file-size=1G", "--innodb-flush-log-at-trx-commit=1",
	}, flags...)...)
}

func mariaDBProcess(b *testing.B, db *rig.MySQLDatabase) process {
	text, err := os.ReadFile(db.Value(`SELECT @@pid_file`))
	must(b, err)
	return process(number(b, string(text)))
}

// BenchmarkMariaDB times catching up with sysbench's oltp_write_only, from starting the follower until its target shows
// the last row. Neither target keeps a binary log, and both sync each commit.
func BenchmarkMariaDB(b *testing.B) {
	const tables, threads = 4, 4
	transactions := scaled(100_000)
	// How fast the source commits is not measured.
	source := startMariaDB(b, "--innodb-flush-log-at-trx-commit=2").NewDatabase(b)
	sysbench := func(args ...string) {
		run(b, exec.Command("sysbench", append([]string{
			"oltp_write_only", "--mysql-host=127.0.0.1", fmt.Sprint("--mysql-port=", source.Server.Port), "--mysql-user=root", "--mysql-db=" + source.Name,
			fmt.Sprint("--tables=", tables), fmt.Sprint("--table-size=", scaled(250_000)), fmt.Sprint("--threads=", threads),
		}, args...)...))
	}
	source.Exec(`CREATE TABLE marks (n int PRIMARY KEY); INSERT INTO marks VALUES (0)`)
	sysbench("prepare")
	marks := 0
	awaitMark := func(target *rig.MySQLDatabase) {
		awaitValue(b, target.Session, `SELECT n FROM `+source.Name+`.marks`, strconv.Itoa(marks))
	}

	// Millrace's tables are made as the replica's are, with their secondary indexes.
	target, names := startMariaDB(b, "--skip-log-bin").NewDatabase(b), source.Query(`SHOW TABLES`)
	target.Exec(fmt.Sprintf(`CREATE DATABASE %s; GRANT ALL ON %[1]s.* TO %s_target; USE %[1]s`, source.Name, target.Name))
	for i, name := range names {
		target.Exec(strings.TrimPrefix(source.Value(`SHOW CREATE TABLE `+name), name+"|"))
		names[i] = source.Name + "." + name
	}
	m := startMillrace(b)
	m.Exec(fmt.Sprintf(`EXEC sp_cdc_add_datastore 'shop', %s; EXEC sp_cdc_add_datastore 'reports', %s;
		EXEC sp_cdc_add_subscription 'S', 'shop', 'reports'; EXEC sp_cdc_map_table 'S', '%s.*';
		EXEC sp_cdc_start_mirror 'S'; EXEC sp_cdc_wait 'S', 600`, rig.Literal(source.SourceURL()), rig.Literal(target.TargetURL()), source.Name))
	m.Stop()

	catchUp := func(target *rig.MySQLDatabase, start func()) sample {
		return measure(b, mariaDBProcess(b, source), mariaDBProcess(b, target), func() {
			start()
			awaitMark(target)
		})
	}
	// settle lets a server end its purging, which would otherwise fall in another's turn.
	settle := func(db *rig.MySQLDatabase) { db.Exec(`SET GLOBAL innodb_max_purge_lag_wait = 0`) }
	check := func(target *rig.MySQLDatabase) {
		query := `CHECKSUM TABLE ` + strings.Join(names, ", ")
		target.Expect(query, source.Query(query)...)
		settle(target)
	}
	replica := func(name string, workers int) side {
		db := startMariaDB(b, "--skip-log-bin", "--slave-parallel-mode=optimistic", fmt.Sprint("--slave-parallel-threads=", workers)).NewDatabase(b)
		db.Exec(fmt.Sprintf(`CHANGE MASTER TO master_host = '127.0.0.1', master_port = %d, master_user = 'root', master_use_gtid = slave_pos; START SLAVE`,
			source.Server.Port))
		db.Expect(`SELECT MASTER_GTID_WAIT('`+source.Value(`SELECT @@gtid_binlog_pos`)+`', 600)`, "0")
		db.Exec(`STOP SLAVE`)
		settle(db)
		return side{name, func() sample {
			result := catchUp(db, func() { db.Exec(`START SLAVE`) })
			db.Exec(`STOP SLAVE`)
			check(db)
			return result
		}}
	}
	compare(b, count(transactions)+" sysbench transactions, MariaDB to MariaDB", func() {
		sysbench(fmt.Sprint("--events=", transactions), "--time=0", "run")
		marks++
		source.Exec(fmt.Sprintf(`UPDATE marks SET n = %d`, marks))
		settle(source)
	}, replica("Parallel replica", threads), replica("Replica with one thread", 0), side{"Millrace", func() sample {
		result := catchUp(target, m.Start).with(b, m)
		m.Stop()
		check(target)
		return result
	}})
}
