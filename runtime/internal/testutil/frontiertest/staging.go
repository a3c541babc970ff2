package frontiertest

import (
	"bytes"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
)

func (w Worker) listLogEntries(name string, startIndex int64) (entries []string) {
	for data, err := range w.ReadLog(w.T.Context(), name, startIndex) {
		assert.NoError(w.T, err)
		entries = append(entries, string(data))
	}
	return entries
}

func (w Worker) appendToLog(name, data string) {
	w.CommitChanges(frontier.Change{Logs: []frontier.LogEntry{{Name: name, Data: []byte(data)}}})
}

func testLogs(t *testing.T, open Opener) {
	w := open.StartWorker(t, NewOptions())
	large := string(bytes.Repeat([]byte("x"), 9<<20)) // more than any buffer
	for _, data := range []string{"first", large, "last"} {
		w.appendToLog("a", data)
	}
	w.appendToLog("b", "other")
	entries := w.listLogEntries("a", 0)
	assert.Equal(t, len(entries) == 3 && entries[0] == "first" && entries[1] == large, true, "all entries")
	assert.Equal(t, w.listLogEntries("a", 2), []string{"last"}, "from an index")
	w.appendToLog("a", "")
	assert.Equal(t, w.listLogEntries("a", 0), nil, "deleted log")
	assert.Equal(t, w.listLogEntries("b", 0), []string{"other"}, "other log")
}

func testStagedKeysAndLogsLastForOneCrawl(t *testing.T, open Opener) {
	key, excluded := NewKey(frontier.IncrementalKey, "x"), NewKey(frontier.IncrementalKey, "y")
	key.Digest = 5
	stageKeys := func(w Worker, expected ...bool) {
		t.Helper()
		lease := assert.RequireValue(w.TryLock(t.Context(), "page"))
		w.AssertClaims(lease, expected, key, excluded)
		w.CommitChanges(frontier.Change{Lease: lease, StagesKeys: true})
	}
	w := open.StartWorker(t, NewOptions())
	stageKeys(w, true, true)
	w.appendToLog("rows", "row")
	w.CloseFrontier()

	w = open.StartWorker(t, NewOptions())
	stageKeys(w, false, false)
	assert.Equal(t, w.listLogEntries("rows", 0), []string{"row"}, "log of a resumed crawl")
	w.FinishAndClose(1)

	w = open.StartWorker(t, NewOptions())
	assert.Equal(t, w.listLogEntries("rows", 0), nil, "log of a new crawl")
	stageKeys(w, true, true)
	assert.NoError(t, w.PublishKeys(t.Context(), []frontier.Key{excluded}))
	w.FinishAndClose(0)

	stageKeys(open.StartWorker(t, NewOptions()), false, true)
}

func testEditedDefault(t *testing.T, open Opener) {
	options := NewOptions()
	options.Schema.Defaults = map[string]string{"country": "uk"}
	w := open.StartWorker(t, options)
	w.AddURLs("a/1")
	w.CloseFrontier()
	options.Schema.Defaults = map[string]string{"country": "uk", "added": "1"}
	open.StartWorker(t, options).CloseFrontier()
	options.Schema.Defaults = map[string]string{"country": "us"}
	_, err := open(options)
	assert.ErrorContains(t, err, `param country was "uk" and is now "us"`)
}

func testEachSetOfParamsHasItsOwnKeys(t *testing.T, open Opener) {
	for _, crawl := range []struct {
		base  string
		isNew bool
	}{{"a", true}, {"b", true}, {"a", false}, {"c", true}, {"b", false}, {"b", false}} {
		options := NewOptions()
		options.Schema.Params["base"] = crawl.base
		w := open.StartWorker(t, options)
		lease := assert.RequireValue(w.TryLock(t.Context(), "page"))
		w.AssertClaims(lease, []bool{crawl.isNew}, NewKey(frontier.IncrementalKey, "x"))
		w.CommitChanges(frontier.Change{Lease: lease})
		w.FinishAndClose(0)
	}
}
