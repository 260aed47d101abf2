package replicate

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
)

// A table is compared in no order, since no two engines sort alike. Each side is read once, and its rows' digests are
// added up in buckets. Only if some sums differ are both read again, for the rows of those buckets. These go to
// disk, in parts whose digests fit in memory.
const (
	buckets    = 1 << 16
	partRows   = 500_000
	maxSamples = 5
)

// Tally is how a target table differs from its source.
type Tally struct {
	// Compared counts the rows that the target should have.
	Compared                  int64
	Missing, Extra, Different Finding
}

// Finding counts rows that are wrong in one way, and names the first few.
type Finding struct {
	Rows    int64
	Samples []string
}

// Wrong counts them all.
func (t Tally) Wrong() int64 { return t.Missing.Rows + t.Extra.Rows + t.Different.Rows }

func (f *Finding) note(d *mapping.Digester, row change.Row) {
	if f.Rows++; len(f.Samples) < maxSamples {
		f.Samples = append(f.Samples, d.Name(row))
	}
}

// side is one of the two sets of rows.
type side struct {
	// rows is open for the first reading, and reopen gives them again.
	rows     datastore.Rows
	reopen   func() (datastore.Rows, error)
	digester *mapping.Digester
	sums     []bucket
	parts    []*spill
	read     atomic.Int64
}

type bucket struct {
	sum  uint64
	rows int64
}

func (s *side) each(ctx context.Context, visit func(mapping.Digest, change.Row) error) (err error) {
	rows := s.rows
	if s.rows = nil; rows == nil {
		rows, err = s.reopen()
	}
	for err == nil {
		var row change.Row
		if row, err = rows(); row == nil {
			break
		}
		if digest, live := s.digester.Digest(row); live {
			err = visit(digest, row)
		}
		if err == nil && s.read.Add(1)%1024 == 0 {
			err = ctx.Err()
		}
	}
	return err
}

// diff compares one table.
type diff struct {
	Tally
	plan *mapping.Plan
	// stored describes the target's rows in the mapped columns, and read in all that are read.
	stored, read   *change.Table
	source, target side
}

// both runs work on the two sides at once.
func (d *diff) both(ctx context.Context, work func(context.Context, *side) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, s := range []*side{&d.source, &d.target} {
		group.Go(func() error { return work(ctx, s) })
	}
	return group.Wait()
}

// run fills in the tally. mend hears of each row that is wrong.
func (d *diff) run(ctx context.Context, mend func(spilled) error) error {
	if err := d.both(ctx, func(ctx context.Context, s *side) error {
		s.sums = make([]bucket, buckets)
		return s.each(ctx, func(digest mapping.Digest, _ change.Row) error {
			b := &s.sums[digest.Key%buckets]
			b.sum, b.rows = b.sum+digest.Row, b.rows+1
			return nil
		})
	}); err != nil {
		return err
	}
	var suspects int64
	for i, b := range d.source.sums {
		if d.Compared += b.rows; b != d.target.sums[i] {
			suspects += max(b.rows, d.target.sums[i].rows)
		}
	}
	parts := int((suspects + partRows - 1) / partRows)
	if parts == 0 {
		return nil
	}
	defer func() {
		for _, part := range append(d.source.parts, d.target.parts...) {
			part.close()
		}
	}()
	err := d.both(ctx, func(ctx context.Context, s *side) error { return d.spillSuspects(ctx, s, parts) })
	for i := 0; i < parts && err == nil; i++ {
		if err = d.join(d.source.parts[i], d.target.parts[i], mend); err == nil {
			err = ctx.Err()
		}
	}
	return err
}

func (d *diff) spillSuspects(ctx context.Context, s *side, parts int) error {
	for range parts {
		part, err := newSpill()
		if s.parts = append(s.parts, part); err != nil {
			return err
		}
	}
	return s.each(ctx, func(digest mapping.Digest, row change.Row) error {
		if at := digest.Key % buckets; d.source.sums[at] == d.target.sums[at] {
			return nil
		}
		return s.parts[digest.Key/buckets%uint64(parts)].add(spilled{Digest: digest, Values: row})
	})
}

// join matches the rows of one part. Rows without a key can be there many times over.
func (d *diff) join(source, target *spill, mend func(spilled) error) error {
	// surplus counts each row on the source less those on the target. wanted counts the keys of the rows that the target lacks.
	surplus, wanted, replaced := map[mapping.Digest]int32{}, map[uint64]int32{}, map[uint64]int32{}
	if err := source.each(func(row spilled) error { surplus[row.Digest]++; return nil }); err != nil {
		return err
	}
	held := map[uint64]int32{} // counts the target's rows by key
	if err := target.each(func(row spilled) error { surplus[row.Digest]--; held[row.Key]++; return nil }); err != nil {
		return err
	}
	for digest, n := range surplus {
		if n > 0 {
			wanted[digest.Key] += n
		}
	}
	if err := target.each(func(row spilled) error {
		if surplus[row.Digest] >= 0 {
			return nil
		}
		if surplus[row.Digest]++; replaced[row.Key] < wanted[row.Key] {
			replaced[row.Key]++
			row.Need = displaced
			return mend(row)
		}
		d.Extra.note(d.target.digester, row.Values)
		row.Need = extra
		if held[row.Key] > 1 || slices.ContainsFunc(d.stored.Identity, func(at int) bool { return row.Values[at].State != change.Present }) {
			row.Need = ambiguous
		}
		return mend(row)
	}); err != nil {
		return err
	}
	return source.each(func(row spilled) error {
		if surplus[row.Digest] <= 0 {
			return nil
		}
		surplus[row.Digest]--
		finding := &d.Missing
		if row.Need = missing; replaced[row.Key] > 0 {
			replaced[row.Key]--
			finding, row.Need = &d.Different, different
		}
		finding.note(d.source.digester, row.Values)
		return mend(row)
	})
}
