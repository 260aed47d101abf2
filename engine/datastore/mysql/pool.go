package mysql

import (
	"context"
)

// read lends work a session for a short while. work may run twice, since an idle session may have been lost.
func read[T any](ctx context.Context, d *Datastore, work func(context.Context, *conn) (T, error)) (found T, err error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	for {
		c := d.takeIdle()
		fresh := c == nil
		if fresh {
			if c, err = d.connect(ctx); err != nil {
				return found, err
			}
		}
		if found, err = work(ctx, c); err == nil && !d.closed.Load() {
			select {
			case d.idle <- c:
				return found, nil
			default:
			}
		}
		if c.close(); err == nil || fresh || ctx.Err() != nil {
			return found, err
		}
	}
}

func (d *Datastore) ask(ctx context.Context, sql string) ([][]string, error) {
	return read(ctx, d, func(ctx context.Context, c *conn) ([][]string, error) { return c.ask(ctx, sql) })
}

// alone gives work a session of its own, for any time.
func (d *Datastore) alone(ctx context.Context, work func(*conn) error) error {
	c, err := d.connect(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	return work(c)
}

func (d *Datastore) takeIdle() *conn {
	select {
	case c := <-d.idle:
		return c
	default:
		return nil
	}
}

func (d *Datastore) closeIdle() {
	for c := d.takeIdle(); c != nil; c = d.takeIdle() {
		c.close()
	}
}
