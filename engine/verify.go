package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"
	"github.com/google/uuid"

	"millrace/catalog"
	"millrace/engine/change"
	"millrace/engine/datastore"
	"millrace/engine/mapping"
	"millrace/engine/replicate"
)

// Verdict is what Verify found of one table.
type Verdict struct {
	Mapping catalog.Mapping
	// Tally is nil if the table was not compared.
	Tally    *replicate.Tally
	Repaired int64
}

// InDoubt reports whether differences remain, or a table that is meant to equal its source could not be compared.
func (v Verdict) InDoubt() bool {
	if v.Tally == nil {
		return mapping.Incomparable(v.Mapping) == ""
	}
	return v.Tally.Wrong() > v.Repaired
}

// errBehind means that a stopped subscription's target is not at any place where the source can be read.
var errBehind = errors.New("the target is behind its source")

// verifier is one call of Verify.
type verifier struct {
	*Engine
	sub      subscription
	verdicts []Verdict
	notify   datastore.Notify
}

// Verify compares the targets of some tables, or of all if that is empty, with what the source held at the same place in its log.
func (e *Engine) Verify(ctx context.Context, name, tables string, repair bool, notify datastore.Notify) ([]Verdict, error) {
	v := &verifier{Engine: e, notify: notify}
	err := e.withSubscription(ctx, name, func(sub subscription) (err error) {
		chosen := e.Catalog.State().MappingsOf(sub.ID)
		if tables != "" {
			chosen, err = chooseMappings(chosen, tables, "subscription "+sub.Name+" maps")
		}
		for _, m := range chosen {
			v.verdicts = append(v.verdicts, Verdict{Mapping: m})
		}
		v.sub = sub
		return err
	})
	if err == nil {
		err = v.compare(ctx)
	}
	switch behind := errors.Is(err, errBehind); {
	case repair && (behind || err == nil):
		err = v.repair(ctx, behind)
	case behind:
		err = change.NotRunning.Errorf("subscription %s is not running, and its source has changed since, so the two cannot be compared", v.sub.Name).
			Hintf("Start it with sp_cdc_start_mirror. Or give @repair = 1, which makes the target equal to the source as it is now.")
	}
	if err != nil {
		return nil, err
	}
	for _, verdict := range v.verdicts {
		v.tell(verdict)
	}
	return v.verdicts, nil
}

// left returns the mappings that can be compared, and have yet to be.
func (v *verifier) left() (left []catalog.Mapping) {
	for i := range v.verdicts {
		verdict := &v.verdicts[i]
		if now := v.Catalog.State().MappingWithID(verdict.Mapping.ID); now.Source != nil && verdict.Tally == nil {
			if verdict.Mapping = now; mapping.Incomparable(now) == "" {
				left = append(left, now)
			}
		}
	}
	return left
}

func (v *verifier) verdictOn(m catalog.Mapping) *Verdict {
	return &v.verdicts[slices.IndexFunc(v.verdicts, func(verdict Verdict) bool { return verdict.Mapping.ID == m.ID })]
}

// compare starts again, with the tables that are left, when one has been altered or copied meanwhile.
func (v *verifier) compare(ctx context.Context) error {
	const attempts = 4
	doubted := map[uuid.UUID]bool{}
	for futile := 0; futile < attempts && len(v.left()) > 0; futile++ {
		a, err := v.align(ctx)
		if errors.Is(err, replicate.ErrStopped) {
			continue
		} else if err != nil {
			return err
		}
		for _, m := range v.left() {
			at := slices.IndexFunc(a.Mappings, func(level catalog.Mapping) bool { return level.ID == m.ID })
			if at < 0 || err != nil {
				continue
			}
			var tally replicate.Tally
			if tally, err = a.Compare(ctx, a.Mappings[at], v.notify); err != nil {
				continue
			}
			// MySQL shows a TRUNCATE a moment before it logs it. So a source that alone is empty gets a second look.
			if futile = 0; tally.Compared == 0 && tally.Extra.Rows > 0 && !doubted[m.ID] {
				doubted[m.ID] = true
			} else {
				v.verdictOn(m).Tally = &tally
			}
		}
		if a.Close(); err != nil && !errors.Is(err, datastore.ErrStaleSnapshot) {
			return err
		}
	}
	return nil
}

func (v *verifier) align(ctx context.Context) (*replicate.Aligned, error) {
	r := v.runner(v.sub.ID)
	if r != nil && !r.RefreshOnly {
		return r.Align(ctx, v.left(), v.notify)
	} else if r != nil {
		return nil, cmp.Or(awaitEnd(ctx, r), replicate.ErrStopped)
	}
	config := replicate.Config{Subscription: v.sub.ID, Catalog: v.Catalog, Source: v.sub.source.db, Target: v.sub.target.datastore}
	a, err := replicate.Freeze(ctx, config, slices.DeleteFunc(v.left(), catalog.Mapping.Flagged), v.notify)
	if err != nil {
		return nil, err
	}
	behind, err := v.backlog(ctx, v.sub.source, v.sub.ID, v.Catalog.State().MappingsOf(v.sub.ID))
	switch {
	case err == nil && v.runner(v.sub.ID) != nil: // it was started just now
		err = replicate.ErrStopped
	case behind || change.Gap.Matches(err):
		err = errBehind
	case err == nil:
		return a, nil
	}
	a.Close()
	return nil, err
}

// repair mends the tables that differ. If the target is behind, that is also how the rest are compared.
func (v *verifier) repair(ctx context.Context, behind bool) error {
	var wrong []catalog.Mapping
	if behind {
		wrong = v.left()
		v.notify("Subscription " + v.sub.Name + " is not running, so the changes that it has yet to apply count as differences.")
	}
	for _, verdict := range v.verdicts {
		if verdict.Tally != nil && verdict.Tally.Wrong() > 0 {
			wrong = append(wrong, verdict.Mapping)
		}
	}
	if len(wrong) == 0 {
		return nil
	}
	if err := v.withSubscription(ctx, v.sub.Name, func(sub subscription) error {
		return v.editMappings(ctx, sub, wrong, "flagged for repair", func(s *catalog.State) {
			s.EditUnits(wrong, func(m *catalog.Mapping) {
				if m.Status != catalog.Parked {
					m.FlagForRepair()
				}
			})
		})
	}); err != nil {
		return err
	}
	r, err := v.refresh(ctx, v.sub.Name, false, func(text string) {
		if text != noneFlagged {
			v.notify(text)
		}
	})
	if err != nil {
		return err
	}
	for _, m := range wrong {
		verdict := v.verdictOn(m)
		if r != nil && verdict.Tally == nil {
			if tally, ok := r.Mended(m); ok {
				verdict.Tally = &tally
			}
		}
		if verdict.Tally != nil && v.Catalog.State().MappingWithID(m.ID).IsActive() {
			verdict.Repaired = verdict.Tally.Wrong()
		}
	}
	return nil
}

// tell names the rows that differ, or says why a table was not compared.
func (v *verifier) tell(verdict Verdict) {
	m := verdict.Mapping
	if verdict.Tally == nil {
		why := "kept being altered or copied"
		if m.Flagged() {
			why = "has yet to be copied"
		}
		v.notify(fmt.Sprintf("%s was not compared: it %s.", m.Source.Name, cmp.Or(mapping.Incomparable(m), why)))
		return
	}
	for _, f := range []struct {
		replicate.Finding
		format string
	}{
		{verdict.Tally.Missing, "%s lacks %s: %s."}, {verdict.Tally.Extra, "%s has %s too many: %s."}, {verdict.Tally.Different, "%s has other values in %s: %s."},
	} {
		if f.Rows > int64(len(f.Samples)) {
			f.Samples = append(f.Samples, "and more")
		}
		if f.Rows > 0 {
			v.notify(fmt.Sprintf(f.format, m.Target, english.Plural(int(f.Rows), "row", ""), strings.Join(f.Samples, ", ")))
		}
	}
}
