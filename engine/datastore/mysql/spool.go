package mysql

import (
	"encoding/binary"
	"io"
	"os"

	"millrace/engine/change"
)

const spoolMemory = 8 << 20

// spool holds a transaction's events until its verdict, since the log can have rows that were then rolled back.
// What does not fit in memory goes to a temporary file.
type spool struct {
	file    *os.File
	spilled int64
	tail    []byte
}

func (s *spool) size() int64 { return s.spilled + int64(len(s.tail)) }

func (s *spool) add(e event) (err error) {
	if len(s.tail)+len(e) < spoolMemory {
		s.tail = append(s.tail, e...)
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "millrace-transaction-"); err == nil {
			_ = os.Remove(s.file.Name()) // so that a crash leaves nothing
		}
	}
	if err == nil {
		_, err = s.file.WriteAt(s.tail, s.spilled)
	}
	if err == nil {
		_, err = s.file.WriteAt(e, s.size())
	}
	if err != nil {
		return change.SourceNotReady.Errorf("cannot set a large transaction aside: %v", err).Hintf("Make room there, or point TMPDIR of millrace serve at a larger disk.")
	}
	s.spilled, s.tail = s.size()+int64(len(e)), s.tail[:0]
	return nil
}

// cut keeps the first size bytes.
func (s *spool) cut(size int64) {
	s.spilled = min(s.spilled, size)
	if s.tail = s.tail[:size-s.spilled]; size == 0 && s.file != nil {
		_ = s.file.Close()
		s.file = nil
	}
}

// each lends take the events in order.
func (s *spool) each(take func(event) error) (err error) {
	if s.spilled > 0 {
		err = eachEvent(io.NewSectionReader(s.file, 0, s.spilled), s.spilled, take)
	}
	for rest := s.tail; err == nil && len(rest) > 0; {
		size := binary.LittleEndian.Uint32(rest[sizeAt:])
		err, rest = take(rest[:size:size]), rest[size:]
	}
	return err
}
