package debezium

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math"
	"strconv"
)

// Well-known binary begins with its byte order and its kind. We write it little-endian.
const (
	wkbLittleEndian                     = 1
	wkbPoint, wkbLineString, wkbPolygon = 1, 2, 3
	wkbHeader, wkbPointSize             = 5, 16
)

var little = binary.LittleEndian

func geometrySchema(s schema, name string, version int, doc string) schema {
	return s.named("io.debezium.data.geometry."+name, version).documented(doc)
}

var pointSchema = geometrySchema(
	structOf(doubleType.field("x"), doubleType.field("y"), bytesType.optional("wkb"), int32Type.optional("srid")), "Point", 1, "Geometry (POINT)")

func pointForm(write writer) form {
	origin, _ := appendPointAt(nil, 0, 0, 0)
	return form{schema: pointSchema, write: write, zero: string(origin)}
}

func geometryForm(name string, write writer) form {
	extensions := schema{head: `"type":"map","keys":` + stringType.field("") + `,"values":` + stringType.field("")}
	s := structOf(bytesType.field("wkb"), int32Type.optional("srid"), extensions.optional("extensions"))
	return form{geometrySchema(s, name, 2, name), write, null, `{"wkb":` + markerBytes + `,"srid":null,"extensions":null}`}
}

var lineForm = form{
	schema: geometrySchema(structOf(doubleType.field("a"), doubleType.field("b"), doubleType.field("c")), "Line", 1, "Geometry (LINE)"),
	zero:   null,
	write: func(dst, data []byte) ([]byte, error) {
		c := coordinates{rest: data}
		for _, name := range [...]string{`{"a":`, `,"b":`, `,"c":`} {
			dst = appendFloat(append(dst, name...), c.next(), 64)
		}
		return append(dst, '}'), c.err
	},
}

var circleForm = form{
	schema: geometrySchema(structOf(pointSchema.field("center"), doubleType.field("radius")), "Circle", 1, "Geometry (CIRCLE)"),
	zero:   null,
	write: func(dst, data []byte) ([]byte, error) {
		c := coordinates{rest: data}
		dst, _ = appendPointAt(append(dst, `{"center":`...), c.next(), c.next(), 0)
		return append(appendFloat(append(dst, `,"radius":`...), c.next(), 64), '}'), c.err
	},
}

// coordinates reads the numbers of one of PostgreSQL's geometric values.
type coordinates struct {
	rest []byte
	err  error
}

const punctuation = "()[]{}<>,"

func (c *coordinates) more() bool {
	c.rest = bytes.TrimLeft(c.rest, punctuation)
	return len(c.rest) > 0
}

func (c *coordinates) next() float64 {
	c.more()
	end := max(bytes.IndexAny(c.rest, punctuation), 0)
	n, err := strconv.ParseFloat(string(c.rest[:end]), 64)
	if c.rest = c.rest[end:]; err != nil {
		c.rest, c.err = nil, errMalformed
	}
	return n
}

func appendPair(dst []byte, x, y float64) []byte {
	const quietNaN = 0x7FF8 << 48 // Java's, which is not Go's
	for _, n := range [...]float64{x, y} {
		bits := math.Float64bits(n)
		if math.IsNaN(n) {
			bits = quietNaN
		}
		dst = little.AppendUint64(dst, bits)
	}
	return dst
}

func appendSRID(dst []byte, srid uint32) []byte {
	if dst = append(dst, `,"srid":`...); srid == 0 {
		return append(dst, null...)
	}
	return strconv.AppendInt(dst, int64(int32(srid)), 10)
}

func appendPointAt(dst []byte, x, y float64, srid uint32) ([]byte, error) {
	dst = appendFloat(append(dst, `{"x":`...), x, 64)
	dst = append(appendFloat(append(dst, `,"y":`...), y, 64), `,"wkb":`...)
	dst, err := rewrite(appendPair(little.AppendUint32(append(dst, wkbLittleEndian), wkbPoint), x, y), len(dst), appendBase64)
	return append(appendSRID(dst, srid), '}'), err
}

func appendPoint(dst, data []byte) ([]byte, error) {
	c := coordinates{rest: data}
	dst, _ = appendPointAt(dst, c.next(), c.next(), 0)
	return dst, c.err
}

// figureForm is that of an lseg or a path, which is a line string, or of a box or a polygon, which is one ring.
func figureForm(name string) form {
	return geometryForm("Geometry", func(dst, data []byte) ([]byte, error) {
		dst = append(dst, `{"wkb":`...)
		start, ring, c := len(dst), name == "box" || name == "polygon", coordinates{rest: data}
		if dst = append(dst, wkbLittleEndian); ring {
			dst = little.AppendUint32(little.AppendUint32(dst, wkbPolygon), 1)
		} else {
			dst = little.AppendUint32(dst, wkbLineString)
		}
		dst = little.AppendUint32(dst, 0)
		first, x, y := len(dst), c.next(), c.next()
		if dst = appendPair(dst, x, y); name == "box" {
			left, bottom := c.next(), c.next()
			dst = appendPair(appendPair(appendPair(dst, x, bottom), left, bottom), left, y)
		}
		for c.more() {
			dst = appendPair(dst, c.next(), c.next())
		}
		if ring {
			dst = appendPair(dst, x, y)
		}
		little.PutUint32(dst[first-4:], uint32((len(dst)-first)/wkbPointSize))
		dst, _ = rewrite(dst, start, appendBase64)
		dst = append(append(append(dst, `,"srid":null,"extensions":{"type":"`...), name...), '"')
		if name == "path" && bytes.HasPrefix(data, []byte("(")) {
			dst = append(dst, `,"closed":"true"`...)
		}
		return append(dst, "}}"...), c.err
	})
}

func appendGeometry(dst, wkb []byte, srid uint32) ([]byte, error) {
	dst, err := appendBase64(append(dst, `{"wkb":`...), wkb)
	return append(appendSRID(dst, srid), `,"extensions":null}`...), err
}

// appendPostGIS takes extended well-known binary, in hex. A flag in its kind says that an SRID follows.
func appendPostGIS(dst, data []byte) ([]byte, error) {
	const hasSRID = 0x20000000
	out, err := hex.AppendDecode(dst, data)
	if err != nil || len(out)-len(dst) < wkbHeader+4 {
		return nil, errMalformed
	}
	return rewrite(out, len(dst), func(dst, wkb []byte) ([]byte, error) {
		var order binary.ByteOrder = little
		if wkb[0] != wkbLittleEndian {
			order = binary.BigEndian
		}
		if order.Uint32(wkb[1:])&hasSRID == 0 {
			return appendGeometry(dst, wkb, 0)
		}
		return appendGeometry(dst, wkb, order.Uint32(wkb[wkbHeader:]))
	})
}

// MySQL has an SRID of four bytes, and then little-endian well-known binary.
const sridSize = 4

func appendMySQLGeometry(dst, data []byte) ([]byte, error) {
	if len(data) < sridSize+wkbHeader {
		return nil, errMalformed
	}
	return appendGeometry(dst, data[sridSize:], little.Uint32(data))
}

func appendMySQLPoint(dst, data []byte) ([]byte, error) {
	if len(data) != sridSize+wkbHeader+wkbPointSize {
		return nil, errMalformed
	}
	pair := data[sridSize+wkbHeader:]
	return appendPointAt(dst, math.Float64frombits(little.Uint64(pair)), math.Float64frombits(little.Uint64(pair[8:])), little.Uint32(data))
}
