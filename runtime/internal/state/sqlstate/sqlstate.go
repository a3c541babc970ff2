// Package sqlstate is the state store in a SQLite, PostgreSQL or MySQL database. All spiders share one table.
package sqlstate

import (
	"bytes"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/committer/sqlstore"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/state"
	"github.com/spidergen/spidergen/runtime/output"
)

// TableName is the table that holds the state. Its columns are a stored format.
const TableName = "spidergen_state"

// lockBucket holds the token of the last run that took each lock. A database releases a lock when its connection
// drops, and the token then tells whether another run has taken it.
const lockBucket = "locks"

// The limits of one statement.
const (
	maxRowCount  = 200
	maxValueSize = 1 << 20
)

type store struct {
	db      *sqlstore.DB
	dialect Dialect
	spider  string

	lockKey   state.Key
	lockToken []byte       // nil without a lock
	unlock    func() error // nil without a lock
}

// NewOpener returns the opener of the state in the databases that connect opens.
func NewOpener(connect func(context.Context, string) (output.Store, error), dialect Dialect) state.Opener {
	return func(ctx context.Context, url, spider string) (state.Store, error) {
		connection, err := connect(ctx, url)
		if err != nil {
			return nil, err
		}
		s := &store{db: connection.(*sqlstore.DB), dialect: dialect, spider: spider}
		if err := s.createTable(ctx); err != nil {
			return nil, errors.Join(fmt.Errorf("table %s: %w", TableName, err), s.Close())
		}
		return s, nil
	}
}

func (s *store) createTable(ctx context.Context) error {
	hasTable := func() bool {
		_, err := s.db.QueryColumnNames(ctx, s.db.ParseTableName(TableName))
		return err == nil
	}
	if hasTable() { // checked first, because a user may lack the CREATE privilege
		return nil
	}
	_, err := s.db.ExecContext(ctx, fmt.Sprintf("CREATE TABLE %s (spider %s NOT NULL, bucket VARCHAR(64) NOT NULL, "+
		"id VARCHAR(24) NOT NULL, data %s NOT NULL, PRIMARY KEY (spider, bucket, id)) %s",
		TableName, s.dialect.nameType, s.dialect.binaryType, s.db.TableOptions))
	if err != nil && hasTable() { // another process has created it
		return nil
	}
	return s.db.MarkTransient(err)
}

// Lock ignores owner, because the workers of a distributed crawl keep their state on Redis.
func (s *store) Lock(ctx context.Context, name, _ string) (err error) {
	hash := request.Hash([]byte(s.spider + "\x00" + name))
	if s.unlock == nil {
		s.unlock, err = s.dialect.lock(ctx, s.db.DB, hash)
	}
	if errors.Is(err, state.ErrLocked) {
		return err
	} else if err != nil {
		return s.db.MarkTransient(err)
	}
	key, token := state.Key(hash[:]), []byte(rand.Text())
	if err := s.Commit(ctx, state.NewBatch(state.Write{Bucket: lockBucket, Key: key, Value: token})); err != nil {
		return err
	}
	s.lockKey, s.lockToken = key, token
	return nil
}

// formatCondition returns the WHERE clause and the arguments that select keys, or the whole bucket for nil.
func (s *store) formatCondition(bucket string, keys []state.Key) (string, []any) {
	text := fmt.Appendf(nil, " WHERE spider = %s AND bucket = %s", s.db.FormatPlaceholder(1), s.db.FormatPlaceholder(2))
	args, separator := []any{s.spider, bucket}, " AND id IN ("
	for _, key := range keys {
		args = append(args, hex.EncodeToString(key[:]))
		text = append(append(text, separator...), s.db.FormatPlaceholder(len(args))...)
		separator = ","
	}
	if keys != nil {
		text = append(text, ')')
	}
	return string(text), args
}

func (s *store) queryValues(
	ctx context.Context, bucket string, keys []state.Key, visit func(state.Key, []byte) error,
) error {
	condition, args := s.formatCondition(bucket, keys)
	rows, err := s.db.QueryContext(ctx, "SELECT id, data FROM "+TableName+condition, args...)
	if err != nil {
		return s.db.MarkTransient(err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var id, value []byte
		if err := rows.Scan(&id, &value); err != nil {
			return err
		}
		key, err := hex.AppendDecode(nil, id)
		if err != nil || len(key) != len(state.Key{}) {
			return fmt.Errorf("table %s has the invalid id %q", TableName, id)
		}
		if err := visit(state.Key(key), value); err != nil {
			return err
		}
	}
	return s.db.MarkTransient(rows.Err())
}

func (s *store) Get(ctx context.Context, bucket string, keys []state.Key) ([][]byte, error) {
	values := make([][]byte, 0, len(keys))
	for chunk := range slices.Chunk(keys, maxRowCount) {
		found := map[state.Key][]byte{}
		err := s.queryValues(ctx, bucket, chunk, func(key state.Key, value []byte) error {
			found[key] = value
			return nil
		})
		if err != nil {
			return nil, err
		}
		for _, key := range chunk {
			values = append(values, found[key])
		}
	}
	return values, nil
}

func (s *store) Scan(ctx context.Context, bucket string, visit func(state.Key, []byte) error) error {
	return s.queryValues(ctx, bucket, nil, visit)
}

func (s *store) Commit(ctx context.Context, batch state.Batch) error {
	err := s.db.RunTransaction(ctx, func(tx *sql.Tx) error { return s.commitIn(ctx, tx, batch) })
	return s.markTransient(err)
}

// CommitIn is Commit in the transaction of an output on the same database.
func (s *store) CommitIn(ctx context.Context, tx output.Transaction, batch state.Batch) error {
	return s.markTransient(s.commitIn(ctx, tx.(*sqlstore.Transaction).Tx, batch))
}

// permanentError is an error that does not come from the driver, so the driver must not classify it.
type permanentError struct{ error }

func (s *store) markTransient(err error) error {
	if permanent, ok := errors.AsType[permanentError](err); ok {
		return permanent.error
	}
	return s.db.MarkTransient(err)
}

func (s *store) commitIn(ctx context.Context, tx *sql.Tx, batch state.Batch) error {
	if err := s.checkLock(ctx, tx); err != nil {
		return err
	}
	pending, bucket, size := map[state.Key][]byte{}, "", 0
	for write, err := range batch {
		if err != nil {
			return permanentError{err}
		}
		size += len(write.Value)
		if write.Bucket != bucket || len(pending) == maxRowCount || size > maxValueSize {
			if err := s.writeValues(ctx, tx, bucket, pending); err != nil {
				return err
			}
			clear(pending)
			bucket, size = write.Bucket, len(write.Value)
		}
		pending[write.Key] = bytes.Clone(write.Value)
	}
	return s.writeValues(ctx, tx, bucket, pending)
}

func (s *store) checkLock(ctx context.Context, tx *sql.Tx) error {
	if s.lockToken == nil {
		return nil
	}
	var token []byte
	condition, args := s.formatCondition(lockBucket, []state.Key{s.lockKey})
	err := tx.QueryRowContext(ctx, "SELECT data FROM "+TableName+condition+s.db.ForUpdate, args...).Scan(&token)
	if errors.Is(err, sql.ErrNoRows) || err == nil && !bytes.Equal(token, s.lockToken) {
		return permanentError{state.ErrLockLost}
	}
	return err
}

func (s *store) writeValues(ctx context.Context, tx *sql.Tx, bucket string, values map[state.Key][]byte) error {
	const columnCount = 4
	var deletedKeys []state.Key
	var args []any
	for key, value := range values {
		if len(value) == 0 {
			deletedKeys = append(deletedKeys, key)
		} else {
			args = append(args, s.spider, bucket, hex.EncodeToString(key[:]), value)
		}
	}
	if args != nil {
		query := "INSERT INTO " + TableName + " (spider, bucket, id, data) VALUES " +
			s.db.FormatPlaceholderRows(len(args)/columnCount, columnCount) + s.dialect.conflictClause
		if _, err := tx.ExecContext(ctx, query, args...); err != nil {
			return err
		}
	}
	if deletedKeys == nil {
		return nil
	}
	condition, args := s.formatCondition(bucket, deletedKeys)
	_, err := tx.ExecContext(ctx, "DELETE FROM "+TableName+condition, args...)
	return err
}

func (s *store) Close() error {
	var err error
	if s.unlock != nil {
		err = s.unlock()
	}
	return errors.Join(err, s.db.Close())
}
