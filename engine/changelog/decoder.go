package changelog

import (
	"encoding/binary"

	"millrace/engine/change"
)

// decoder reads an index or a block. After the first fault it yields zeros and keeps the error.
type decoder struct {
	rest []byte
	err  error
}

func newDecoder(value []byte) *decoder {
	d := &decoder{rest: value}
	if version := d.number(); version == stubFormat {
		d.fail()
	} else if version > stubFormat {
		d.rest, d.err = nil, change.NewerFormat.Errorf("the change log has a block of format %d, and this Millrace reads up to %d", version, stubFormat).
			Hintf("Run the release that wrote it, or a later one.")
	}
	return d
}

func (d *decoder) fail() {
	d.rest = nil
	if d.err == nil {
		d.err = damaged("a block does not decode")
	}
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.fail()
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// count reads the length of a list, which cannot exceed the bytes that are left.
func (d *decoder) count() uint64 {
	n := d.number()
	if n > uint64(len(d.rest)) {
		d.fail()
		return 0
	}
	return n
}

// header reads what precedes a record's values.
func (d *decoder) header() (counter, ordinal uint64, op change.Op, definition uint64) {
	var numbers [4]uint64
	rest := d.rest
	for i := range numbers {
		n, size := binary.Uvarint(rest)
		if size <= 0 {
			d.fail()
			return 0, 0, 0, 0
		}
		numbers[i], rest = n, rest[size:]
	}
	d.rest = rest
	if numbers[2] < uint64(change.Insert) || numbers[2] > uint64(change.Action) {
		d.fail()
	}
	return numbers[0], numbers[1], change.Op(numbers[2]), numbers[3]
}

// row fills row with values that point into the block.
func (d *decoder) row(row change.Row) change.Row {
	rest := d.rest // a store through d would cost a write barrier for each value
	for i := range row {
		tag, n := binary.Uvarint(rest)
		switch size := tag - uint64(change.Present); {
		case n > 0 && tag < uint64(change.Present):
			row[i].State, rest = change.State(tag), rest[n:]
		case n > 0 && size <= uint64(len(rest)-n):
			end := n + int(size)
			row[i], rest = change.Value{Data: rest[n:end:end], State: change.Present}, rest[end:]
		default:
			d.fail()
			return row
		}
	}
	d.rest = rest
	return row
}
