package value

import (
	"bytes"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"

	"millrace/engine/change"
)

// KeyForm returns the way to one spelling for all of a column's values that a unique index takes to be equal.
func KeyForm(c change.Column) func(data []byte) []byte {
	switch codec := Of(c); {
	case c.Encoding == change.MySQLText && types.IsTextOnly(codec.Type):
		collation := codec.Type.(sql.StringType).Collation()
		return func(data []byte) []byte {
			var weights bytes.Buffer
			if collation.WriteWeightString(&weights, string(data)) != nil {
				return data
			}
			return weights.Bytes()
		}
	case c.Type.Base == "citext" || strings.HasSuffix(c.Type.Base, ".citext"):
		return bytes.ToLower
	case c.Type.Base == pgChar:
		return func(data []byte) []byte { return bytes.TrimRight(data, " ") }
	case c.Type.Base == pgNumeric:
		return trimFraction
	}
	return func(data []byte) []byte { return data }
}
