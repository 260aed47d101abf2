package catalog

import (
	"crypto/rand"
	"crypto/sha1" //nolint:gosec // mysql_native_password is defined on SHA-1
	"crypto/subtle"

	"github.com/xdg-go/scram"

	"millrace/engine/change"
)

const scramIterations = 4096

// SCRAMVerifier is what RFC 5802 has a server keep.
type SCRAMVerifier struct {
	Salt       []byte `json:"salt"`
	Iterations int    `json:"iterations"`
	StoredKey  []byte `json:"stored_key"`
	ServerKey  []byte `json:"server_key"`
}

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
	l.MySQLNative = nativeVerifier(password)
	return l, nil
}

// HasPassword reports whether this is its password.
func (l Login) HasPassword(password string) bool {
	return subtle.ConstantTimeCompare(l.MySQLNative, nativeVerifier(password)) == 1
}

func nativeVerifier(password string) []byte {
	once := sha1.Sum([]byte(password)) //nolint:gosec // see the import
	twice := sha1.Sum(once[:])         //nolint:gosec // see the import
	return twice[:]
}
