package kafka_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"millrace/tests/rig"
)

// certificate returns one for 127.0.0.1 that is its own authority, and a file with it and its key.
func certificate(t *testing.T) (tls.Certificate, string) {
	server := httptest.NewTLSServer(nil)
	server.Close()
	pair, path := server.TLS.Certificates[0], filepath.Join(t.TempDir(), "broker.pem")
	key, err := x509.MarshalPKCS8PrivateKey(pair.PrivateKey)
	must(t, err)
	must(t, os.WriteFile(path, append(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: pair.Certificate[0]})...), 0o600))
	return pair, path
}

// testLogins needs a broker with TLS, whose user millrace has rig.Password for SCRAM-SHA-512. The subscription is left running.
func testLogins(t *testing.T, addr, pemFile string, wrongPassword int) *rig.Millrace {
	m, passwordFile := rig.StartMillrace(t), filepath.Join(t.TempDir(), "password")
	must(t, os.WriteFile(passwordFile, []byte(rig.Password+"\r\n"), 0o600))
	add := func(login, options string) string {
		return fmt.Sprintf(`EXEC sp_cdc_add_datastore 'bus', 'kafka://%s%s?%s';`, login, addr, options)
	}
	login, trusting := "millrace:"+rig.Password+"@", "sslmode=verify-full&sslrootcert="+pemFile+"&sslcert="+pemFile+"&sslkey="+pemFile
	said := m.Refuses(add(login, ""), unreachable, "sslmode") +
		m.Refuses(add(login, "sslmode=verify-full"), loginRefused, "cannot trust", "sslrootcert") +
		m.Refuses(add("millrace:wrong@", trusting), wrongPassword, "login") +
		m.Refuses(add("millrace@", trusting), invalidArgument, "both a user and a password") +
		m.Refuses(add(login, trusting+"&sasl=kerberos"), invalidArgument, "scram-sha-256")
	m.Exec(add("millrace@", trusting+"&password_file="+passwordFile) + strings.Replace(add(login, trusting), "_add_", "_change_", 1))
	m.Exec(`CREATE DATABASE own; USE own; CREATE TABLE notes (id int PRIMARY KEY); INSERT INTO notes VALUES (1);
		EXEC sp_cdc_add_subscription 'FEED', 'own', 'bus'; EXEC sp_cdc_map_table 'FEED', 'notes';` + start + wait + `INSERT INTO notes VALUES (2);` + wait)
	m.Expect(`SELECT rows_copied, inserts FROM sys.cdc_table_mappings`, "1|1")
	shown := append(m.Query(`SELECT * FROM sys.cdc_datastores`), m.Query(`SELECT * FROM sys.cdc_events`)...)
	if all := said + m.Log() + strings.Join(shown, "\n"); strings.Contains(all, rig.Password) || !strings.Contains(all, "kafka://millrace@"+addr) {
		t.Errorf("the URL is shown with its password, or not at all:\n%s", all)
	}
	return m
}

// The login has just the rights that the manual lists.
func TestTLSAndSASLWithLeastRights(t *testing.T) {
	t.Parallel()
	var rights []kfake.ACL
	allow := func(resource kmsg.ACLResourceType, prefix string, operations ...kmsg.ACLOperation) {
		for _, operation := range operations {
			rights = append(rights, kfake.ACL{Resource: resource, Name: prefix, Pattern: kmsg.ACLResourcePatternTypePrefixed, Operation: operation, Allow: true})
		}
	}
	for _, topic := range []string{"FEED.", "millrace_bookmarks"} {
		allow(kmsg.ACLResourceTypeTopic, topic, kmsg.ACLOperationDescribe, kmsg.ACLOperationDescribeConfigs, kmsg.ACLOperationCreate, kmsg.ACLOperationWrite)
	}
	allow(kmsg.ACLResourceTypeTopic, "millrace_bookmarks", kmsg.ACLOperationRead)
	allow(kmsg.ACLResourceTypeTransactionalId, "millrace-", kmsg.ACLOperationDescribe, kmsg.ACLOperationWrite)

	pair, pemFile := certificate(t)
	b := startFake(t, kfake.TLS(&tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert, MinVersion: tls.VersionTLS12}),
		kfake.EnableSASL(), kfake.EnableACLs(), kfake.User("SCRAM-SHA-512", "millrace", rig.Password, rights...), kfake.Superuser("PLAIN", "root", rig.Password))
	m := testLogins(t, b.Addr(), pemFile, unreachable) // kfake hangs up on a wrong password
	m.Refuses(`CREATE TABLE more (id int); EXEC sp_cdc_map_table 'FEED', 'more', 'forbidden'`, targetNotReady, "topic forbidden", "Allow the login")
	m.Exec(fmt.Sprintf(`EXEC sp_cdc_change_datastore 'bus', 'kafka://root:%s@%s?sasl=plain&sslmode=require&sslcert=%s&sslkey=%[3]s';
		EXEC sp_cdc_map_table 'FEED', 'more', 'forbidden';`, rig.Password, b.Addr(), pemFile) + wait)
}
