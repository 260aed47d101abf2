package capture

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/changelog"
)

// Cleaned is the work of one cleanup.
type Cleaned struct{ Changes, Steps int64 }

// Cleanup expires the changes that are older than the newest commit by more than retention.
// The wall clock plays no part, so nothing expires while capture is stopped.
func (s *Scanner) Cleanup(ctx context.Context, retention time.Duration, threshold int64) (Cleaned, error) {
	last, found, err := s.log.LastCommit()
	if !found {
		return Cleaned{}, err
	}
	mark, _, err := s.log.CommitFrom(last.Time.Add(-retention))
	if err != nil {
		return Cleaned{}, err
	}
	return s.Expire(ctx, mark.LSN, threshold, func(catalog.Instance) bool { return true })
}

// Expire raises the minimum LSN of some instances to mark, which takes effect at once. It then frees what no
// instance shows any more, threshold changes at a time, rounded up to a block. What a subscription holds stays.
func (s *Scanner) Expire(ctx context.Context, mark change.LSN, threshold int64, which func(catalog.Instance) bool) (cleaned Cleaned, err error) {
	err = s.inTurn(ctx, func() error {
		return s.catalog.Update(func(state *catalog.State) error {
			for _, i := range state.InstancesOf(s.database) {
				if which(i) && i.Start.Before(mark) {
					i.Start = mark
					// Some tables are truncated all day long.
					i.History = slices.DeleteFunc(slices.Clone(i.History), func(ddl catalog.DDL) bool {
						return ddl.LSN.Before(mark) && strings.HasPrefix(ddl.Command, "TRUNCATE")
					})
					state.Instances.Put(i)
				}
			}
			return nil
		})
	})
	for more := true; more && err == nil; {
		err = s.inTurn(ctx, func() (err error) {
			more, err = s.freeStep(threshold, &cleaned)
			return err
		})
	}
	if err != nil {
		return cleaned, err
	}
	if err := s.inTurn(ctx, s.forgetCommits); err != nil || cleaned.Steps == 0 {
		return cleaned, err
	}
	return cleaned, s.log.Reclaim(ctx)
}

// Remove applies an edit that deletes instances, and frees their changes.
func (s *Scanner) Remove(ctx context.Context, edit func(*catalog.State) error) error {
	if err := s.inTurn(ctx, func() error {
		if err := s.catalog.Update(edit); err != nil {
			return err
		}
		return errors.Join(s.log.Keep(s.wanted()), s.forgetCommits(), s.log.Trim())
	}); err != nil {
		return err
	}
	return s.log.Reclaim(ctx)
}

// Recover makes the log keep just what the catalog's instances show, which a crash can leave apart.
func (s *Scanner) Recover() error { return s.log.Keep(s.wanted()) }

// wanted returns the first LSN that is shown of each captured table.
func (s *Scanner) wanted() map[change.TableID]change.LSN {
	tables := map[change.TableID]change.LSN{}
	for _, i := range s.instances() {
		if first, ok := tables[i.Table]; !ok || i.Start.Before(first) {
			tables[i.Table] = i.Start
		}
	}
	return tables
}

func (s *Scanner) forgetCommits() error {
	return s.log.ForgetCommits(slices.MinFunc(append(slices.Collect(maps.Values(s.wanted())), changelog.Latest), change.LSN.Compare))
}

// freeStep lets go of some expired changes of one table, and reports whether it found any to do.
func (s *Scanner) freeStep(threshold int64, cleaned *Cleaned) (more bool, err error) {
	kept := maps.Clone(s.log.Kept())
	for table, start := range s.wanted() {
		if !kept[table].Before(start) {
			continue
		}
		var changes int64
		if kept[table], changes, err = s.stepEnd(table, changelog.Range{From: kept[table], To: start.Previous()}, threshold); err != nil {
			return false, err
		}
		if changes > 0 {
			cleaned.Changes, cleaned.Steps = cleaned.Changes+changes, cleaned.Steps+1
		}
		return true, errors.Join(s.log.Keep(kept), s.log.Trim())
	}
	return false, nil
}

// stepEnd returns the LSN that follows the first threshold changes in a range, and the rest of their block.
func (s *Scanner) stepEnd(table change.TableID, expired changelog.Range, threshold int64) (next change.LSN, changes int64, err error) {
	r, err := s.log.ReadTable(table)
	if err != nil {
		return next, 0, err
	}
	defer r.Close()
	for r.Seek(expired, false); ; {
		records, err := r.Next()
		if len(records) == 0 {
			return expired.To.Next(), changes, err
		}
		if changes >= threshold && !records[0].LSN.Before(next) {
			return next, changes, nil
		}
		changes += int64(len(slices.DeleteFunc(slices.Clone(records), func(r changelog.Record) bool { return r.Op == change.Define })))
		next = records[len(records)-1].LSN.Next()
	}
}
