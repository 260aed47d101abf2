package catalog

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/xdg-go/scram"

	"millrace/engine/change"
)

// accepts runs a SCRAM exchange between a client and the login's verifier.
func accepts(l Login, password string) bool {
	client := must(scram.SHA256.NewClientUnprepped(l.Name, password, "")).NewConversation()
	server := must(scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) {
		factors := scram.KeyFactors{Salt: string(l.SCRAM.Salt), Iters: l.SCRAM.Iterations}
		return scram.StoredCredentials{KeyFactors: factors, StoredKey: l.SCRAM.StoredKey, ServerKey: l.SCRAM.ServerKey}, nil
	})).NewConversation()
	challenge := must(server.Step(must(client.Step(""))))
	_, err := server.Step(must(client.Step(challenge)))
	return err == nil && server.Valid()
}

func TestAPasswordIsStoredOnlyAsVerifiers(t *testing.T) {
	const secret = "password"
	c := open(t, vfs.NewMem())
	check(t, c.Update(func(s *State) error { s.Logins.Put(must(Login{Name: "Ann"}.WithPassword(secret))); return nil }))
	it := must(c.db.NewIter(nil))
	defer it.Close()
	equal(t, it.First(), true)
	for ; it.Valid(); it.Next() {
		equal(t, bytes.Contains(it.Value(), []byte(secret)), false)
		equal(t, bytes.Contains(it.Value(), base64.RawStdEncoding.AppendEncode(nil, []byte(secret))), false)
	}

	login, found := must(Open(c.db)).State().Login("ANN")
	equal(t, found, true)
	equal(t, accepts(login, secret), true)
	equal(t, accepts(login, "Password"), false)
	equal(t, fmt.Sprintf("*%X", login.MySQLNative), "*2470C0C06DEE42FD1618BB99005ADCA2EC9D1E19") // as MySQL's PASSWORD() gives it
	equal(t, bytes.Equal(must(login.WithPassword(secret)).SCRAM.StoredKey, login.SCRAM.StoredKey), false)
}

func TestPasswordsAreReadAsPostgreSQLsClientsReadThem(t *testing.T) {
	for typed, sent := range map[string]string{"no\u00a0break": "no break", "bell\a": "bell\a"} {
		equal(t, accepts(must(Login{Name: "a"}.WithPassword(typed)), sent), true)
	}
	_, err := Login{Name: "a"}.WithPassword("")
	refused(t, err, change.InvalidArgument, "empty")
}
