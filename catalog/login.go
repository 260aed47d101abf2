package catalog

import (
	"crypto/rand"
	"crypto/sha1" //nolint:gosec // mysql_native_password is defined on SHA-1
	"crypto/subtle"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/xdg-go/scram"

	"millrace/engine/change"
)

const scramIterations = 4096

// OwnerLogin is how the client commands connect for whoever can read the instance folder.
// The server gives it a new password at each start.
const OwnerLogin = "instance_owner"

// Login is someone who may connect. It keeps a verifier for each protocol, never the password.
type Login struct {
	// ID tells it from earlier logins of the same name, whose connections may still be open.
	// The logins that the server makes for itself have the zero ID.
	ID       uuid.UUID     `json:"id,omitzero"`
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

// AddLogin makes a login that has no rights.
func (s *State) AddLogin(name, password string) error {
	if err := checkPrincipalName("login", name); err != nil {
		return err
	}
	if other, ok := s.Login(name); ok {
		return loginExists.Errorf("there is already a login named %s", other.Name).Hintf("Choose another name, or set its password with ALTER LOGIN.")
	}
	if err := checkNotOwner(name); err != nil {
		return err
	}
	return s.putLogin(Login{ID: uuid.New(), Name: name}, password)
}

// SetPassword replaces a login's password.
func (s *State) SetPassword(name, password string) error {
	login, err := s.changeableLogin(name)
	if err != nil {
		return err
	}
	return s.putLogin(login, password)
}

func (s *State) putLogin(login Login, password string) error {
	login, err := login.WithPassword(password)
	if err == nil {
		s.Logins.Put(login)
	}
	return err
}

// DropLogin removes a login with its users, so that nothing waits for the next one of that name.
func (s *State) DropLogin(name string) error {
	if err := s.SetSysadmin(name, false); err != nil {
		return err
	}
	login, _ := s.Login(name)
	for _, user := range s.Principals.Where(func(p Principal) bool { return p.Login == login.Name }) {
		s.Principals.Delete(user)
	}
	s.Logins.Delete(login)
	return nil
}

// SetSysadmin puts a login into the sysadmin role, or takes it out. One that can connect from
// elsewhere always remains, so the instance owner's login does not count.
func (s *State) SetSysadmin(name string, in bool) error {
	login, err := s.changeableLogin(name)
	if err != nil {
		return err
	}
	others := s.Logins.Where(func(l Login) bool { return l.Sysadmin && l.Name != login.Name && l.Name != OwnerLogin })
	if login.Sysadmin && !in && len(others) == 0 {
		return specialPrincipal.Errorf("%s is the last sysadmin", login.Name).Hintf("Add another first, with ALTER SERVER ROLE sysadmin ADD MEMBER.")
	}
	login.Sysadmin = in
	s.Logins.Put(login)
	return nil
}

func (s *State) changeableLogin(name string) (Login, error) {
	login, ok := s.Login(name)
	if !ok {
		return login, noSuchPrincipal.Errorf("there is no login named %s", name).Hintf("sys.server_principals lists them.")
	}
	return login, checkNotOwner(name)
}

func checkNotOwner(name string) error {
	if fold(name) == OwnerLogin {
		return specialPrincipal.Errorf("the login %s belongs to the server, and cannot be changed", OwnerLogin).
			Hintf("It admits whoever can read the instance folder. Name another login.")
	}
	return nil
}

// checkPrincipalName does not repeat a bad name, which may be a password in the wrong place.
func checkPrincipalName(kind, name string) error {
	if name == "" || name != strings.TrimSpace(name) || !utf8.ValidString(name) ||
		utf8.RuneCountInString(name) > MaxNameLength || strings.ContainsFunc(name, unicode.IsControl) {
		return badPrincipalName.Errorf("that is not a valid name for a %s", kind).
			Hintf("Use 1 to %d characters, without control characters or a space at either end.", MaxNameLength)
	}
	if slices.Contains(specialPrincipals, fold(name)) {
		return specialPrincipal.Errorf("the name %s is reserved", name).Hintf("Choose another name for the %s.", kind)
	}
	return nil
}

// fold gives the form in which names are compared.
func fold(name string) string { return strings.ToLower(name) }
