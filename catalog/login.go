package catalog

import (
	"github.com/google/uuid"
)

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

func (l Login) key() string { return fold(l.Name) }

// Login finds a login by name.
func (s *State) Login(name string) (Login, bool) { return s.Logins.get(fold(name)) }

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
	s.Principals.deleteWhere(func(p Principal) bool { return p.Login == login.Name })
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
	another := s.Logins.Has(func(l Login) bool { return l.Sysadmin && l.Name != login.Name && l.Name != OwnerLogin })
	if login.Sysadmin && !in && !another {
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
