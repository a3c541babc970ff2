package sink_test

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/outputtest"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

func TestMain(m *testing.M) { outputtest.Main(m) }

var textFiles = []string{
	"a.jsonl", "a.json", "a.csv", "a.tsv", "a.xml", "a.jsonl.gz", "a.json.gz", "a.csv.gz", "a.tsv.gz", "a.xml.gz",
}

func newNoteOptions(path, mode string) sink.Options {
	return outputtest.NewOptions(output.Spec{To: path, Mode: mode}, nil, outputtest.Note)
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	assert.NoError(t, err)
	if strings.Contains(path, ".gz") {
		plain, err := gzip.NewReader(bytes.NewReader(text))
		assert.NoError(t, err)
		text, err = io.ReadAll(plain)
		assert.NoError(t, err)
	}
	return string(text)
}

// readIDs parses a file of notes with the standard library's strict parsers, and returns their ids.
func readIDs(t *testing.T, path string) (found []string) {
	t.Helper()
	text := readFile(t, path)
	var notes struct {
		List []struct {
			ID string `xml:"id"`
		} `xml:"item"`
	}
	switch format := strings.Split(filepath.Base(path), ".")[1]; format {
	case "jsonl":
		text = "[" + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", ",") + "]"
		fallthrough
	case "json":
		assert.NoError(t, json.Unmarshal([]byte(text), &notes.List))
	case "xml":
		assert.NoError(t, xml.Unmarshal([]byte(text), &notes))
		assert.Equal(t, strings.Index(text, "</items>"), len(text)-len("</items>\n"))
	default:
		reader := csv.NewReader(strings.NewReader(text))
		reader.Comma = map[string]rune{"csv": ',', "tsv": '\t'}[format]
		records, err := reader.ReadAll()
		assert.NoError(t, err)
		for _, record := range records[1:] {
			found = append(found, record[0])
		}
	}
	for _, note := range notes.List {
		found = append(found, note.ID)
	}
	return found
}

func assertIDs(t *testing.T, path string, expected ...string) {
	t.Helper()
	assert.Equal(t, readIDs(t, path), expected)
}

func listFiles() []string {
	names, _ := filepath.Glob("*")
	return names
}

func forEachFormat(t *testing.T, test func(t *testing.T, path string)) {
	for _, name := range textFiles {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			test(t, name)
		})
	}
}

func TestOverwrite(t *testing.T) {
	forEachFormat(t, func(t *testing.T, path string) {
		outputtest.RunCrawl(t, newNoteOptions(path, ""), nil)
		assertIDs(t, path)
		outputtest.RunCrawl(t, newNoteOptions(path, ""), outputtest.NewNotes(0, 2))
		for _, outcome := range []sink.Outcome{sink.Failed, sink.Interrupted} {
			set := outputtest.OpenSet(t, newNoteOptions(path, ""))
			outputtest.WriteRows(t, set, outputtest.NewNotes(5, 6))
			assertIDs(t, path+".part", "5") // the file is valid while it is open
			outputtest.WriteRows(t, set, outputtest.NewNotes(6, 7))
			assert.NoError(t, set.Close(t.Context(), outcome))
			assertIDs(t, path, "0", "1")
			assertIDs(t, path+".part", "5", "6")
		}
		outputtest.RunCrawl(t, newNoteOptions(path, ""), outputtest.NewNotes(8, 9))
		assertIDs(t, path, "8")
		assert.Equal(t, listFiles(), []string{path})
	})
}

func TestAppend(t *testing.T) {
	forEachFormat(t, func(t *testing.T, path string) {
		for _, rows := range [][]item.Row{nil, outputtest.NewNotes(0, 2), nil, outputtest.NewNotes(2, 3)} {
			outputtest.RunCrawl(t, newNoteOptions(path, "append"), rows)
		}
		assertIDs(t, path, "0", "1", "2")
		assert.Equal(t, listFiles(), []string{path})
	})
}

func TestAppendToExternallyEditedFiles(t *testing.T) {
	const row = `{"id":"1","text":"a,b"}`
	for _, c := range []struct{ name, before, after, expectedError string }{
		{"a.csv", "\uFEFF\"id\";\"text\"\r\n0;x", "\uFEFF\"id\";\"text\"\r\n0;x\r\n1;\"a,b\"\r\n", ""},
		{"a.csv", "sep=;\nid;text\n", "sep=;\nid;text\n1;\"a,b\"\n", ""},
		{"a.csv", "id,text", "id,text\n1,\"a,b\"\n", ""},
		{"a.csv", "\uFEFF\r\n", "id,text\n1,\"a,b\"\n", ""},
		{"a.csv", "text,id\n", "", "header is (text, id), but the columns to write are (id, text)"},
		{"a.csv", "id,text\n0,\"cut\nsh", "", "inside a quoted cell"},
		{"a.csv", "id,text\n0,M\xfcsli\n", "", "UTF-8"},
		{"a.tsv", "\xff\xfei\x00d\x00\n\x00", "", "UTF-8"},
		{"a.jsonl", "{}\n{}", "{}\n{}\n" + row + "\n", ""},
		{"a.jsonl", "{}\n{\"id\":", "{}\n" + row + "\n", ""},
		{"a.jsonl", "[{}]", "", "JSON object"},
		{"a.json", "\uFEFF[ ]", "\uFEFF[\n" + row + "\n]\n", ""},
		{"a.json", "[\r\n  {}\r\n]\r\n\r\n", "[\r\n  {},\n" + row + "\n]\n", ""},
		{"a.json", `[{"tags":["a"]`, "", "complete JSON array"},
		{"a.json", `{"a":[{}]}`, "", "complete JSON array"},
		{"a.xml", "<items/>", "<items>\n<item><id>1</id><text>a,b</text></item>\n</items>\n", ""},
		{"a.xml", `<?xml version="1.0" encoding="ISO-8859-1"?><items></items>`, "", "UTF-8"},
		{"a.xml", "<rss></rss>", "", "</items>"},
		{"a.csv.gz", "id,text\n0,this is not gzip\n", "", "gzip"},
	} {
		path := filepath.Join(t.TempDir(), c.name)
		assert.NoError(t, os.WriteFile(path, []byte(c.before), 0o666))
		if c.expectedError == "" {
			outputtest.RunCrawl(t, newNoteOptions(path, "append"), []item.Row{outputtest.NewNote("1", "a,b")})
			assert.Equal(t, readFile(t, path), c.after)
			continue
		}
		_, err := sink.Open(t.Context(), newNoteOptions(path, "append"))
		assert.ErrorContains(t, err, c.expectedError)
		text, _ := os.ReadFile(path)
		assert.Equal(t, string(text), c.before)
	}
}

func TestAppendToTruncatedGzip(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.jsonl.gz")
	outputtest.RunCrawl(t, newNoteOptions(path, ""), outputtest.NewNotes(0, 2))
	info, _ := os.Stat(path)
	assert.NoError(t, os.Truncate(path, info.Size()-10))
	outputtest.RunCrawl(t, newNoteOptions(path, "append"), outputtest.NewNotes(2, 3))
	assertIDs(t, path, "0", "1", "2")
}

func TestKill(t *testing.T) {
	specs := []output.Spec{
		{To: "%(batch_id)d.json", BatchItems: 10},
		{To: "%(batch_id)d.csv.gz", BatchItems: 14, Mode: "append"},
	}
	for _, name := range textFiles {
		specs = append(specs, output.Spec{To: name}, output.Spec{To: name, Mode: "append"})
	}
	for _, spec := range specs {
		t.Run(spec.To+" "+spec.Mode, func(t *testing.T) {
			t.Chdir(t.TempDir())
			outputtest.RunKillTest(t, spec, nil, func() (all []string) {
				for _, name := range listFiles() {
					all = append(all, readIDs(t, name)...)
				}
				return all
			})
		})
	}
}

// runJobStep resumes a job, writes and commits rows, and closes the set with outcome.
func runJobStep(t *testing.T, options *sink.Options, rows []item.Row, outcome sink.Outcome) {
	t.Helper()
	set := outputtest.OpenSet(t, *options)
	outputtest.WriteRows(t, set, rows)
	var err error
	options.Checkpoint, err = set.Sync()
	assert.NoError(t, err)
	assert.NoError(t, set.Close(t.Context(), outcome))
}

func TestFinishedJobCanBeContinued(t *testing.T) {
	forEachFormat(t, func(t *testing.T, path string) {
		options := newNoteOptions(path, "")
		options.JobDirectory = "job"
		runJobStep(t, &options, outputtest.NewNotes(0, 1), sink.Interrupted)
		runJobStep(t, &options, outputtest.NewNotes(1, 2), sink.Finished)
		runJobStep(t, &options, outputtest.NewNotes(2, 3), sink.Failed)
		assertIDs(t, path, "0", "1")
		runJobStep(t, &options, outputtest.NewNotes(3, 4), sink.Finished)
		assertIDs(t, path, "0", "1", "2", "3")
	})
}

func TestResumeKeepsExternallyAppendedRows(t *testing.T) {
	t.Chdir(t.TempDir())
	options := newNoteOptions("a.json", "append")
	options.JobDirectory = "job"
	runJobStep(t, &options, outputtest.NewNotes(0, 1), sink.Interrupted)
	outputtest.RunCrawl(t, newNoteOptions("a.json", "append"), outputtest.NewNotes(1, 2))
	runJobStep(t, &options, outputtest.NewNotes(2, 3), sink.Finished)
	assertIDs(t, "a.json", "0", "1", "2")
}

func TestResumeRejectsIncompatibleOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	options := newNoteOptions("a.csv", "")
	options.JobDirectory = "job"
	runJobStep(t, &options, outputtest.NewNotes(0, 1), sink.Interrupted)
	assertOpenFails := func(options sink.Options, text string) {
		_, err := sink.Open(t.Context(), options)
		assertUsageError(t, err, text)
	}
	other := options
	other.Specs = []output.Spec{{To: "a.csv", Fields: []string{"id"}}}
	assertOpenFails(other, "columns differ")
	other.Checkpoint = []byte(`{"version":3}`)
	assertOpenFails(other, "another version")
	assert.NoError(t, os.WriteFile("a.csv.part", bytes.Repeat([]byte("x"), 100), 0o666))
	assertOpenFails(options, "has changed")
	assert.NoError(t, os.Remove("a.csv.part"))
	assertOpenFails(options, "restore the file")
}

func TestUnpublishedCommittedRowsAreKept(t *testing.T) {
	t.Chdir(t.TempDir())
	incremental := newNoteOptions("only.json", "overwrite")
	incremental.JobDirectory, incremental.Incremental = "job", true
	worker := newNoteOptions("worker.json", "")
	worker.Joinable, worker.Joined = true, true
	for _, options := range []sink.Options{incremental, worker} {
		runJobStep(t, &options, outputtest.NewNotes(0, 1), sink.Failed)
		options.Checkpoint = nil
		runJobStep(t, &options, outputtest.NewNotes(1, 2), sink.Finished)
		assertIDs(t, options.Specs[0].To, "0", "1")
	}
}

func TestJoinedRunKeepsOnlyFilesOfSameCrawl(t *testing.T) {
	for _, spec := range []output.Spec{{To: "1.json"}, {To: "%(batch_id)d.json", BatchItems: 5}} {
		t.Chdir(t.TempDir())
		options := outputtest.NewOptions(spec, nil, outputtest.Note)
		outputtest.RunCrawl(t, options, outputtest.NewNotes(0, 1))
		options.CrawlID, options.Joinable, options.Joined = "second", true, true
		outputtest.RunCrawl(t, options, outputtest.NewNotes(1, 2))
		outputtest.RunCrawl(t, options, outputtest.NewNotes(2, 3))
		found := readIDs(t, "1.json")
		if spec.BatchItems > 0 {
			found = append(found, readIDs(t, "2.json")...)
		}
		assert.Equal(t, found, []string{"1", "2"})
	}
}

func TestPathsAndFilters(t *testing.T) {
	t.Chdir(t.TempDir())
	options := sink.Options{
		Spider: "shop", StartTime: time.Date(2024, 3, 9, 8, 30, 0, 0, time.UTC),
		Types: []*item.Type{outputtest.Note, outputtest.Book}, Specs: []output.Spec{
			{To: "%(name)s-%(time)s.jsonl", Items: []string{"Book"}, Fields: []string{"price", "id"}},
			{To: "%(item)s-%(batch_id)03d.csv", BatchItems: 2},
			{To: "deep/100%/all", Format: "jsonlines", Fields: []string{"id"}},
		},
	}
	outputtest.RunCrawl(t, options, append(outputtest.NewNotes(0, 4), outputtest.NewBooks(t)[1]))
	assert.Equal(t, listFiles(), []string{
		"Book-001.csv", "Note-001.csv", "Note-002.csv", "deep", "shop-2024-03-09T08-30-00+00-00.jsonl",
	})
	assertIDs(t, "Note-002.csv", "2", "3")
	assert.Equal(t, readFile(t, "shop-2024-03-09T08-30-00+00-00.jsonl"), `{"price":12.5,"id":"008"}`+"\n")
	assert.Equal(t, strings.HasSuffix(readFile(t, "deep/100%/all"),
		`{"_type":"Note","id":"3"}`+"\n"+`{"_type":"Book","id":"008"}`+"\n"), true)
}

func TestFlagsReplaceFilesAndIncrementalAppends(t *testing.T) {
	t.Chdir(t.TempDir())
	options := newNoteOptions("spec.csv", "")
	options.Incremental = true
	outputtest.RunCrawl(t, options, outputtest.NewNotes(0, 1))
	outputtest.RunCrawl(t, options, outputtest.NewNotes(1, 2))
	options.FlagSpecs = []output.Spec{output.FromFlag("flag.txt:json", true)}
	outputtest.RunCrawl(t, options, []item.Row{outputtest.NewNote("2", "")})
	assertIDs(t, "spec.csv", "0", "1")
	assert.Equal(t, readFile(t, "flag.txt"), "[\n"+`{"id":"2","text":""}`+"\n]\n")
}

func TestFileIsLocked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.csv")
	first := outputtest.OpenSet(t, newNoteOptions(path, "append"))
	_, err := sink.Open(t.Context(), newNoteOptions(path, ""))
	assertUsageError(t, err, "another crawler")
	assert.NoError(t, first.Close(t.Context(), sink.Finished))
}

func BenchmarkFiles(b *testing.B) {
	for _, name := range textFiles[:6] {
		b.Run(name[2:], func(b *testing.B) {
			outputtest.RunBenchmark(b, output.Spec{To: fmt.Sprint(b.TempDir(), "/", name)}, nil, nil)
		})
	}
}
