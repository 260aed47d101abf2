package value

import "errors"

// RawText begins a MySQL text that has bytes with no meaning in Unicode. No UTF-8 does. The name of its character set
// follows, then a space, then all its bytes in hex. Only a column of that character set can hold it.
const RawText byte = 0xFF

// IsRawText reports whether the value of a text column begins with RawText.
func IsRawText(data []byte) bool { return len(data) > 0 && data[0] == RawText }

// ErrRawText says why such a value fits no other column.
var ErrRawText = errors.New("it has bytes with no meaning in Unicode")
