package replicate

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"os"

	"millrace/engine/change"
	"millrace/engine/mapping"
)

// spilled is a row that waits on disk. Need is set once it is known what the target needs of it.
type spilled struct {
	mapping.Digest
	Need   need
	Values change.Row
}

// need is what a repair does about a row.
type need uint8

const (
	// These are of the target's rows. An ambiguous one is an extra one that its key does not pick out: the target
	// has that twice, or it holds a NULL. A displaced one is what the target has in place of a different one.
	ambiguous need = iota + 1
	extra
	displaced
	// These are of the source's.
	different
	missing
)

// spill is a temporary file of rows. It has no name, so a crash leaves nothing behind.
type spill struct {
	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
}

func newSpill() (*spill, error) {
	file, err := os.CreateTemp("", "millrace-verify-")
	if err != nil {
		return nil, spillError(err)
	}
	s := &spill{file: file, buffer: bufio.NewWriter(file)}
	s.encoder = gob.NewEncoder(s.buffer)
	return s, spillError(os.Remove(file.Name()))
}

func (s *spill) add(row spilled) error { return spillError(s.encoder.Encode(row)) }

// each visits the rows so far, in their order. They stay valid.
func (s *spill) each(visit func(spilled) error) error {
	if err := s.buffer.Flush(); err != nil {
		return spillError(err)
	}
	for decoder := gob.NewDecoder(io.NewSectionReader(s.file, 0, 1<<62)); ; {
		var row spilled
		if err := decoder.Decode(&row); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return spillError(err)
		}
		if err := visit(row); err != nil {
			return err
		}
	}
}

func (s *spill) close() {
	if s != nil {
		_ = s.file.Close() // nothing in it is wanted any more
	}
}

func spillError(err error) error {
	if err == nil {
		return nil
	}
	return change.LimitExceeded.Errorf("cannot keep the rows that may differ in a temporary file: %v", err).
		Hintf("Make room in the folder that TMPDIR names, or copy the table again with sp_cdc_flag_for_refresh.")
}
