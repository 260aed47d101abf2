package catalog

import (
	"crypto/rand"
	"crypto/sha1" //nolint:gosec // mysql_native_password is defined on SHA-1
	"strings"

	"github.com/xdg-go/scram"

	"millrace/engine/change"
)

const scramIterations = 4096

// Login is someone who may connect. It keeps a verifier for each protocol, never the password.
type Login struct {
	Name     string        `json:"name"`
	Sysadmin bool          `json:"sysadmin"`
	SCRAM    SCRAMVerifier `json:"scram_sha_256"`
	// MySQLNative is SHA1(SHA1(password)).
	MySQLNative []byte `json:"mysql_native"`
}

// SCRAMVerifier is what RFC 5802 has a server keep.
type SCRAMVerifier struct {
	Salt       []byte `json:"salt"`
	Iterations int    `json:"iterations"`
	StoredKey  []byte `json:"stored_key"`
	ServerKey  []byte `json:"server_key"`
}

func (l Login) key() string { return fold(l.Name) }

// Login finds a login by name.
func (s *State) Login(name string) (Login, bool) { return s.Logins.get(fold(name)) }

// WithPassword returns l with the verifiers of a new password.
func (l Login) WithPassword(password string) (Login, error) {
	if password == "" {
		return l, change.InvalidArgument.Errorf("the password of %s is empty", l.Name).Hintf("Every login needs a password.")
	}
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil {
		// PostgreSQL's clients use a password that SASLprep rejects as it stands.
		if client, err = scram.SHA256.NewClientUnprepped("", password, ""); err != nil {
			return l, err
		}
	}
	salt := rand.Text()
	keys, err := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: salt, Iters: scramIterations})
	if err != nil {
		return l, err
	}
	l.SCRAM = SCRAMVerifier{[]byte(salt), scramIterations, keys.StoredKey, keys.ServerKey}
	once := sha1.Sum([]byte(password)) //nolint:gosec // see the import
	twice := sha1.Sum(once[:])         //nolint:gosec // see the import
	l.MySQLNative = twice[:]
	return l, nil
}

// fold gives the form in which names are compared.
func fold(name string) string { return strings.ToLower(name) }
