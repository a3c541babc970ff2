package xlsx

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/outputtest"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

var backends = []output.Backend{Backend}

func TestMain(m *testing.M) { outputtest.Main(m, Backend) }

func readContent(t *testing.T, path string) map[string][][]string {
	file, err := excelize.OpenFile(path)
	assert.NoError(t, err)
	defer func() { _ = file.Close() }()
	sheets := map[string][][]string{}
	for _, name := range file.GetSheetList() {
		sheets[name], err = file.GetRows(name)
		assert.NoError(t, err)
	}
	return sheets
}

func TestCells(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.xlsx")
	spec := output.Spec{
		To: path, Mode: "append",
		Fields: []string{"id", "title", "stock", "price", "new", "day", "seen", "tags"},
	}
	const books = " [007 =Salt & \"Smoke\"\t\\ 价格😀 9007199254740993 -1051.123456789012345 TRUE 2024-03-09 2024-07-01 06:30:00 UTC [\"food\",\"fire\"]]" +
		" [008  0 12.5 FALSE 1850-01-01 2024-01-02 10:00:00 UTC []] [009]"
	for n := range 2 { // streamed, then edited
		outputtest.RunCrawl(t, outputtest.NewOptions(spec, backends, outputtest.Book, outputtest.Note),
			append(outputtest.NewBooks(t), outputtest.NewNote("_x0041_", "")))
		assert.Equal(t, fmt.Sprint(readContent(t, path)),
			"map[Book:[[id title stock price new day seen tags]"+strings.Repeat(books,
				n+1)+"] Note:[[id]"+strings.Repeat(" [_x0041_]", n+1)+"]]")
	}
	_, err := sink.Open(t.Context(),
		outputtest.NewOptions(output.Spec{To: path, Mode: "append"}, backends, outputtest.Note))
	assert.ErrorContains(t, err, "header of sheet Note is (id)")
}

func TestLimits(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a.xlsx")
	smallSheetBackends := []output.Backend{{Name: "xlsx", Assembler: assembler{maxSheetRows: 3}}}
	options := outputtest.NewOptions(output.Spec{To: path, Mode: "append", Fields: []string{"id"}}, smallSheetBackends,
		outputtest.Note)
	outputtest.RunCrawl(t, options, outputtest.NewNotes(0, 3))
	outputtest.RunCrawl(t, options, outputtest.NewNotes(3, 5))
	assert.Equal(t, fmt.Sprint(readContent(t, path)),
		"map[Note:[[id] [0] [1]] Note (2):[[id] [2] [3]] Note (3):[[id] [4]]]")

	longest := strings.Repeat("é<", 16383) + "&"
	set := outputtest.OpenSet(t, outputtest.NewOptions(output.Spec{To: path}, backends, outputtest.Note))
	assert.Equal(t, outputtest.WriteRows(t, set,
		[]item.Row{outputtest.NewNote("a\x00", longest), outputtest.NewNote("b", longest+"x")}), []int{1})
	assert.NoError(t, set.Close(t.Context(), sink.Finished))
	assert.Equal(t, readContent(t, path)["Note"][1][1] == longest, true)
}

func TestKill(t *testing.T) {
	for _, mode := range []string{"overwrite", "append"} {
		path := filepath.Join(t.TempDir(), "a.xlsx")
		outputtest.RunKillTest(t, output.Spec{To: path, Mode: mode}, backends, func() (readIDs []string) {
			for _, row := range readContent(t, path)["Note"][1:] {
				readIDs = append(readIDs, row[0])
			}
			return readIDs
		})
	}
}

func BenchmarkXLSX(b *testing.B) {
	outputtest.RunBenchmark(b, output.Spec{To: filepath.Join(b.TempDir(), "products.xlsx")}, backends, nil)
}
