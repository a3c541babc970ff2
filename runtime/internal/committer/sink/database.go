package sink

import (
	"context"
	"fmt"
	"time"

	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// databaseSink writes to an [output.Store].
type databaseSink struct {
	outputInfo
	store  output.Store
	tables tableGroup
}

func openDatabase(ctx context.Context, info outputInfo, backend output.Backend, tables tableGroup) (sink, error) {
	store, err := backend.Store(ctx, info.address.URL())
	if err != nil {
		return nil, err
	}
	for _, table := range tables {
		if err := info.retryTransient(ctx, func() error { return store.Prepare(ctx, table.Table) }); err != nil {
			_ = store.Close()
			return nil, fmt.Errorf("table %s: %w", table.Name, err)
		}
	}
	return &databaseSink{info, store, tables}, nil
}

func (s *databaseSink) write(ctx context.Context, rows []item.Row) ([]output.RowError, error) {
	return s.writeTables(rows, func(table *output.Table, rows []item.Row) (rowErrors []output.RowError, err error) {
		err = s.retryTransient(ctx, func() (err error) {
			rowErrors, err = s.writeWithTimeout(ctx, s.store.Write, table, rows)
			return err
		})
		return rowErrors, err
	})
}

// writeWithTimeout turns an unresponsive server into a transient error.
func (s *databaseSink) writeWithTimeout(
	ctx context.Context, write func(context.Context, *output.Table, []item.Row) ([]output.RowError, error),
	table *output.Table, rows []item.Row,
) ([]output.RowError, error) {
	ctx, cancel := context.WithTimeout(ctx, max(s.options.RetryTimeout, time.Minute))
	defer cancel()
	return write(ctx, table, rows)
}

// writeTables calls write with the rows of each table.
func (s *databaseSink) writeTables(
	rows []item.Row, write func(*output.Table, []item.Row) ([]output.RowError, error),
) ([]output.RowError, error) {
	var rejected []output.RowError
	for _, table := range s.tables {
		tableRows, indexes := make([]item.Row, 0, len(rows)), make([]int, 0, len(rows))
		for i, row := range rows {
			if row.Type == table.Type {
				tableRows, indexes = append(tableRows, table.convertRow(row)), append(indexes, i)
			}
		}
		if len(tableRows) == 0 {
			continue
		}
		rowErrors, err := write(table.Table, tableRows)
		if err != nil {
			return nil, fmt.Errorf("table %s: %w", table.Name, err)
		}
		for _, rowError := range rowErrors {
			rejected = append(rejected, output.RowError{Index: indexes[rowError.Index], Err: rowError.Err})
		}
	}
	return rejected, nil
}

// scanKeys implements [Set.ScanKeys]. It returns false if the database has no column for one of fields.
func (s *databaseSink) scanKeys(
	ctx context.Context, itemType *item.Type, fields []int, visit func([]byte) error,
) (hasColumns bool, err error) {
	table := s.tables.findTable(itemType)
	if table == nil {
		return false, nil
	}
	var columns []output.Column
	for _, index := range fields {
		column, ok := table.FindColumn(itemType.Fields[index].Name)
		if !ok {
			return false, nil
		}
		columns = append(columns, column)
	}
	var key []byte
	return true, s.store.Scan(ctx, table.Table, columns, func(values []item.Value) error {
		key = key[:0]
		for _, value := range values {
			key = value.AppendKey(key)
		}
		return visit(key)
	})
}

func (s *databaseSink) close(context.Context, Outcome) error { return s.store.Close() }
