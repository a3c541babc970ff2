package sink_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/outputtest"
	"github.com/spidergen/spidergen/runtime/output"
)

// runWithOutcome writes the notes from firstID up to endID as one run, and closes the set with outcome.
func runWithOutcome(t *testing.T, options sink.Options, firstID, endID int, outcome sink.Outcome) {
	t.Helper()
	runJobStep(t, &options, outputtest.NewNotes(firstID, endID), outcome)
}

// assertFiles compares the visible files of the working directory, each as the IDs of its notes.
func assertFiles(t *testing.T, expected map[string][]string) {
	t.Helper()
	actual := map[string][]string{}
	for _, name := range listFiles() {
		if name[0] != '.' && name != "job" {
			actual[name] = readIDs(t, name)
		}
	}
	assert.Equal(t, actual, expected)
}

func newBatchOptions() sink.Options {
	return outputtest.NewOptions(output.Spec{To: "%(batch_id)d.csv", BatchItems: 2}, nil, outputtest.Note)
}

func TestPartialRunKeepsTheLastCompleteFile(t *testing.T) {
	t.Chdir(t.TempDir())
	options := newNoteOptions("a.csv", "")
	runWithOutcome(t, options, 0, 2, sink.Finished)
	runWithOutcome(t, options, 0, 3, sink.Finished)
	assert.Equal(t, listFiles(), []string{"a.csv"})

	runWithOutcome(t, options, 3, 4, sink.Partial)
	runWithOutcome(t, options, 4, 5, sink.Partial)
	assertFiles(t, map[string][]string{"a.csv": {"4"}, "a.csv.bak": {"0", "1", "2"}})

	runWithOutcome(t, options, 5, 7, sink.Finished)
	runWithOutcome(t, options, 7, 8, sink.Partial)
	assertFiles(t, map[string][]string{"a.csv": {"7"}, "a.csv.bak": {"5", "6"}})

	// Without the note, either file may be the complete one.
	assert.NoError(t, os.Remove(".a.csv.content"))
	runWithOutcome(t, options, 8, 9, sink.Partial)
	assertFiles(t, map[string][]string{"a.csv": {"8"}, "a.csv.bak": {"5", "6"}, "a.csv.1.bak": {"7"}})
}

func TestBackupHasThePermissionsOfItsFile(t *testing.T) {
	t.Chdir(t.TempDir())
	assert.NoError(t, os.WriteFile("a.csv", []byte("id,text\n0,x\n"), 0o600))
	runWithOutcome(t, newNoteOptions("a.csv", ""), 1, 2, sink.Partial)
	original, backup := assert.RequireValue(os.Stat("a.csv")), assert.RequireValue(os.Stat("a.csv.bak"))
	assert.Equal(t, backup.Mode(), original.Mode())
}

func TestJobDoesNotBackUpItsOwnFile(t *testing.T) {
	t.Chdir(t.TempDir())
	options := newNoteOptions("a.csv", "")
	runWithOutcome(t, options, 0, 1, sink.Finished)
	options.JobDirectory = "job"
	runJobStep(t, &options, outputtest.NewNotes(1, 2), sink.Partial)
	runJobStep(t, &options, outputtest.NewNotes(2, 3), sink.Partial)
	assertFiles(t, map[string][]string{"a.csv": {"1", "2"}, "a.csv.bak": {"0"}})
}

func TestIncrementalRunKeepsEachFileThatHasItems(t *testing.T) {
	t.Chdir(t.TempDir())
	options := newNoteOptions("a.csv", "overwrite")
	options.Incremental, options.JobDirectory = true, "job"
	for crawl, ids := range [][2]int{{0, 2}, {2, 2}, {2, 2}, {2, 3}, {3, 4}} {
		options.CrawlID = strconv.Itoa(crawl)
		runWithOutcome(t, options, ids[0], ids[1], sink.Finished)
	}
	expected := map[string][]string{"a.csv": {"3"}, "a.csv.1.bak": {"0", "1"}, "a.csv.2.bak": {"2"}}
	assertFiles(t, expected)
	runWithOutcome(t, options, 0, 0, sink.Unchanged)
	assertFiles(t, expected)
}

func TestBatchesAreTheOldSetOrTheNew(t *testing.T) {
	t.Chdir(t.TempDir())
	options := newBatchOptions()
	set := outputtest.OpenSet(t, options)
	outputtest.WriteRows(t, set, outputtest.NewNotes(0, 5))
	assertIDs(t, "2.csv", "2", "3") // it replaces no file, so it does not wait
	assert.NoError(t, set.Close(t.Context(), sink.Finished))

	runWithOutcome(t, options, 5, 10, sink.Interrupted)
	assertFiles(t, map[string][]string{
		"1.csv": {"0", "1"}, "2.csv": {"2", "3"}, "3.csv": {"4"},
		"1.csv.part": {"5", "6"}, "2.csv.part": {"7", "8"}, "3.csv.part": {"9"},
	})
	runWithOutcome(t, options, 5, 7, sink.Finished)
	assertFiles(t, map[string][]string{"1.csv": {"5", "6"}, "2.csv.bak": {"2", "3"}, "3.csv.bak": {"4"}})
}

func TestWithheldBatchesAreResumed(t *testing.T) {
	for name, configure := range map[string]func(*sink.Options){
		"job":    func(options *sink.Options) { options.JobDirectory = "job" },
		"worker": func(options *sink.Options) { options.Joinable, options.Joined = true, true },
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			options := newBatchOptions()
			runWithOutcome(t, options, 0, 1, sink.Finished)
			configure(&options)
			runJobStep(t, &options, outputtest.NewNotes(1, 4), sink.Interrupted)
			assert.NoError(t, os.Rename("1.csv.part", ".moved"))
			_, err := sink.Open(t.Context(), options)
			assertUsageError(t, err, "1.csv.part")
			assert.NoError(t, os.Rename(".moved", "1.csv.part"))
			runJobStep(t, &options, outputtest.NewNotes(4, 6), sink.Finished)
			assert.Equal(t, slices.Concat(readIDs(t, "1.csv"), readIDs(t, "2.csv"), readIDs(t, "3.csv")),
				[]string{"1", "2", "3", "4", "5"})
		})
	}
}

func TestWorkerKnowsItsFileByContent(t *testing.T) {
	t.Chdir(t.TempDir())
	assert.NoError(t, os.WriteFile("a.csv", []byte("id,text\nstale,x\n"), 0o666))
	assert.NoError(t, os.WriteFile("a.csv.part", []byte("id,text\nforeign,x\n"), 0o666))
	options := newNoteOptions("a.csv", "")
	options.CrawlID, options.Joinable, options.Joined = "one", true, true
	runWithOutcome(t, options, 0, 1, sink.Finished)
	assert.NoError(t, os.Chtimes("a.csv", time.Time{}, time.Unix(1e9, 0)))
	runWithOutcome(t, options, 1, 2, sink.Finished)
	assertFiles(t, map[string][]string{"a.csv": {"0", "1"}, "a.csv.bak": {"stale"}, "a.csv.1.bak": {"foreign"}})

	outputtest.RunCrawl(t, newNoteOptions("a.csv", "append"), outputtest.NewNotes(2, 3))
	_, err := sink.Open(t.Context(), options)
	assertUsageError(t, err, "has changed since this crawl wrote it")
	assertIDs(t, "a.csv", "0", "1", "2")
}

func TestWorkerContinuesThePartFileOfACrawlWithoutNotes(t *testing.T) {
	t.Chdir(t.TempDir())
	assert.NoError(t, os.WriteFile("a.csv.part", []byte("id,text\n0,x\n"), 0o666))
	options := newNoteOptions("a.csv", "")
	options.Joinable, options.Joined, options.LacksNotes = true, true, true
	runWithOutcome(t, options, 1, 2, sink.Finished)
	assertFiles(t, map[string][]string{"a.csv": {"0", "1"}})
}

func TestJobDoesNotTakeAnEarlierFileForItsMissingOne(t *testing.T) {
	t.Chdir(t.TempDir())
	options := newNoteOptions("a.csv", "")
	runWithOutcome(t, options, 0, 200, sink.Finished)
	options.JobDirectory = "job"
	rows := outputtest.NewNotes(0, 100)
	rows[0] = outputtest.NewNotes(9, 10)[0] // it has the same length, and is far from the end
	runJobStep(t, &options, rows, sink.Interrupted)
	assert.NoError(t, os.Remove("a.csv.part"))
	_, err := sink.Open(t.Context(), options)
	assertUsageError(t, err, "is not the file that this job wrote")
	assert.Equal(t, len(readIDs(t, "a.csv")), 200)
}

func TestJobTruncatesOnlyItsOwnRows(t *testing.T) {
	for _, hasForeignRows := range []bool{false, true} {
		t.Chdir(t.TempDir())
		options := newNoteOptions("a.json", "append")
		options.JobDirectory = "job"
		runJobStep(t, &options, outputtest.NewNotes(0, 1), sink.Interrupted)
		runWithOutcome(t, options, 1, 2, sink.Failed) // its checkpoint is not committed
		expected := []string{"0", "3"}
		if hasForeignRows {
			outputtest.RunCrawl(t, newNoteOptions("a.json", "append"), outputtest.NewNotes(2, 3))
			expected = []string{"0", "1", "2", "3"}
		}
		// This run ends before its first commit.
		assert.NoError(t, outputtest.OpenSet(t, options).Close(t.Context(), sink.Failed))
		runJobStep(t, &options, outputtest.NewNotes(3, 4), sink.Finished)
		assertIDs(t, "a.json", expected...)
	}
}

func TestJobRefusesAMissingAppendedFile(t *testing.T) {
	options := newNoteOptions(filepath.Join(t.TempDir(), "a.csv"), "append")
	options.JobDirectory = t.TempDir()
	runJobStep(t, &options, outputtest.NewNotes(0, 1), sink.Interrupted)
	assert.NoError(t, os.Remove(options.Specs[0].To))
	_, err := sink.Open(t.Context(), options)
	assertUsageError(t, err, "restore the file")
}

func TestStagedFileIsCheckedBeforeTheCrawl(t *testing.T) {
	t.Chdir(t.TempDir())
	assert.NoError(t, os.WriteFile("a.csv", []byte("other,header\n"), 0o666))
	options := newNoteOptions("a.csv", "append")
	options.Staged = true
	_, err := sink.Open(t.Context(), options)
	assert.ErrorContains(t, err, "the file's header is (other, header)")
}
