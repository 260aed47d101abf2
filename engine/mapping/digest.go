package mapping

import (
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"slices"
	"strings"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/value"
)

// Incomparable says why a mapping's target is not meant to equal its source, or nothing. It completes a sentence that begins with the source's name.
func Incomparable(m catalog.Mapping) string {
	switch {
	case m.Topic:
		return "is mapped to a topic, which holds its changes and not its rows"
	case m.Type == catalog.LiveAudit:
		return "is mapped as live_audit, whose target holds its changes and not its rows"
	case m.Method != catalog.Mirror:
		return "has the method refresh, so its target is from an earlier time"
	case m.Status == catalog.Parked:
		return "is parked"
	case VolatileFilter(m.Shape):
		return "has a row filter that does not depend on the row alone"
	}
	return ""
}

// Digest stands for a row's key, and for all of it. Without a key the two are the same.
type Digest struct{ Key, Row uint64 }

// seed is new in each process, so no data can be made to collide.
var seed = maphash.MakeSeed()

// Digester gives equal digests to rows that hold the same values, however they are spelt. It serves one goroutine.
type Digester struct {
	table *change.Table
	// compared lists columns, of which the first so many are the key.
	compared []int
	keyed    int
	// spell has no entry for a column whose bytes are compared as they are.
	spell []value.Canonical
	// flag is the column that tells a soft_delete target's live rows, or -1, and live its value there.
	flag         int
	live, buffer []byte
}

// Digesters returns those for the plan's rows, and for the target's own, which stored describes.
func (p *Plan) Digesters(stored *change.Table, unlike bool) (source, target *Digester, err error) {
	source = &Digester{table: p.Target, compared: slices.Clone(p.Target.Identity), keyed: len(p.Target.Identity), flag: -1}
	target = &Digester{table: stored, keyed: source.keyed}
	for at, f := range p.fields {
		sent, kept := p.Target.Columns[at], stored.Columns[at]
		if repeatable := f.from >= 0 || f.formula != nil && !f.formula.volatile; repeatable && !slices.Contains(source.compared, at) {
			source.compared = append(source.compared, at)
		}
		var forSource, forTarget value.Canonical
		untouched := !unlike && f.from >= 0 && f.convert == nil && sent.Type == kept.Type && sent.Encoding == change.PostgresBinary
		if !untouched && value.AsText(sent) != nil && value.AsText(kept) != nil {
			forSource, forTarget = speller(sent, sent), speller(kept, sent)
		}
		source.spell, target.spell = append(source.spell, forSource), append(target.spell, forTarget)
	}
	var live change.Value
	if target.flag, live, err = p.Live(); target.flag >= 0 {
		target.live = source.appendValue(nil, target.flag, live)
	}
	target.compared = source.compared
	return source, target, err
}

// speller takes a column's values to text, and that to the canonical form of another column's type.
func speller(c, as change.Column) value.Canonical {
	if as.Encoding == change.PostgresBinary {
		as.Encoding = change.PostgresText
	}
	text, canonical := value.AsText(c), value.CanonicalFor(as)
	return func(dst, data []byte) []byte { return canonical(dst, text(data)) }
}

// Digest reports false for a row that is flagged as deleted.
func (d *Digester) Digest(row change.Row) (digest Digest, live bool) {
	if d.flag >= 0 {
		if d.buffer = d.appendValue(d.buffer[:0], d.flag, row[d.flag]); string(d.buffer) != string(d.live) {
			return digest, false
		}
	}
	d.buffer = d.buffer[:0]
	for i, at := range d.compared {
		if d.buffer = d.appendValue(d.buffer, at, row[at]); i+1 == d.keyed {
			digest.Key = maphash.Bytes(seed, d.buffer)
		}
	}
	if digest.Row = maphash.Bytes(seed, d.buffer); d.keyed == 0 {
		digest.Key = digest.Row
	}
	return digest, true
}

// appendValue ends a value with its length, so that no two rows run together alike.
func (d *Digester) appendValue(dst []byte, at int, v change.Value) []byte {
	start := len(dst)
	switch {
	case v.State != change.Present:
		return binary.BigEndian.AppendUint32(dst, ^uint32(0))
	case d.spell[at] == nil:
		dst = append(dst, v.Data...)
	default:
		dst = d.spell[at](dst, v.Data)
	}
	return binary.BigEndian.AppendUint32(dst, uint32(len(dst)-start))
}

// Name shows a row's key, or its first values if it has none.
func (d *Digester) Name(row change.Row) string {
	const mostShown = 6
	columns := d.compared[:d.keyed]
	if d.keyed == 0 {
		columns = d.compared[:min(len(d.compared), mostShown)]
	}
	var parts []string
	for _, at := range columns {
		c, text := d.table.Columns[at], "NULL"
		if row[at].State == change.Present {
			text = fmt.Sprintf("%.60q", value.Printer(c)(row[at].Data))
			text = text[1 : len(text)-1]
		}
		parts = append(parts, c.Name+" = "+text)
	}
	return "(" + strings.Join(parts, ", ") + ")"
}
