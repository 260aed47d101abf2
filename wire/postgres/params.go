package postgres

import (
	"slices"

	"millrace/wire/dialect/pgtypes"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/jackc/pgproto3/v2"
)

// arguments takes a Bind message's values, one for each of oids.
func arguments(oids []uint32, msg *pgproto3.Bind) (sql.Row, error) {
	if len(msg.Parameters) != len(oids) {
		return nil, protocolViolation.Errorf("the statement takes %d parameters, and %d were supplied", len(oids), len(msg.Parameters)).
			Hintf("Give one value for each placeholder.")
	}
	formats, err := expandFormats(msg.ParameterFormatCodes, len(oids))
	if err != nil {
		return nil, err
	}
	args := make(sql.Row, len(oids))
	for i, raw := range msg.Parameters {
		if raw != nil {
			args[i] = pgtypes.Encoded{Data: slices.Clone(raw), Binary: formats[i] == binaryFormat}
		}
	}
	return args, nil
}

// expandFormats returns a format for each of n values. No code means text, and one applies to all.
func expandFormats(codes []int16, n int) ([]int16, error) {
	for _, code := range codes {
		if code != textFormat && code != binaryFormat {
			return nil, protocolViolation.Errorf("there is no format %d", code).Hintf("Use 0 for text or 1 for binary.")
		}
	}
	switch len(codes) {
	case 0:
		return make([]int16, n), nil
	case 1:
		return slices.Repeat(codes, n), nil
	case n:
		return codes, nil
	}
	return nil, protocolViolation.Errorf("%d formats were given for %d values", len(codes), n).Hintf("Give none, one, or one for each.")
}
