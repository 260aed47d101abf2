package session

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"millrace/engine/change"
	"millrace/procs"
	"millrace/wire/dialect"
)

const (
	// firstOwnError is RAISERROR's number, and the lowest that THROW takes.
	firstOwnError = 50000
	// Up to this severity, a message is only information.
	informational = 10
)

func (e execution) raise(r *dialect.Raise) (err error) {
	args := make([]procs.Value, len(r.Args))
	for i, arg := range r.Args {
		if args[i], err = e.argument(arg); err != nil {
			return err
		}
	}
	message, level := args[0], args[1]
	if r.Throw {
		level, message = message, level
	}
	text, isText := message.SQL().(string)
	if !isText && !message.IsNull() {
		return change.NotSupported.Errorf("raising a message by its number is not supported").Hintf("Give its text.")
	}
	if level, err = level.Convert(procs.BigInt); err != nil {
		return err
	}
	n, _ := level.SQL().(int64)
	switch {
	case r.Throw && (n < firstOwnError || n > math.MaxUint16):
		return change.InvalidArgument.Errorf("THROW cannot raise the error %d", n).Hintf("Give a number from %d to %d.", firstOwnError, math.MaxUint16)
	case r.Throw:
		return change.Code{Number: uint16(n), SQLState: "P0001"}.Errorf("%s", text)
	}
	if text, err = substitute(text, args[3:]); err != nil {
		return err
	}
	if n > informational {
		return change.Code{Number: firstOwnError, SQLState: "P0001"}.Errorf("%s", text)
	}
	e.notice(text)
	return nil
}

// conversion is one of RAISERROR's, which are C's: its flags and sizes, and its letter.
var conversion = regexp.MustCompile(`%([-+0# ]*\d{0,4}(?:\.\d{1,4})?)(?:h|l|I64)?(.?)`)

func substitute(message string, values []procs.Value) (text string, err error) {
	text = conversion.ReplaceAllStringFunc(message, func(written string) string {
		parts := conversion.FindStringSubmatch(written)
		if written == "%%" {
			return "%"
		}
		value := procs.Null
		if len(values) > 0 {
			value, values = values[0], values[1:]
		}
		number, notNumber := value.Convert(procs.BigInt)
		switch flags, letter := parts[1], parts[2]; {
		case letter == "" || !strings.Contains("sdiuoxX", letter):
			err = change.Code{Number: 2787, SQLState: "22023"}.Errorf("RAISERROR has no conversion %s", written).Hintf("Use %%s or %%d, and write %%%% for a percent sign.")
		case value.IsNull():
			return "(null)"
		case letter == "s":
			return fmt.Sprintf("%"+flags+"s", value.String())
		case notNumber != nil:
			err = notNumber
		default:
			return fmt.Sprintf("%"+flags+strings.NewReplacer("i", "d", "u", "d").Replace(letter), number.SQL())
		}
		return written
	})
	return text, err
}
