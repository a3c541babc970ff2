package state_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/state"
	"github.com/spidergen/spidergen/runtime/internal/state/filestate"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
	"github.com/spidergen/spidergen/runtime/internal/testutil/statetest"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/output/mysql"
	"github.com/spidergen/spidergen/runtime/output/postgres"
	"github.com/spidergen/spidergen/runtime/output/sqlite"
	"github.com/spidergen/spidergen/runtime/redis"
)

func runSuite(t *testing.T, backend output.Backend, url string) {
	statetest.Run(t, func(spider string) (state.Store, error) { return backend.State(t.Context(), url, spider) })
}

func TestJobDirectory(t *testing.T) {
	root := t.TempDir()
	statetest.Run(t, func(spider string) (state.Store, error) { return filestate.Open(filepath.Join(root, spider)) })
}

func TestSQLite(t *testing.T) {
	runSuite(t, sqlite.Backend, "sqlite:"+filepath.Join(t.TempDir(), "state.db"))
}
func TestPostgres(t *testing.T) { runSuite(t, postgres.Backend, servers.StartPostgres(t).URL) }
func TestMySQL(t *testing.T)    { runSuite(t, mysql.Backend, servers.StartMariaDB(t).URL) }
func TestRedis(t *testing.T)    { runSuite(t, redis.Backend, servers.StartRedis(t).URL) }

func TestWorkersOfOneCrawlShareTheRedisLock(t *testing.T) {
	url := servers.StartRedis(t).URL
	openLocked := func(owner string) (state.Store, error) {
		store := assert.RequireValue(redis.Backend.State(t.Context(), url, "shop"))
		t.Cleanup(func() { _ = store.Close() })
		return store, store.Lock(t.Context(), "params", owner)
	}
	first := assert.RequireValue(openLocked("monday"))
	assert.RequireValue(openLocked("monday"))
	assert.NoError(t, first.Close())
	_, err := openLocked("tuesday")
	assert.Equal(t, errors.Is(err, state.ErrLocked), true, "ErrLocked while one worker remains")
}

func TestCommitFailsAfterAnotherRunTookTheLock(t *testing.T) {
	directory := t.TempDir()
	openLocked := func() state.Store {
		store := assert.RequireValue(sqlite.Backend.State(t.Context(), "sqlite:"+directory+"/state.db", "shop"))
		t.Cleanup(func() { _ = store.Close() })
		assert.NoError(t, store.Lock(t.Context(), "params", ""))
		return store
	}
	first := openLocked()
	if err := os.Remove(assert.RequireValue(filepath.Glob(directory + "/*.lock"))[0]); err != nil {
		t.Skip("this system cannot remove a locked file")
	}
	openLocked()
	err := first.Commit(t.Context(), state.NewBatch(state.Write{Bucket: "a", Value: []byte("value")}))
	assert.Equal(t, errors.Is(err, state.ErrLockLost), true, "ErrLockLost")
}

func TestJobDirectoryReportsCorruption(t *testing.T) {
	directory := t.TempDir()
	store := assert.RequireValue(filestate.Open(directory))
	assert.NoError(t, store.Commit(t.Context(), state.NewBatch(state.Write{Bucket: "a", Value: []byte("value")})))
	path := filepath.Join(directory, "store", "1.records")
	data := assert.RequireValue(os.ReadFile(path))
	for _, damaged := range [][]byte{data[:len(data)-1], append(data[:len(data)-1:len(data)-1], '!')} {
		assert.NoError(t, os.WriteFile(path, damaged, 0o600))
		_, err := store.Get(t.Context(), "a", []state.Key{{}})
		assert.ErrorContains(t, err, "1.records is corrupt")
	}
}
