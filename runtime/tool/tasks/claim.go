package tasks

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/committer/sqlstore"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// Task is a claimed row.
type Task struct {
	ID  int64
	Row jsonv.Value // a JSON object with all its columns
}

// Claim sets up to limit waiting tasks to Running, lowest id first, and returns them. Concurrent callers never
// receive the same task.
func (t *Table) Claim(ctx context.Context, limit int) ([]Task, error) {
	var claimed []Task
	var idErr error
	_, err := t.runTransaction(ctx, func(tx *transaction) error {
		rows, err := tx.sqlTx.QueryContext(ctx, fmt.Sprintf("SELECT * FROM %s WHERE state = 0 ORDER BY id LIMIT %d%s",
			t.tasks.Quoted, min(limit, maxRowsPerStatement), t.db.ForUpdate))
		if err != nil {
			return err
		}
		columns, err := rows.ColumnTypes()
		if err != nil {
			return err
		}
		var ids []int64
		claimed = nil
		err = sqlstore.ForEachRow(rows, func(values []any) error {
			var task Task
			members := make([]jsonv.Member, len(values))
			for i, raw := range values {
				members[i] = jsonv.Member{Name: columns[i].Name(), Value: convertToJSON(raw, columns[i])}
				if strings.EqualFold(members[i].Name, "id") && idErr == nil {
					task.ID, idErr = strconv.ParseInt(sqlstore.FormatValue(raw), 10, 64)
				}
			}
			task.Row = jsonv.Object(members...)
			claimed, ids = append(claimed, task), append(ids, task.ID)
			return nil
		})
		if err != nil || idErr != nil || len(ids) == 0 {
			return err
		}
		return tx.setState(Running, formatInCondition("id", ids))
	})
	if idErr != nil {
		err = usage.Errorf("task table %s: the id column must contain integers", t.tasks.Name)
	}
	if err != nil {
		return nil, err
	}
	return claimed, nil
}

func convertToJSON(raw any, column *sql.ColumnType) jsonv.Value {
	typeName := column.DatabaseTypeName()
	switch v := raw.(type) {
	case nil:
		return jsonv.Value{}
	case bool:
		return jsonv.Bool(v)
	case float64:
		if typeName == "FLOAT4" { // the driver converted it to float64, which adds digits
			return jsonv.Number(strconv.FormatFloat(v, 'f', -1, 32))
		}
		return jsonv.Number(sqlstore.FormatValue(v))
	case int64, uint64, float32:
		return jsonv.Number(sqlstore.FormatValue(v))
	case time.Time:
		if typeName == "DATE" {
			return jsonv.String(v.Format(time.DateOnly))
		}
	}
	text := sqlstore.FormatValue(raw)
	if slices.Contains([]string{"JSON", "JSONB", "DECIMAL", "NUMERIC"}, typeName) {
		if data, err := jsonv.Parse(text); err == nil {
			return data
		}
	}
	return jsonv.String(strings.ToValidUTF8(text, "\uFFFD"))
}

// SetState sets the state of the given tasks and updates the totals of the open batch. It is idempotent.
func (t *Table) SetState(ctx context.Context, state State, ids ...int64) error {
	return t.setStates(ctx, state, fmt.Sprintf("state <> %d", state), ids)
}

// EndTasks is SetState for the given tasks that are still running. It returns those that then have state: one that
// was reset meanwhile stays waiting.
func (t *Table) EndTasks(ctx context.Context, state State, ids ...int64) (isEnded map[int64]bool, err error) {
	if err := t.setStates(ctx, state, fmt.Sprintf("state = %d", Running), ids); err != nil {
		return nil, err
	}
	isEnded = map[int64]bool{}
	for chunk := range slices.Chunk(ids, maxRowsPerStatement) {
		query := fmt.Sprintf("SELECT id FROM %s WHERE state = %d AND %s",
			t.tasks.Quoted, state, formatInCondition("id", chunk))
		err := t.retryTransient(ctx, func() error {
			rows, err := t.db.QueryContext(ctx, query)
			if err != nil {
				return err
			}
			return sqlstore.ForEachRow(rows, func(values []any) error {
				isEnded[parseInt(values[0])] = true
				return nil
			})
		})
		if err != nil {
			return nil, err
		}
	}
	return isEnded, nil
}

func (t *Table) setStates(ctx context.Context, state State, condition string, ids []int64) error {
	_, err := t.runTransaction(ctx, func(tx *transaction) error {
		// Every transaction locks the batch first, so that each task is counted once.
		batch, err := tx.lockOpenBatch()
		if err != nil {
			return err
		}
		var deltas [Failed + 1]int64
		for chunk := range slices.Chunk(ids, maxRowsPerStatement) {
			where := condition + " AND " + formatInCondition("id", chunk)
			countsBefore, err := tx.countByState(where)
			if err != nil {
				return err
			}
			for oldState, count := range countsBefore {
				deltas[oldState] -= count
				deltas[state] += count
			}
			if err := tx.setState(state, where); err != nil {
				return err
			}
		}
		if batch == nil {
			return nil
		}
		batch.Succeeded += deltas[Done]
		batch.Failed += deltas[Failed]
		batch.Total = max(batch.Total, batch.Succeeded+batch.Failed) // other programs may have added tasks
		return tx.saveBatch(batch)
	})
	return err
}

// parseInt parses the value of an integer column. NULL is 0.
func parseInt(raw any) int64 {
	number, _ := strconv.ParseInt(sqlstore.FormatValue(raw), 10, 64)
	return number
}
