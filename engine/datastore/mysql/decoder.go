package mysql

import (
	"bytes"
	"io"
	"time"

	"github.com/go-mysql-org/go-mysql/replication"

	"millrace/engine/change"
)

// decoder decodes bare events.
type decoder struct {
	parser *replication.BinlogParser
	// maps has the table maps that the parser holds, by their tables' numbers.
	maps map[uint64][]byte
}

// newDecoder takes a file's first event, which describes the others.
func newDecoder(maria bool, format []byte) (decoder, error) {
	d := decoder{replication.NewBinlogParser(), map[uint64][]byte{}}
	d.parser.SetFlavor(flavor(maria))
	d.parser.SetTimestampStringLocation(time.UTC)
	d.parser.SetRenderJSONAsMySQLText(true)
	d.parser.SetRowsEventDecodeFunc(decodeRows)
	format = bytes.Clone(format)
	format[len(format)-replication.BinlogChecksumLength-1] = byte(replication.BINLOG_CHECKSUM_ALG_OFF)
	_, err := decode[*replication.FormatDescriptionEvent](d, format)
	return d, err
}

// holds reports whether the parser can read the rows that follow a table map without being given it again.
func (d decoder) holds(e event) bool { return bytes.Equal(d.maps[tableNumber(e)], e.body()) }

func (d decoder) tableMap(e event) (*replication.TableMapEvent, error) {
	e = bytes.Clone(e) // the parser keeps parts of it
	delete(d.maps, tableNumber(e))
	m, err := decode[*replication.TableMapEvent](d, e)
	if err == nil {
		d.maps[tableNumber(e)] = e.body()
	}
	return m, err
}

// rows hides the end of a statement from the parser, which would forget the table maps there, until it holds too many.
func (d decoder) rows(e event) (*replication.RowsEvent, error) {
	const maxMaps = 4096
	if flags := &e.body()[tableNumberSize]; len(d.maps) <= maxMaps {
		*flags &^= replication.RowsEventStmtEndFlag
	} else if *flags&replication.RowsEventStmtEndFlag != 0 {
		clear(d.maps)
	}
	return decode[*replication.RowsEvent](d, e)
}

// decodeRows refuses bytes after rows of no columns, of which the library would read one after another for ever.
func decodeRows(e *replication.RowsEvent, data []byte) error {
	start, err := e.DecodeHeader(data)
	if err != nil {
		return err
	}
	empty := true
	for i := uint64(0); empty && i < e.ColumnCount; i++ {
		logs := func(bitmap []byte) bool { return bitmap != nil && bitmap[i/8]>>(i%8)&1 != 0 }
		empty = !logs(e.ColumnBitmap1) && !logs(e.ColumnBitmap2)
	}
	if empty && start < len(data) {
		return io.ErrNoProgress
	}
	return e.DecodeData(start, data)
}

func decode[T replication.Event](d decoder, e event) (decoded T, err error) {
	err = guarded(e.kind(), func() error {
		if e.overstated() {
			return cannotDecode(e.kind())
		}
		parsed, err := d.parser.Parse(e)
		if err != nil { // whose text would hold the rows
			return cannotDecode(e.kind())
		}
		decoded = parsed.Event.(T)
		return nil
	})
	return decoded, err
}

// guarded reads an event, whose lengths and counts are taken on trust. If they are wrong the stream fails, and not the process.
func guarded(kind replication.EventType, read func() error) (err error) {
	defer func() {
		if recover() != nil {
			err = cannotDecode(kind)
		}
	}()
	return read()
}

func cannotDecode(kind replication.EventType) error {
	return change.NotSupported.Errorf("the source logged a %s that Millrace cannot decode", kind).Hintf("Report this, with the server's version.")
}
