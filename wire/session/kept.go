package session

import (
	"github.com/dustin/go-humanize"

	"millrace/engine/change"
)

const (
	// keptShare is the part of Limits.QueryMemory that one connection may keep between statements, and that a value or a row may take.
	keptShare = 4
	// littleKept is what a connection can keep without being watched for it.
	littleKept = 1 << 20
	// littleMessage is the same for the text of a message.
	littleMessage = 16 << 10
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
	if int64(s.kept+bytes) > s.maxKept {
		return change.LimitExceeded.Errorf("the connection would keep more than %s of variables, prepared statements and their values", humanize.IBytes(uint64(s.maxKept))).
			Hintf("Close the statements that are done with and set large variables to NULL, or start the server with a higher --max-query-memory.")
	}
	s.kept += bytes
	return nil
}

// Size estimates the memory that the statement takes.
func (p *Prepared) Size() int {
	const perStatement, perParamOrColumn = 512, 128
	return perStatement + p.size + perParamOrColumn*(len(p.Params)+len(p.Columns))
}

func (s *state) forgetVariables() {
	for name, v := range s.variables {
		s.kept -= len(name) + v.value.Size()
	}
	clear(s.variables)
}
