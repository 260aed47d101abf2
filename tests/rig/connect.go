package rig

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
	"testing"
)

// A Plugin is one of Debezium's connectors.
type Plugin struct{ folder, class string }

// The plugins that scripts/install-test-kafka installs.
var (
	DebeziumPostgres = Plugin{"postgres", "io.debezium.connector.postgresql.PostgresConnector"}
	DebeziumMySQL    = Plugin{"mysql", "io.debezium.connector.mysql.MySqlConnector"}
	DebeziumSink     = Plugin{"jdbc", "io.debezium.connector.jdbc.JdbcSinkConnector"}
)

// Connect is a standalone Kafka Connect worker with one connector. It converts to and from JSON, with schemas.
type Connect struct {
	// Java has the JVM's flags, and Worker the worker's properties, for the next Start.
	Java   []string
	Worker Properties

	t         testing.TB
	dir, rest string
	process   *process
}

const connectorName = "connector"

// NewConnect prepares a worker, which ends with the test. Its log is shown if the test fails.
func (k *Kafka) NewConnect(t testing.TB, plugin Plugin, connector Properties) *Connect {
	t.Helper()
	dir, err := tempDir("connect-")
	must(t, err)
	c := &Connect{Java: frugalJava, t: t, dir: dir, rest: "http://" + loopback(FreePort())}
	c.Worker = Properties{
		"bootstrap.servers": k.Addr(), "listeners": c.rest, "offset.storage.file.filename": filepath.Join(dir, "offsets"),
		"plugin.path": filepath.Dir(kafkaJars(t, filepath.Join(plugin.folder, "debezium"))), "plugin.discovery": "service_load",
		"key.converter": "org.apache.kafka.connect.json.JsonConverter", "value.converter": "org.apache.kafka.connect.json.JsonConverter",
	}
	connector.with(Properties{"name": connectorName, "connector.class": plugin.class}).write(t, filepath.Join(dir, "connector.properties"))
	t.Cleanup(func() {
		if c.process != nil {
			must(t, c.process.end(syscall.SIGKILL))
		}
		if t.Failed() {
			t.Logf("the log of Kafka Connect:\n%s\n%s", tail(c.logPath(), " ERROR "), tail(c.logPath(), "Caused by"))
		}
		must(t, os.RemoveAll(dir))
	})
	return c
}

// DebeziumSource returns the properties with which DebeziumPostgres reads all of a database, into topics whose names begin with prefix.
func (d *Database) DebeziumSource(prefix string) Properties {
	return debeziumSource(prefix, d.Server.Port).with(Properties{
		"plugin.name": "pgoutput", "database.user": superuser, "database.password": Password, "database.dbname": d.Name,
	})
}

// DebeziumSource returns those for DebeziumMySQL, which then cannot be resumed.
func (d *MySQLDatabase) DebeziumSource(prefix string) Properties {
	return debeziumSource(prefix, d.Server.Port).with(Properties{
		"database.user": "root", "database.include.list": d.Name, "database.server.id": "7", "include.schema.changes": "false",
		"schema.history.internal": "io.debezium.relational.history.MemorySchemaHistory",
	})
}

// debeziumSource has truncations sent, which by default are not, and makes any failure final.
func debeziumSource(prefix string, port int) Properties {
	return Properties{
		"topic.prefix": prefix, "database.hostname": "127.0.0.1", "database.port": strconv.Itoa(port), "skipped.operations": "none",
		"errors.max.retries": "0", "topic.creation.default.partitions": "-1", "topic.creation.default.replication.factor": "-1",
	}
}

func (c *Connect) logPath() string { return filepath.Join(c.dir, "log") }

// PID is the worker's process id.
func (c *Connect) PID() int { return c.process.cmd.Process.Pid }

// Start starts the worker, and returns once its connector has a task that runs.
func (c *Connect) Start() {
	c.t.Helper()
	c.Worker.write(c.t, filepath.Join(c.dir, "worker.properties"))
	cmd := kafkaCommand(c.t, c.dir, c.Java, "org.apache.kafka.connect.cli.ConnectStandalone", "worker.properties", "connector.properties")
	var err error
	c.process, err = spawn(cmd, c.logPath(), "KILL")
	must(c.t, err)
	if err := c.process.awaitReady(func() error { return c.running(1) }); err != nil {
		c.t.Fatalf("%v\n%s", err, tail(c.logPath(), ""))
	}
}

// Suspend asks the worker to end the connector's tasks, which store their offsets. The worker itself goes on.
func (c *Connect) Suspend() {
	c.t.Helper()
	c.put("stop")
}

// Resume asks the worker to start them again.
func (c *Connect) Resume() {
	c.t.Helper()
	c.put("resume")
}

func (c *Connect) put(action string) {
	c.t.Helper()
	request, err := http.NewRequest(http.MethodPut, c.rest+"/connectors/"+connectorName+"/"+action, nil)
	must(c.t, err)
	response, err := http.DefaultClient.Do(request)
	must(c.t, err)
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		c.t.Fatalf("Kafka Connect would not %s: %s", action, response.Status)
	}
}

// Await is the package's Await, but gives up as soon as a task has failed.
func (c *Connect) Await(check func() error) {
	c.t.Helper()
	Await(c.t, func() error {
		_ = c.running(0)
		return check()
	})
}

// AwaitTasks waits until so many tasks run.
func (c *Connect) AwaitTasks(count int) {
	c.t.Helper()
	Await(c.t, func() error { return c.running(count) })
}

// running checks that at least so many tasks run. A failure of one ends the test.
func (c *Connect) running(count int) error {
	c.t.Helper()
	response, err := http.Get(c.rest + "/connectors/" + connectorName + "/status")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	type part struct{ State, Trace string }
	var status struct {
		Connector part
		Tasks     []part
	}
	if err := json.NewDecoder(response.Body).Decode(&status); err != nil {
		return err
	}
	for _, p := range append(status.Tasks, status.Connector) {
		if p.State == "FAILED" {
			c.t.Fatalf("the connector has failed: %s", clip(p.Trace, 6000))
		}
	}
	if running := slices.DeleteFunc(status.Tasks, func(p part) bool { return p.State != "RUNNING" }); len(running) < count {
		return fmt.Errorf("%d tasks run, not %d", len(running), count)
	}
	return nil
}
