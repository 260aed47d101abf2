package embedded

import "time"

func (d *Database) SetLimit(bytes int)                 { d.limit = bytes }
func (d *Database) SetPatience(patience time.Duration) { d.patience = patience }
func (d *Database) FormatKey() []byte                  { return d.keys.of(formatKey) }
