// Package embedded is the database that lives inside an instance: tables on Pebble, queried
// through go-mysql-server, and a source and target like any other datastore.
//
// # Invariants
//
//   - A commit is one synced batch, which holds the rows, the log of published tables' changes
//     and, for a subscription, its bookmark. Nobody sees it before it is durable.
//   - A database has one writing transaction at a time. Readers use snapshots and never wait
//     for it; nor do Publish, Pin, Mark, or the copying done by a Writer's Load.
//   - What is too large for memory (a copy, a rewritten table, a new index) is staged under
//     keys that nothing refers to until the commit.
//   - Nothing stored depends on the database's name.
//
// # Running SQL
//
// A connection has one [Session], which it must Close. The session, not go-mysql-server, runs
// transactions: do not implement sql.TransactionSession, and turn BEGIN, COMMIT, ROLLBACK and
// the savepoint statements into the Session's methods. Each statement goes like this:
//
//	ctx, statement := session.Start(ctx, text, tree) // before binding
//	… bind, analyze and run with a sql.Context made from ctx, and close the rows …
//	err = statement.End(err)                         // undoes a failure; commits if no transaction is open
//
// The provider answers with [Database.Schema] and [Database.Schemas], which find the statement
// in the context. A plan is good for its own statement only. Statements that read may stay open
// while others run, but one that writes must end before the session's next starts.
//
// The engine has databases and no schemas, so each schema is a sql.Database: "shop" is the
// schema dbo of shop, and "shop/sales" its schema sales. A view's text is stored as it is given,
// so it must not be given with those names in it.
package embedded
