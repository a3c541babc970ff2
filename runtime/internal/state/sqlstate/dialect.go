package sqlstate

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/gofrs/flock"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/state"
)

// Dialect is how the state's table and lock differ between databases.
type Dialect struct {
	nameType, binaryType, conflictClause string
	// lock takes a lock that the end of the process releases, so that a killed run delays no other.
	lock func(ctx context.Context, db *sql.DB, id request.Fingerprint) (unlock func() error, err error)
}

const standardConflictClause = " ON CONFLICT (spider, bucket, id) DO UPDATE SET data = excluded.data"

// The dialects.
var (
	SQLite   = Dialect{"TEXT", "BLOB", standardConflictClause, lockSQLite}
	Postgres = Dialect{"text", "bytea", standardConflictClause, lockPostgres}
	MySQL    = Dialect{
		"VARCHAR(255) CHARACTER SET ascii COLLATE ascii_bin", "LONGBLOB",
		" ON DUPLICATE KEY UPDATE data = VALUES(data)", lockMySQL,
	}
)

// lockSQLite locks a file beside the database, because SQLite's own locks would exclude the outputs too.
func lockSQLite(ctx context.Context, db *sql.DB, id request.Fingerprint) (func() error, error) {
	var path string
	err := db.QueryRowContext(ctx, "SELECT file FROM pragma_database_list WHERE name = 'main'").Scan(&path)
	if err != nil {
		return nil, err
	}
	lock := flock.New(fmt.Sprintf("%s-%x.lock", path, id[:4]))
	isLocked, err := lock.TryLock()
	if err != nil {
		return nil, err
	}
	if !isLocked {
		return nil, state.ErrLocked
	}
	return lock.Close, nil
}

func lockPostgres(ctx context.Context, db *sql.DB, id request.Fingerprint) (func() error, error) {
	number := int64(binary.BigEndian.Uint64(id[:]))
	return lockSession(ctx, db,
		fmt.Sprintf("SELECT pg_try_advisory_lock(%d)", number), fmt.Sprintf("SELECT pg_advisory_unlock(%d)", number))
}

// lockMySQL adds the database to the lock's name, because MySQL's locks cover the whole server.
func lockMySQL(ctx context.Context, db *sql.DB, id request.Fingerprint) (func() error, error) {
	name := fmt.Sprintf("CONCAT('spidergen:%x:', CRC32(DATABASE()))", id[:])
	return lockSession(ctx, db, "SELECT GET_LOCK("+name+", 0)", "SELECT RELEASE_LOCK("+name+")")
}

// lockSession holds a lock on a connection of its own.
func lockSession(ctx context.Context, db *sql.DB, lockQuery, unlockQuery string) (func() error, error) {
	connection, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	var isLocked bool
	err = connection.QueryRowContext(ctx, lockQuery).Scan(&isLocked)
	if err == nil && !isLocked {
		err = state.ErrLocked
	}
	if err != nil {
		return nil, errors.Join(err, connection.Close())
	}
	return func() error {
		// The server releases the lock of a closed connection only after a delay. If the query fails, the
		// connection is lost, and the lock with it.
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_, _ = connection.ExecContext(ctx, unlockQuery)
		_ = connection.Close()
		return nil
	}, nil
}
