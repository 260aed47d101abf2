package session

import "millrace/engine/change"

const (
	// MaxStatements bounds a connection's prepared statements, and its portals. It is MySQL's default.
	MaxStatements = 16_382
	maxKeptBytes  = 256 << 20
	// littleKept is what a connection can keep without being watched for it.
	littleKept = 1 << 20
)

// Keep accounts for bytes that the connection keeps between statements.
func (s *Session) Keep(bytes int) error {
	defer s.settle()
	return s.state.keep(bytes)
}

// Forget undoes a Keep.
func (s *Session) Forget(bytes int) {
	s.state.kept -= bytes
	s.settle()
}

func (s *state) keep(bytes int) error {
	if s.kept+bytes > maxKeptBytes {
		return change.LimitExceeded.Errorf("the connection would keep more than %d MiB of variables, prepared statements and their values", maxKeptBytes>>20).
			Hintf("Close the statements that are done with, and set large variables to NULL.")
	}
	s.kept += bytes
	return nil
}

// Size estimates the memory that the statement takes.
func (p *Prepared) Size() int {
	const perParamOrColumn = 128
	return p.size + perParamOrColumn*(len(p.Params)+len(p.Columns))
}

// CheckStatements refuses one more prepared statement or portal to a connection that has count of them.
func CheckStatements(count int, what string) error {
	if count >= MaxStatements {
		return change.LimitExceeded.Errorf("the connection has %d %s", MaxStatements, what).Hintf("Close those that are done with.")
	}
	return nil
}

func (s *state) forgetVariables() {
	for name, v := range s.variables {
		s.kept -= len(name) + v.value.Size()
	}
	clear(s.variables)
}
