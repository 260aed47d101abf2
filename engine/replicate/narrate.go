package replicate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
)

const narrationInterval = time.Second

// RefreshStatus is how far a refresh has got. Percent goes by the source's estimates.
type RefreshStatus struct {
	Table       change.TableName
	Nth, Tables int
	Rows        int64
	Percent     int
}

// copying follows one refresh.
type copying struct {
	RefreshStatus
	sizes map[change.TableID]datastore.Size
	// current is the table being copied. done and total are estimated rows: of the tables before it, and of all.
	current     change.TableID
	done, total int64
	// read counts its rows, those that the filter leaves out included.
	read int64
}

func newCopying(sizes map[change.TableID]datastore.Size) *copying {
	c := &copying{RefreshStatus: RefreshStatus{Tables: len(sizes)}, sizes: sizes}
	for _, size := range sizes {
		c.total += size.Rows
	}
	return c
}

func (c *copying) status() *RefreshStatus {
	if c == nil || c.Nth == 0 {
		return nil
	}
	status := c.RefreshStatus
	status.Percent = int(min(99, 100*(c.done+min(c.read, c.sizes[c.current].Rows))/max(c.total, 1)))
	return &status
}

func (p *progress) setCopied(m catalog.Mapping, rows, read int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.count(m.ID, func(c *catalog.Counts) { c.Copied = rows })
	c := p.copying
	if c.Rows, c.read = rows, read; c.current != m.Source.ID {
		c.Nth, c.done, c.current, c.Table = c.Nth+1, c.done+c.sizes[c.current].Rows, m.Source.ID, m.Source.Name
		p.activity = "copying " + c.Table.String()
	}
}

// remark is a sentence, and its place among others.
type remark struct {
	nth  int
	text string
}

func (p *progress) noteCopied(m catalog.Mapping, counts catalog.Counts) {
	p.update(func(p *progress) {
		p.count(m.ID, func(c *catalog.Counts) { c.Nulled += counts.Nulled })
		p.copies++
		p.copied[m.ID] = remark{p.copies, fmt.Sprintf("Copied %s to %s: %s.", m.Source.Name, m.Target, english.Plural(int(counts.Copied), "row", ""))}
	})
}

// Copies counts the tables that the Runner has copied.
func (p *progress) Copies() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.copies
}

// Narrate runs wait. Each second of that, notify hears what the subscription is doing, and of the copies after the first
// so many, unless that is negative. A line about a copy under way ends in a percentage, which commands show as a bar.
func (r *Runner) Narrate(copies int, notify datastore.Notify, wait func() error) error {
	var waiting sync.WaitGroup
	defer waiting.Wait()
	result := make(chan error, 1)
	waiting.Go(func() { result <- wait() })
	tellCopies := func() {
		r.mu.Lock()
		remarks := slices.SortedFunc(maps.Values(r.copied), func(a, b remark) int { return cmp.Compare(a.nth, b.nth) })
		r.mu.Unlock()
		for _, remark := range remarks {
			if copies >= 0 && remark.nth > copies {
				copies = remark.nth
				notify(remark.text)
			}
		}
	}
	defer tellCopies()
	for last := ""; ; {
		select {
		case err := <-result:
			return err
		case <-time.After(narrationInterval):
		}
		tellCopies()
		if line := r.doing(); line != last && line != "" {
			last = line
			notify(line)
		}
	}
}

func (r *Runner) doing() string {
	status := r.Status()
	behind := int64(r.Log.Head().LSN.Counter - status.Applied.Counter)
	switch c := status.Refresh; {
	case status.Err != nil:
		return "Held up: " + status.Err.Message
	case c != nil:
		return fmt.Sprintf("Copying %s, table %d of %d: %s rows, %d%%", c.Table, c.Nth, c.Tables, humanize.Comma(c.Rows), c.Percent)
	case status.Activity != "":
		return "At work: " + status.Activity
	case behind > 0 && status.Applied != change.LSN{} && !r.RefreshOnly:
		return fmt.Sprintf("Catching up: %s transactions to go", humanize.Comma(behind))
	}
	return ""
}
