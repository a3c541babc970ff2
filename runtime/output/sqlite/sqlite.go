// Package sqlite writes items to a SQLite file.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/spidergen/spidergen/runtime/internal/committer/sqlstore"
	"github.com/spidergen/spidergen/runtime/internal/state/sqlstate"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// Backend handles sqlite:PATH.
var Backend = output.Backend{Name: "sqlite", Store: openStore, State: sqlstate.NewOpener(openStore, sqlstate.SQLite)}

func openStore(ctx context.Context, address string) (output.Store, error) {
	path := output.ParseSQLitePath(address)
	if path == "" {
		return nil, usage.Errorf("the address has no file path: expected sqlite:PATH")
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	_, statErr := os.Stat(path)
	const options = "?_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=cache_size(-32000)" +
		"&_pragma=wal_autocheckpoint(8000)"
	db, err := sql.Open("sqlite", "file:"+url.PathEscape(path)+options)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if statErr != nil {
		// With a write-ahead log, commits are cheaper and readers do not block them. An existing file keeps its
		// journal mode. An error here means that another worker is creating the same file.
		_, _ = db.ExecContext(ctx, "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL")
	}
	return sqlstore.New(ctx, db, sqlstore.Dialect{
		CaseInsensitiveColumns: true, MaxArguments: 1000,
		ColumnType: getColumnType, SerialPrimaryKey: "INTEGER PRIMARY KEY AUTOINCREMENT",
		TimeKeyMigration: timeKeyMigration, ColumnQuery: buildColumnQuery, ClassifyColumn: classifyColumn,
		UniqueIndexQuery: buildUniqueIndexQuery, FormatAlteration: formatAlteration,
		ConvertValue: convertValue, ClassifyError: classifyError,
	})
}

func getColumnType(kind item.Kind, _ int) string {
	switch kind {
	case item.IntKind, item.BoolKind:
		return "INTEGER"
	case item.FloatKind:
		return "REAL"
	case item.DecimalKind:
		return "" // any type affinity would convert the numbers to text, or round the long ones
	}
	return "TEXT"
}

// timeLayout has a fixed width, so that text order is chronological order.
const timeLayout = "2006-01-02T15:04:05.000000000Z"

// timeKeyMigration pads the fraction of RFC 3339 keys to timeLayout, so that an upsert finds their rows.
const timeKeyMigration = `UPDATE OR IGNORE %s
	SET %s = substr(%[2]s, 1, 19) || '.' || substr(rtrim(substr(%[2]s, 21), 'Z') || '000000000', 1, 9) || 'Z'
	WHERE length(%[2]s) < 30 AND %[2]s GLOB '????-??-??T??:??:??*Z'`

func convertValue(v item.Value, shape *item.Shape) (any, error) {
	switch v.Kind() {
	case item.DecimalKind:
		// A number sorts and sums correctly, so text is used only where a float would lose digits.
		text := string(v.AppendText(make([]byte, 0, 32), shape))
		if !strings.Contains(text, ".") {
			if n, err := strconv.ParseInt(text, 10, 64); err == nil {
				return n, nil
			}
		}
		if f, _ := strconv.ParseFloat(text, 64); len(text) <= 15 || sqlstore.FormatValue(f) == text {
			return f, nil
		}
		return text, nil
	case item.TimeKind:
		return v.Time().UTC().Format(timeLayout), nil
	}
	return sqlstore.ConvertValue(v, shape), nil
}

func classifyError(err error) sqlstore.ErrorClass {
	if sqliteError, ok := errors.AsType[*sqlite.Error](err); ok {
		switch sqliteError.Code() & 0xff {
		case codes.SQLITE_BUSY, codes.SQLITE_LOCKED:
			return sqlstore.Transient
		case codes.SQLITE_CONSTRAINT, codes.SQLITE_MISMATCH, codes.SQLITE_TOOBIG:
			return sqlstore.InvalidRow
		}
	}
	return sqlstore.Fatal
}
