package embedded

// Holds reports whether the session has a database's write lock, a snapshot, or a statement under way.
func (s *Session) Holds() bool { return s.tx != nil || len(s.kept) > 0 || len(s.statements) > 0 }
