package engine

import (
	"context"
	"slices"
	"sync"

	"github.com/google/uuid"

	"millrace/catalog"
)

// turns lets one change at a time be made to each datastore's definitions, and to each subscription. A change can wait
// long for its server, and must not hold up those to other datastores.
type turns struct {
	mu sync.Mutex
	// held has a channel for each turn that is taken, which is closed when it ends.
	held map[uuid.UUID]chan struct{}
}

// routing is the turn of whatever changes where mappings lead, which is checked across all datastores.
var routing = uuid.Nil

// try takes all of some turns, or returns what to wait for. A caller that waits holds none, so none can deadlock.
func (t *turns) try(ids ...uuid.UUID) (release func(), busy <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, id := range ids {
		if ended, ok := t.held[id]; ok {
			return nil, ended
		}
	}
	ended := make(chan struct{})
	for _, id := range ids {
		t.held[id] = ended
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		for _, id := range ids {
			delete(t.held, id)
		}
		close(ended)
	}, nil
}

// takeTurns waits for the turns that needs asks for. Its last call is made with those held, so what it looks up there stays true.
func (e *Engine) takeTurns(ctx context.Context, needs func(*catalog.State) ([]uuid.UUID, error)) (release func(), err error) {
	for {
		ids, err := needs(e.Catalog.State())
		if err != nil {
			return nil, err
		}
		release, busy := e.turns.try(ids...)
		if release == nil {
			select {
			case <-busy:
				continue
			case <-ctx.Done():
				return nil, ctx.Err()
			}
		}
		if now, err := needs(e.Catalog.State()); err == nil && slices.Equal(now, ids) {
			return release, nil
		}
		release()
	}
}
