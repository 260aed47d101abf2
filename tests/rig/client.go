package rig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Protocol is one of the two that Millrace speaks.
type Protocol string

// The protocols, by the names of their flags.
const (
	PostgresProtocol Protocol = "postgres"
	MySQLProtocol    Protocol = "mysql"
)

// Result is what Millrace answered, in a form that is the same for both protocols.
type Result struct {
	Columns string   // the names in the last result set, joined as a row's cells are
	Rows    []string // as Session.TryQuery gives them
	Notices []string
}

// Error is an error that Millrace raised, as opposed to a failure to reach it.
type Error struct {
	Number int
	Text   string // the cause, then the cure
}

func (e *Error) Error() string { return fmt.Sprintf("error %d: %s", e.Number, e.Text) }

// driver is a connection through one protocol's stock Go client.
type driver interface {
	run(ctx context.Context, sql string) (Result, error)
	close()
}

// Client is one connection to Millrace, opened at first use and again after the server restarts.
// It is not for concurrent use.
type Client struct {
	server   *Millrace
	protocol Protocol
	driver   driver
	pid      int // of the process that driver is connected to
}

// Connect returns a new client that logs in as admin, to master.
func (m *Millrace) Connect(protocol Protocol) *Client {
	c := &Client{server: m, protocol: protocol}
	m.t.Cleanup(c.Close)
	return c
}

// Close disconnects.
func (c *Client) Close() {
	if c.driver != nil {
		c.driver.close()
		c.driver = nil
	}
}

// Try runs a batch. If Millrace raises an error, that is an [*Error].
func (c *Client) Try(sql string) (Result, error) {
	return c.try(context.Background(), sql)
}

// Begin runs a batch on a connection of its own, and returns at once a function that waits for its outcome.
func (m *Millrace) Begin(sql string) (outcome func() error) {
	c := m.Connect(PostgresProtocol)
	done := make(chan error, 1)
	go func() {
		_, err := c.try(m.t.Context(), sql)
		done <- err
	}()
	outcome = sync.OnceValue(func() error { return <-done })
	m.t.Cleanup(func() { _ = outcome() })
	return outcome
}

func (c *Client) try(ctx context.Context, sql string) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	if c.driver == nil || c.pid != c.server.PID() {
		c.Close()
		dial := dialPostgres
		if c.protocol == MySQLProtocol {
			dial = dialMySQL
		}
		driver, err := dial(ctx, c.server.Addr(c.protocol))
		if err != nil {
			return Result{}, err
		}
		c.driver, c.pid = driver, c.server.PID()
	}
	return c.driver.run(ctx, sql)
}

// Exec runs a batch that must succeed.
func (c *Client) Exec(sql string) Result {
	c.server.t.Helper()
	result, err := c.Try(sql)
	if err != nil {
		c.server.t.Fatalf("%v\nin: %s", err, sql)
	}
	return result
}

// Query returns the rows of a batch that must succeed.
func (c *Client) Query(sql string) []string {
	c.server.t.Helper()
	return c.Exec(sql).Rows
}

// Expect checks that a query returns these rows, in this order.
func (c *Client) Expect(sql string, want ...string) {
	c.server.t.Helper()
	must(c.server.t, sameRows(sql, c.Query(sql), want))
}

// Await waits until a query returns these rows, in this order.
func (c *Client) Await(sql string, want ...string) {
	c.server.t.Helper()
	Await(c.server.t, func() error { return sameRows(sql, c.Query(sql), want) })
}

// Refuses checks that a batch raises the error of that number, and that its text has every mention.
func (c *Client) Refuses(sql string, number int, mentions ...string) (text string) {
	t := c.server.t
	t.Helper()
	_, err := c.Try(sql)
	raised, ok := errors.AsType[*Error](err)
	if !ok || raised.Number != number {
		t.Fatalf("got %v, want error %d\nin: %s", err, number, sql)
	}
	for _, mention := range mentions {
		if !strings.Contains(raised.Text, mention) {
			t.Fatalf("%v\ndoes not mention %q", raised, mention)
		}
	}
	return raised.Text
}

// ExpectVerified checks that sp_cdc_verify compares each table of a subscription, and finds nothing wrong.
func (c *Client) ExpectVerified(subscription string) {
	c.server.t.Helper()
	result := c.Exec("EXEC sys.sp_cdc_verify " + Literal(subscription))
	if len(result.Rows) == 0 || slices.ContainsFunc(result.Rows, func(row string) bool { return !strings.HasSuffix(row, "|0|0|0|0") }) {
		c.server.t.Errorf("verifying %s gave:\n%s", subscription, strings.Join(result.Notices, "\n"))
	}
}
