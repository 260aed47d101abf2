package rig

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// Properties are the settings of a Java server, or of a connector.
type Properties map[string]string

// with returns p, overridden by each of more.
func (p Properties) with(more ...Properties) Properties {
	all := maps.Clone(p)
	for _, other := range more {
		maps.Copy(all, other)
	}
	return all
}

func (p Properties) write(t testing.TB, path string) {
	t.Helper()
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(p)) {
		fmt.Fprintf(&text, "%s=%s\n", name, strings.ReplaceAll(p[name], `\`, `\\`))
	}
	must(t, os.WriteFile(path, []byte(text.String()), 0o600))
}

// kafkaJars returns a folder that scripts/install-test-kafka has filled.
func kafkaJars(t testing.TB, name string) string {
	t.Helper()
	home, _ := os.UserHomeDir()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	dir := filepath.Join(cmp.Or(os.Getenv("MILLRACE_TEST_KAFKA"), filepath.Join(cache, "millrace", "kafka")), name)
	if _, err := os.Stat(filepath.Join(dir, "installed")); err != nil {
		t.Fatalf("run scripts/install-test-kafka: %v", err)
	}
	return dir
}

// frugalJava starts fast, and stays small.
var frugalJava = []string{"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"}

// kafkaCommand prepares one of Kafka's programs, which keeps its temporary files in dir.
func kafkaCommand(t testing.TB, dir string, java []string, class string, args ...string) *exec.Cmd {
	t.Helper()
	common := []string{
		"-cp", filepath.Join(kafkaJars(t, "libs"), "*"), "-Djava.io.tmpdir=" + dir, "-Djava.net.preferIPv4Stack=true", "-Duser.timezone=UTC",
		"-Dfile.encoding=UTF-8", "-XX:-UsePerfData", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.showDateTime=true",
	}
	cmd := exec.Command("java", slices.Concat(common, java, []string{class}, args)...)
	cmd.Dir, cmd.Env = dir, environment()
	return cmd
}

// Kafka is a real broker that is its own KRaft controller. Only the tests under the tag "slow" can count on one.
// It creates no topic by itself, unless started with auto.create.topics.enable.
type Kafka struct {
	t          testing.TB
	dir        string
	port       int
	secondPort int
	java       []string
	properties Properties
	users      []string
	process    *process
}

// A KafkaOption changes how a broker starts.
type KafkaOption func(*Kafka)

// BrokerProperties overrides the rig's.
func BrokerProperties(more Properties) KafkaOption {
	return func(k *Kafka) { k.properties = k.properties.with(more) }
}

// BrokerJava replaces the flags that keep the broker's JVM small.
func BrokerJava(flags ...string) KafkaOption {
	return func(k *Kafka) { k.java = flags }
}

// SecureListener adds a listener named SECURE, at SecureAddr, whose protocol is SSL, SASL_PLAINTEXT or SASL_SSL.
// Its properties begin with "listener.name.secure.". The one at Addr stays open, for the rig's own clients.
func SecureListener(protocol string) KafkaOption {
	return func(k *Kafka) {
		k.secondPort = FreePort()
		k.properties["listeners"] += ",SECURE://" + k.SecureAddr()
		k.properties["advertised.listeners"] += ",SECURE://" + k.SecureAddr()
		k.properties["listener.security.protocol.map"] += ",SECURE:" + protocol
	}
}

// ScramUser adds a user whose password is Password, for SCRAM-SHA-256 or SCRAM-SHA-512.
func ScramUser(mechanism, name string) KafkaOption {
	return func(k *Kafka) {
		k.users = append(k.users, "--add-scram", fmt.Sprintf("%s=[name=%s,password=%s]", mechanism, name, Password))
	}
}

// StartKafka starts a broker that ends with the test. Its log is shown if the test fails.
func StartKafka(t testing.TB, options ...KafkaOption) *Kafka {
	t.Helper()
	dir, err := tempDir("kafka-")
	must(t, err)
	k, controller := &Kafka{t: t, dir: dir, port: FreePort(), java: frugalJava}, loopback(FreePort())
	k.properties = Properties{
		"process.roles": "broker,controller", "node.id": "1", "log.dirs": filepath.Join(dir, "data"),
		"controller.quorum.voters": "1@" + controller, "controller.listener.names": "CONTROLLER", "inter.broker.listener.name": "PLAINTEXT",
		"listeners": "PLAINTEXT://" + k.Addr() + ",CONTROLLER://" + controller, "advertised.listeners": "PLAINTEXT://" + k.Addr(),
		"listener.security.protocol.map": "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT",

		"auto.create.topics.enable": "false", "group.initial.rebalance.delay.ms": "0", "log.cleaner.dedupe.buffer.size": "8388608",
		"offsets.topic.replication.factor": "1", "offsets.topic.num.partitions": "1",
		"transaction.state.log.replication.factor": "1", "transaction.state.log.min.isr": "1", "transaction.state.log.num.partitions": "1",
		// A killed broker cannot register again until its session has run out.
		"broker.heartbeat.interval.ms": "500", "broker.session.timeout.ms": "4000",
	}
	for _, option := range options {
		option(k)
	}
	k.properties.write(t, k.configPath())
	format := []string{"format", "--config", k.configPath(), "--cluster-id", rand.Text()[:21] + "A"} // 16 bytes in Base64
	Run(t, kafkaCommand(t, dir, frugalJava, "kafka.tools.StorageTool", append(format, k.users...)...))
	t.Cleanup(func() {
		if k.process != nil {
			k.Kill()
		}
		if t.Failed() {
			t.Logf("the broker's log:\n%s", tail(k.logPath(), " ERROR "))
		}
		must(t, os.RemoveAll(dir))
	})
	k.Start()
	return k
}

func (k *Kafka) configPath() string { return filepath.Join(k.dir, "server.properties") }
func (k *Kafka) logPath() string    { return filepath.Join(k.dir, "log") }

// Addr is the host and port of the listener that asks for neither TLS nor a login.
func (k *Kafka) Addr() string { return loopback(k.port) }

// SecureAddr is that of the SecureListener.
func (k *Kafka) SecureAddr() string { return loopback(k.secondPort) }

// PID is the broker's process id.
func (k *Kafka) PID() int { return k.process.cmd.Process.Pid }

// Start starts a killed broker again, on the same ports, and returns once it serves clients.
func (k *Kafka) Start() {
	k.t.Helper()
	var err error
	k.process, err = spawn(kafkaCommand(k.t, k.dir, k.java, "kafka.Kafka", k.configPath()), k.logPath(), "KILL")
	must(k.t, err)
	if err := k.process.awaitReady(k.ready); err != nil {
		k.t.Fatalf("%v\n%s", err, tail(k.logPath(), ""))
	}
}

func (k *Kafka) ready() error {
	client, err := kgo.NewClient(kgo.SeedBrokers(k.Addr()), kgo.RequestRetries(0))
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	cluster, err := kadm.NewClient(client).BrokerMetadata(ctx)
	if err == nil && len(cluster.Brokers) == 0 {
		return errors.New("the broker has not registered yet")
	}
	return err
}

// Kill is kill -9.
func (k *Kafka) Kill() {
	k.t.Helper()
	must(k.t, k.process.end(syscall.SIGKILL))
}

// Restart is Kill, then Start.
func (k *Kafka) Restart() {
	k.t.Helper()
	k.Kill()
	k.Start()
}
