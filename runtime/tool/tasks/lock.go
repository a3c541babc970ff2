package tasks

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/fnv"
	"time"

	"github.com/gofrs/flock"

	"github.com/spidergen/spidergen/runtime/internal/wait"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// lockTimeout gives a server time to notice that the previous holder was killed.
const lockTimeout = time.Second

var errLocked = errors.New("another crawl is using it")

// Lock excludes other crawls from the tasks until Close. The database or the operating system releases the lock if
// the process dies. If another crawl has it, the result is a usage error.
func (t *Table) Lock(ctx context.Context) error {
	if t.unlock != nil {
		return nil
	}
	isLocked := func(err error) bool { return errors.Is(err, errLocked) }
	err := wait.Retrier{Timeout: lockTimeout, IsTransient: isLocked}.Do(ctx, func() error {
		err := t.retryTransient(ctx, func() (err error) {
			t.unlock, err = t.tryLock(ctx)
			return err
		})
		if err == nil && t.unlock == nil {
			return errLocked
		}
		return err
	})
	if errors.Is(err, errLocked) {
		return usage.Errorf("task table %s: %w; wait until that one ends, or give both the same --redis",
			t.tasks.Name, err)
	}
	return err
}

// tryLock returns a nil unlock if another crawl has the lock.
func (t *Table) tryLock(ctx context.Context) (unlock func() error, err error) {
	hash := fnv.New32a()
	_, _ = hash.Write([]byte(t.tasks.Quoted)) // it cannot fail
	switch id := hash.Sum32(); {
	case t.db.IsMySQL:
		name := fmt.Sprintf("MD5(CONCAT('spidergen tasks %d ', COALESCE(DATABASE(), '')))", id)
		return t.tryServerLock(ctx, "SELECT GET_LOCK("+name+", 0)", "DO RELEASE_LOCK("+name+")")
	case t.db.NumberedPlaceholders: // PostgreSQL
		const query = "SELECT pg_try_advisory_xact_lock(hashtext('spidergen tasks ' || current_schema()), %d) " +
			"FROM set_config('idle_in_transaction_session_timeout', '0', true)"
		return t.tryServerLock(ctx, fmt.Sprintf(query, int32(id)), "")
	default:
		return t.tryFileLock(ctx, id)
	}
}

// tryServerLock holds a transaction open, so that a connection pooler keeps the server session that has the lock.
func (t *Table) tryServerLock(ctx context.Context, lockQuery, unlockQuery string) (unlock func() error, err error) {
	tx, err := t.db.BeginTx(context.WithoutCancel(ctx), nil)
	if err != nil {
		return nil, err
	}
	var isLocked sql.NullBool
	err = tx.QueryRowContext(ctx, lockQuery).Scan(&isLocked)
	if err != nil || !isLocked.Bool {
		_ = tx.Rollback() // the transaction has changed nothing
		return nil, err
	}
	return func() (err error) {
		if unlockQuery != "" {
			ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
			defer cancel()
			_, err = tx.ExecContext(ctx, unlockQuery)
		}
		return errors.Join(err, tx.Rollback())
	}, nil
}

// tryFileLock locks a file beside a SQLite database.
func (t *Table) tryFileLock(ctx context.Context, id uint32) (unlock func() error, err error) {
	var path string
	const query = "SELECT file FROM pragma_database_list WHERE name = 'main'"
	if err := t.db.QueryRowContext(ctx, query).Scan(&path); err != nil {
		return nil, err
	}
	lock := flock.New(fmt.Sprintf("%s-%08x.lock", path, id))
	isLocked, err := lock.TryLock()
	if err != nil || !isLocked {
		return nil, err
	}
	return lock.Close, nil
}
