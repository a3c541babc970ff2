package tasks

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/output/mysql"
	"github.com/spidergen/spidergen/runtime/output/postgres"
	"github.com/spidergen/spidergen/runtime/output/sqlite"
)

func TestEachDatabase(t *testing.T) {
	for name, start := range map[string]func(*testing.T) string{
		"sqlite":   func(t *testing.T) string { return "sqlite:" + filepath.Join(t.TempDir(), "tasks.db") },
		"postgres": func(t *testing.T) string { return servers.StartPostgres(t).URL },
		"mysql":    func(t *testing.T) string { return servers.StartMariaDB(t).URL },
	} {
		t.Run(name, func(t *testing.T) {
			url := start(t)
			t.Run("batch lifecycle", func(t *testing.T) { testBatchLifecycle(t, url) })
			t.Run("custom columns", func(t *testing.T) { testCustomColumns(t, url) })
			t.Run("a start time in the future", func(t *testing.T) { testFutureStartTime(t, url) })
			t.Run("lock", func(t *testing.T) { testLock(t, url) })
			t.Run("workers", func(t *testing.T) { testConcurrentWorkers(t, url) })
		})
	}
}

func testLock(t *testing.T, url string) {
	options := Options{Spider: "locked", DatabaseURL: url}
	first, second := openTable(t, options), openTable(t, options)
	assert.NoError(t, first.Lock(t.Context()))
	assert.ErrorContains(t, second.Lock(t.Context()), "task table locked_tasks: another crawl is using it")
	assert.NoError(t, openTable(t, Options{Spider: "other", DatabaseURL: url}).Lock(t.Context()))
	assert.NoError(t, first.CreateTables(t.Context())) // the lock does not block its holder
	assert.NoError(t, first.Close())
	assert.NoError(t, second.Lock(t.Context()))
}

func TestMalformedAddressIsRedacted(t *testing.T) {
	_, err := Open(t.Context(), nil, Options{DatabaseURL: "crawler:plum@tcp(127.0.0.1)/shop"})
	if err == nil || strings.Contains(err.Error(), "plum") {
		t.Error(err)
	}
}

func openTable(t *testing.T, options Options) *Table {
	table, err := Open(t.Context(), []output.Backend{sqlite.Backend, postgres.Backend, mysql.Backend}, options)
	assert.NoError(t, err)
	t.Cleanup(func() { _ = table.Close() })
	return table
}

func assertChangedCount(t *testing.T, expected int64) func(int64, error) {
	return func(actual int64, err error) {
		t.Helper()
		assert.NoError(t, err)
		if actual != expected {
			t.Fatalf("%d tasks changed, expected %d", actual, expected)
		}
	}
}

const batchOpen, batchEnded = false, true

// assertStatus compares the table's status with expected. It checks the batch's times only for consistency.
func assertStatus(t *testing.T, table *Table, expected Status, isBatchEnded bool) {
	t.Helper()
	actual, err := table.Status(t.Context())
	assert.NoError(t, err)
	if batch := actual.Batch; batch != nil {
		assert.Equal(t, batch.Start.IsZero(), false, "batch has no start time")
		assert.Equal(t, batch.End != nil && !batch.End.Before(batch.Start), isBatchEnded, "batch has ended")
		batch.Start, batch.End = time.Time{}, nil
	}
	assert.Equal(t, actual.Batch, expected.Batch, "batch")
	assert.Equal(t, actual, expected, "status")
}

func testBatchLifecycle(t *testing.T, url string) {
	ctx, table := t.Context(), openTable(t, Options{Spider: "shop", DatabaseURL: url})
	if err := table.BeginBatch(ctx, false); err == nil || !strings.Contains(err.Error(), "tasks init") {
		t.Fatalf("with no table: %v", err)
	}
	assert.NoError(t, table.CreateTables(ctx))
	assert.NoError(t, table.CreateTables(ctx))
	assertChangedCount(t, 4)(table.Add(ctx, []string{"it's", "b", "B", "c", "c"}))
	assertChangedCount(t, 0)(table.Add(ctx, []string{"b"}))
	assertStatus(t, table, Status{Waiting: 4}, batchOpen)

	assert.NoError(t, table.BeginBatch(ctx, true))
	claimed, err := table.Claim(ctx, 10)
	assert.NoError(t, err)
	if len(claimed) != 4 || *claimed[0].Row.Get("task").Text() != "it's" {
		t.Fatalf("claimed %v", claimed)
	}
	assert.NoError(t, table.SetState(ctx, Done, claimed[0].ID))
	assert.NoError(t, table.SetState(ctx, Done, claimed[0].ID))
	assert.NoError(t, table.SetState(ctx, Failed, claimed[1].ID))
	assertStatus(t, table, Status{
		Running: 2, Done: 1, Failed: 1,
		Batch: &Batch{ID: 1, Total: 4, Succeeded: 1, Failed: 1},
	}, batchOpen)

	// After a crash the batch continues.
	assert.NoError(t, table.BeginBatch(ctx, true))
	assertChangedCount(t, 2)(table.Reset(ctx, Running))
	assertStatus(t, table, Status{
		Waiting: 2, Done: 1, Failed: 1,
		Batch: &Batch{ID: 1, Total: 4, Succeeded: 1, Failed: 1},
	}, batchOpen)
	assert.NoError(t, table.SetState(ctx, Done, claimed[1].ID, claimed[2].ID))
	assert.NoError(t, table.SetState(ctx, Failed, claimed[3].ID))
	assertStatus(t, table, Status{Done: 3, Failed: 1, Batch: &Batch{ID: 1, Total: 4, Succeeded: 3, Failed: 1}},
		batchOpen)
	assert.NoError(t, table.EndBatch(ctx))
	assertStatus(t, table, Status{Done: 3, Failed: 1, Batch: &Batch{ID: 1, Total: 4, Succeeded: 3, Failed: 1}},
		batchEnded)
	assert.NoError(t, table.ReopenBatch(ctx))
	assertStatus(t, table, Status{Done: 3, Failed: 1, Batch: &Batch{ID: 1, Total: 4, Succeeded: 3, Failed: 1}},
		batchOpen)
	assert.NoError(t, table.EndBatch(ctx))

	assertChangedCount(t, 1)(table.Reset(ctx, Failed))
	assertChangedCount(t, 1)(table.Delete(ctx, claimed[0].ID, 999))
	assert.NoError(t, table.BeginBatch(ctx, true))
	assertStatus(t, table, Status{Waiting: 3, Batch: &Batch{ID: 2, Total: 3}}, batchOpen)
}

func testCustomColumns(t *testing.T, url string) {
	ctx, table := t.Context(), openTable(t, Options{Spider: "own", DatabaseURL: url, TaskTable: "cities"})
	for _, statement := range []string{
		"CREATE TABLE cities (id INTEGER PRIMARY KEY, state INTEGER, city VARCHAR(20), pages INTEGER, " +
			"budget DECIMAL(4,1), since DATE, share REAL)",
		"INSERT INTO cities VALUES (2, 0, '007', 3, 2.5, '2024-03-09', 0.1), (3, 2, 'Lyon', NULL, NULL, NULL, NULL)",
	} {
		_, err := table.db.ExecContext(ctx, statement)
		assert.NoError(t, err)
	}
	assert.NoError(t, table.BeginBatch(ctx, false))
	claimed, err := table.Claim(ctx, 10)
	assert.NoError(t, err)
	const expected = `{"id":2,"state":0,"city":"007","pages":3,"budget":2.5,"since":"2024-03-09","share":0.1}`
	if len(claimed) != 1 || claimed[0].Row.String() != expected {
		t.Fatalf("claimed %v, expected %s", claimed, expected)
	}
	assertStatus(t, table, Status{Running: 1, Done: 1, Batch: &Batch{ID: 1, Total: 2, Succeeded: 1}}, batchOpen)
}

func testConcurrentWorkers(t *testing.T, url string) {
	ctx, options := t.Context(), Options{Spider: "concurrent", DatabaseURL: url}
	table := openTable(t, options)
	assert.NoError(t, table.CreateTables(ctx))
	var tasks []string
	for i := range 1200 {
		tasks = append(tasks, fmt.Sprint(i))
	}
	assertChangedCount(t, 1200)(table.Add(ctx, tasks))
	assert.NoError(t, table.BeginBatch(ctx, false))
	var seen sync.Map
	var workers sync.WaitGroup
	for range 3 {
		worker := openTable(t, options)
		workers.Go(func() {
			for {
				claimed, err := worker.Claim(ctx, 100)
				var ids []int64
				for _, task := range claimed {
					if _, isDuplicate := seen.LoadOrStore(task.ID, true); isDuplicate {
						t.Errorf("task %d was claimed twice", task.ID)
					}
					ids = append(ids, task.ID)
				}
				if err == nil {
					err = worker.SetState(ctx, Done, ids...)
				}
				if err != nil {
					t.Error(err)
				}
				if len(ids) == 0 {
					return
				}
			}
		})
	}
	workers.Wait()
	assertStatus(t, table, Status{Done: 1200, Batch: &Batch{ID: 1, Total: 1200, Succeeded: 1200}}, batchOpen)
}

func testFutureStartTime(t *testing.T, url string) {
	localTime := time.Now().Add(8 * time.Hour)
	ctx, table := t.Context(), openTable(t, Options{Spider: "palp", DatabaseURL: url, StartTime: localTime})
	assert.NoError(t, table.CreateTables(ctx))
	assert.NoError(t, table.BeginBatch(ctx, false))
	start := assert.RequireValue(table.Status(ctx)).Batch.Start
	assert.Equal(t, start.After(time.Now()), false, "starts in the future")
	assert.NoError(t, table.BeginBatch(ctx, false))
	assert.NoError(t, table.EndBatch(ctx))
	assertStatus(t, table, Status{Batch: &Batch{ID: 1}}, batchEnded)
}
