package catalog

import "github.com/google/uuid"

// Access is what one login may do in one database, as of one State. The zero value allows nothing.
type Access struct {
	sysadmin, admitted bool
	user               string
	roles              map[string]bool
}

// Access works out a login's rights in a database. uuid.Nil stands for master and msdb, which
// admit every login and have no users of their own.
func (s *State) Access(login string, database uuid.UUID) Access {
	l, ok := s.Login(login)
	if !ok {
		return Access{}
	}
	a := Access{sysadmin: l.Sysadmin, admitted: l.Sysadmin || database == uuid.Nil}
	if user, ok := s.userFor(database, l); ok {
		a.admitted, a.user, a.roles = true, user.Name, s.rolesOf(user)
		a.roles[publicRole] = true
	}
	return a
}

// Sysadmin reports whether the login may do anything, anywhere.
func (a Access) Sysadmin() bool { return a.sysadmin }

// Admitted reports whether it may use the database.
func (a Access) Admitted() bool { return a.admitted }

// Owner reports whether it may do anything in the database.
func (a Access) Owner() bool { return a.sysadmin || a.Member(OwnerRole) }

// Reader reports whether it may read the database's tables.
func (a Access) Reader() bool { return a.Owner() || a.Member(ReaderRole) }

// Writer reports whether it may insert, update and delete their rows.
func (a Access) Writer() bool { return a.Owner() || a.Member(WriterRole) }

// Member reports whether its user is in a role, directly or through other roles.
func (a Access) Member(role string) bool { return a.roles[fold(role)] }

// ReadsChanges reports whether it may read a capture instance's changes and metadata.
func (a Access) ReadsChanges(i Instance) bool {
	return a.Owner() || a.Reader() && (i.Role == "" || a.Member(i.Role))
}

// User returns the name of its user in the database, or "" if it has none.
func (a Access) User() string { return a.user }
