// Package mysql writes items to MySQL or MariaDB.
package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/go-sql-driver/mysql"

	"github.com/spidergen/spidergen/runtime/internal/committer/sqlstore"
	"github.com/spidergen/spidergen/runtime/internal/state/sqlstate"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// Backend handles mysql://USER:PASSWORD@HOST/DATABASE, with go-sql-driver's options.
var Backend = output.Backend{Name: "mysql", Store: openStore, State: sqlstate.NewOpener(openStore, sqlstate.MySQL)}

func openStore(ctx context.Context, address string) (output.Store, error) {
	config, err := parseConfig(address)
	if err != nil {
		return nil, usage.Wrap(err)
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, usage.Wrap(err)
	}
	db := sql.OpenDB(connector)
	var server serverInfo
	// Keys must be compared with case, accents and trailing spaces. MySQL and MariaDB name that collation
	// differently.
	err = db.QueryRowContext(ctx, `SELECT @@max_allowed_packet, COALESCE(MAX(collation_name), 'utf8mb4_bin')
		FROM information_schema.collations WHERE collation_name IN ('utf8mb4_0900_bin', 'utf8mb4_nopad_bin')`).
		Scan(&server.maxPacketSize, &server.binaryCollation)
	if err == nil {
		server.requiresPrimaryKey, err = queryRequiresPrimaryKey(ctx, db)
	}
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return sqlstore.New(ctx, db, sqlstore.Dialect{
		IsMySQL: true, CaseInsensitiveColumns: true, MaxArguments: 4000,
		ColumnType: server.getColumnType, SerialPrimaryKey: "BIGINT AUTO_INCREMENT PRIMARY KEY",
		ForUpdate:          " FOR UPDATE",
		TableOptions:       "ENGINE=InnoDB DEFAULT CHARSET=utf8mb4",
		RequiresPrimaryKey: server.requiresPrimaryKey,
		ColumnQuery:        buildColumnQuery, ClassifyColumn: classifyColumn,
		UniqueIndexQuery: buildUniqueIndexQuery, FormatAlteration: formatAlteration,
		ConvertValue: server.convertValue, ClassifyError: classifyError,
	})
}

type serverInfo struct {
	maxPacketSize      int
	binaryCollation    string
	requiresPrimaryKey bool
}

func (server serverInfo) getColumnType(kind item.Kind, keyCount int) string {
	if keyCount > 0 && (kind == item.StringKind || kind.IsNested()) {
		// An index key is at most 3,072 bytes, and a character takes up to four.
		return fmt.Sprintf("VARCHAR(%d) CHARACTER SET utf8mb4 COLLATE %s", 768/keyCount, server.binaryCollation)
	}
	return cmp.Or(map[item.Kind]string{
		item.StringKind: "LONGTEXT CHARACTER SET utf8mb4", item.IntKind: "BIGINT", item.FloatKind: "DOUBLE",
		item.DecimalKind: fmt.Sprintf("DECIMAL(%d,%d)", output.DecimalPrecision, output.DecimalScale),
		item.BoolKind:    "BOOLEAN", item.DateKind: "DATE", item.TimeKind: "DATETIME(6)",
	}[kind], "JSON")
}

func (server serverInfo) convertValue(v item.Value, shape *item.Shape) (any, error) {
	switch v.Kind() {
	case item.TimeKind:
		return v.Time().UTC().Format("2006-01-02 15:04:05.999999"), nil
	case item.DecimalKind: // even strict mode rounds a decimal silently
		if err := output.CheckDecimal(v.Decimal()); err != nil {
			return nil, err
		}
	}
	arg := sqlstore.ConvertValue(v, shape)
	// The server would close the connection, which would be misclassified as transient.
	if text, _ := arg.(string); len(text) > server.maxPacketSize-1024 {
		return nil, fmt.Errorf("value of %d bytes exceeds the server's max_allowed_packet of %d", len(text),
			server.maxPacketSize)
	}
	return arg, nil
}

func classifyError(err error) sqlstore.ErrorClass {
	serverError, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return sqlstore.Transient
	}
	switch serverError.Number {
	case 1040, 1205, 1317, 1927: // too many connections, lock wait, interrupted, killed
		return sqlstore.Transient
	case 1290, 1792, 1836: // read-only server, transaction or storage engine
		return sqlstore.Transient
	case 1118, 1265, 1366, 3819: // row too large, value truncated, invalid value, MySQL's CHECK
		return sqlstore.InvalidRow
	}
	switch string(serverError.SQLState[:2]) {
	case "08", "40": // connection, deadlock
		return sqlstore.Transient
	case "22", "23", "45": // data, constraint, trigger
		return sqlstore.InvalidRow
	}
	return sqlstore.Fatal
}
