package output

import (
	"context"

	"github.com/spidergen/spidergen/runtime/item"
)

// TransactionalStore is a Store that can publish the staged rows of a crawl atomically.
type TransactionalStore interface {
	Store
	Begin(ctx context.Context) (Transaction, error)
}

// Transaction writes to any prepared table of its database. After a [TransientError], the caller rolls it back and
// repeats it.
type Transaction interface {
	// Write is like [Store.Write]. A rejected row does not end the transaction.
	Write(ctx context.Context, table *Table, rows []item.Row) ([]RowError, error)
	Commit() error
	Rollback() error
}
