package sqlstore

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// Scan implements [output.Store]. It skips a row in which a value does not have its field's type, because no item
// can equal that row.
func (db *DB) Scan(
	ctx context.Context, table *output.Table, columns []output.Column, visit func([]item.Value) error,
) error {
	rows, err := db.QueryContext(ctx,
		"SELECT "+db.JoinColumnNames(columns)+" FROM "+db.ParseTableName(table.Name).Quoted)
	if err != nil {
		return err
	}
	values := make([]item.Value, len(columns))
	return ForEachRow(rows, func(rawValues []any) error {
		for i, raw := range rawValues {
			var isValid bool
			values[i], isValid = parseValue(raw, &columns[i].Shape)
			if !isValid {
				return nil
			}
		}
		return visit(values)
	})
}

func parseValue(raw any, shape *item.Shape) (item.Value, bool) {
	if raw == nil {
		return item.Value{}, true
	}
	if date, ok := raw.(time.Time); ok && shape.Kind == item.DateKind {
		raw = date.Format(time.DateOnly)
	}
	v, err := item.FromText(FormatValue(raw), shape)
	return v, err == nil
}

// FormatValue formats a value that a driver returned.
func FormatValue(raw any) string {
	switch v := raw.(type) {
	case string:
		return v
	case []byte:
		return string(v)
	case float64:
		return strconv.FormatFloat(v, 'f', -1, 64)
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano)
	}
	return fmt.Sprint(raw)
}
