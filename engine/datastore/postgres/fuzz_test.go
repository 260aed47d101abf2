package postgres

import (
	"crypto/rand"
	"slices"
	"testing"
	"time"

	"millrace/engine/change"
	"millrace/engine/datastore"
)

// listener notes the changes that it is sent, and checks that their rows fit their tables.
type listener struct {
	datastore.Sink
	t       *testing.T
	changes int
}

func (*listener) Begin(change.Txn)                            {}
func (*listener) Define(datastore.Tracked) error              { return nil }
func (*listener) Commit(change.Position, time.Duration) error { return nil }
func (*listener) Idle(change.Position) error                  { return nil }

func (l *listener) Change(c change.Change) error {
	if width := len(c.Table.Columns); c.Op.HasOld() && len(c.Old) != width || c.Op.HasNew() && len(c.New) != width {
		l.t.Errorf("a table of %d columns had the change %v", width, c)
	}
	l.changes++
	return nil
}

const (
	// data begins a message of pgoutput's, with two positions and a time.
	data = "w" + eight + eight + eight
	// eight serves for a position or a time.
	eight = "\x00\x00\x00\x00\x00\x00\x01\x00"
	seven = "\x00\x00\x00\x07"
	// A tuple of relation 7 has an integer key and a text.
	key       = "b\x00\x00\x00\x04" + seven
	wholeRow  = "\x00\x02" + key + "b\x00\x00\x00\x03rye"
	relation7 = data + "R" + seven + "public\x00t\x00d\x00\x02" + "\x01id\x00\x00\x00\x00\x17\xff\xff\xff\xff" + "\x00v\x00\x00\x00\x00\x19\xff\xff\xff\xff"
)

var (
	changeMessages = []string{
		data + "I" + seven + "N" + wholeRow,
		data + "U" + seven + "N\x00\x02" + key + "u",
		data + "U" + seven + "O" + wholeRow + "N" + wholeRow,
		data + "D" + seven + "K\x00\x02" + key + "n",
		data + "T\x00\x00\x00\x01\x00" + seven,
	}
	otherMessages = []string{
		relation7, data + "B" + eight + eight + seven, data + "C\x00" + eight + eight + eight,
		data + "M\x01" + eight + "other\x00\x00\x00\x00\x02hi", "k" + eight + eight + "\x00",
	}
)

// hear gives a stream the messages. With no catalog to ask, each relation is a table as its message describes it.
func hear(t *testing.T, messages ...[]byte) (changes int, _ error) {
	sink := &listener{t: t}
	s := &stream{source: &Datastore{name: "ours", run: rand.Text()}, sink: sink, binary: true, watch: &watch{sink: sink}, bindings: map[uint32]*binding{}}
	s.verified.Store(true)
	for _, message := range messages {
		if err := s.handle(t.Context(), slices.Clip(message)); err != nil {
			return sink.changes, err
		}
		for id, b := range s.bindings {
			if b.resolved {
				continue
			}
			table := &change.Table{ID: change.TableID(id), Name: b.name()}
			for i, c := range b.message.Columns {
				if table.Columns = append(table.Columns, change.Column{Name: c.Name}); b.isKey(i) {
					table.Identity = append(table.Identity, i)
				}
			}
			b.resolved, b.shape = true, &shape{table: table}
			b.owner = &watched{shape: b.shape}
			b.layOut()
		}
	}
	return sink.changes, nil
}

func TestAMessageThatIsCutShortIsRefused(t *testing.T) {
	for i, message := range slices.Concat(changeMessages, otherMessages) {
		if changes, err := hear(t, []byte(relation7), []byte(message)); err != nil || (changes == 1) != (i < len(changeMessages)) {
			t.Errorf("%q gave %d changes and %v", message, changes, err)
		}
		for size := range len(message) {
			if changes, err := hear(t, []byte(relation7), []byte(message[:size])); changes > 0 || !change.NotSupported.Matches(err) {
				t.Errorf("%q gave %d changes and %v", message[:size], changes, err)
			}
		}
	}
}

// Any two messages are read, or refused with a clear error.
func FuzzDecode(f *testing.F) {
	for _, message := range slices.Concat(changeMessages, otherMessages) {
		f.Add([]byte(relation7), []byte(message))
	}
	f.Add([]byte(relation7), []byte(data+"T\xff\xff\xff\xff\x00"+seven)) // a count that would take 16 GiB
	f.Fuzz(func(t *testing.T, first, second []byte) {
		if _, err := hear(t, first, second); err != nil && !change.NotSupported.Matches(err) {
			t.Errorf("%q and %q gave %v", first, second, err)
		}
	})
}
