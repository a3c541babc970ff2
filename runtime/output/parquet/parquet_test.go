package parquet

import (
	"encoding/json"
	"fmt"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/outputtest"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

var backends = []output.Backend{Backend}

func TestMain(m *testing.M) { outputtest.Main(m, Backend) }

func TestTypes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "books.parquet")
	options := outputtest.NewOptions(output.Spec{To: path, Mode: "append"}, backends, outputtest.Book)
	outputtest.RunCrawl(t, options, outputtest.NewBooks(t)[:2])
	outputtest.RunCrawl(t, options, outputtest.NewBooks(t)[2:])

	type book struct {
		ID     string            `parquet:"id,optional"`
		Stock  *int64            `parquet:"stock"`
		Price  [16]byte          `parquet:"price,optional" json:"-"`
		Day    *int32            `parquet:"day"`
		Seen   *int64            `parquet:"seen"`
		Tags   []string          `parquet:"tags,list,optional"`
		Facts  map[string]*int64 `parquet:"facts,optional"`
		Offers []*struct {
			Shop  *string `parquet:"shop"`
			Costs []int64 `parquet:"costs,list,optional"`
		} `parquet:"offers,list,optional"`
	}
	books, err := parquet.ReadFile[book](path)
	assert.NoError(t, err)
	text, err := json.Marshal(books)
	assert.NoError(t, err)
	assert.Equal(t, string(text), `[{"ID":"007","Stock":9007199254740993,"Day":19791,"Seen":1719815400500000,"Tags":["food","fire"],"Facts":{"2nd":1,"pages":320},"Offers":[{"Shop":"North","Costs":[3,4]},{"Shop":null,"Costs":[]}]},`+
		`{"ID":"008","Stock":0,"Day":-43829,"Seen":1704189600000000,"Tags":[],"Facts":{},"Offers":[]},`+
		`{"ID":"009","Stock":null,"Day":null,"Seen":null,"Tags":null,"Facts":null,"Offers":null}]`)
	price := new(big.Int).SetBytes(books[0].Price[:])
	assert.Equal(t, price.Sub(price, new(big.Int).Lsh(big.NewInt(1), 128)).String(), "-1051123456789012345")

	assert.NoError(t, visitPreviousFile(path, func(file *parquet.File) error {
		for _, group := range file.Metadata().RowGroups {
			for _, column := range group.Columns {
				assert.Equal(t, slices.Contains(column.MetaData.Encoding, format.DeltaLengthByteArray), false,
					column.MetaData.PathInSchema...)
				assert.Equal(t, column.MetaData.EncodingStats[0].PageType, format.DataPage, "page version 1")
			}
		}
		var types string
		for _, f := range file.Schema().Fields() {
			types += fmt.Sprint(f.Name(), " ", f.Type(), "; ")
		}
		assert.Equal(t, types, "id STRING; title STRING; stock INT(64,true); rating DOUBLE; price DECIMAL(38,15); new BOOLEAN; day DATE; "+
			"seen TIMESTAMP(isAdjustedToUTC=true,unit=MICROS); extra JSON; tags LIST; facts MAP; offers LIST; ")
		return nil
	}))
}

func TestDecimalScaleGrowsOnlyWhenAValueNeedsIt(t *testing.T) {
	decimalShape := item.Shape{Kind: item.DecimalKind}
	itemType := &item.Type{Name: "T", Fields: []item.Field{
		{Name: "rates", Shape: item.Shape{Kind: item.MapKind, Elem: &decimalShape}},
		{Name: "price", Shape: decimalShape},
	}}
	path := filepath.Join(t.TempDir(), "a.parquet")
	for _, test := range []struct{ row, expected string }{
		{`{"rates":{"a":-1.25},"price":199.990000000000}`, "a -1.25/9 199.99/9 "},
		{`{"rates":{"b":1e-12}}`, "a -1.25/12 199.99/9 b 0.000000000001/12 "},
		{`{"price":5}`, "a -1.25/12 199.99/9 b 0.000000000001/12 5/9 "},
	} {
		options := outputtest.NewOptions(output.Spec{To: path, Mode: "append"}, backends, itemType)
		outputtest.RunCrawl(t, options, outputtest.ParseRows(t, itemType, test.row))
		actual := ""
		assert.NoError(t, visitPreviousFile(path, func(file *parquet.File) error {
			rows := make([]parquet.Row, 9)
			n, _ := parquet.NewReader(file).ReadRows(rows)
			for _, v := range slices.Concat(rows[:n]...) {
				if scale := listScales(file.Schema())[v.Column()]; scale > 0 && !v.IsNull() {
					actual += fmt.Sprintf("%s/%d ", decodeDecimal(v, scale), scale)
				} else if !v.IsNull() {
					actual += v.String() + " "
				}
			}
			return nil
		}))
		assert.Equal(t, actual, test.expected)
	}
}

func TestRejectedSchemasAndValues(t *testing.T) {
	dir := t.TempDir()
	spec := output.Spec{To: filepath.Join(dir, "a.parquet"), Mode: "append"}
	_, err := sink.Open(t.Context(), outputtest.NewOptions(spec, backends, outputtest.Book, outputtest.Note))
	assert.ErrorContains(t, err, "one item type")

	set := outputtest.OpenSet(t, outputtest.NewOptions(spec, backends, outputtest.Book))
	rows := outputtest.ParseRows(t, outputtest.Book, `{"price":1e20}
		{"price":99999999999999999999.999999999999999999}
		{"price":1e-19}`)
	assert.Equal(t, outputtest.WriteRows(t, set, rows), []int{0, 2})
	assert.NoError(t, set.Close(t.Context(), sink.Interrupted))

	_, err = sink.Open(t.Context(), outputtest.NewOptions(spec, backends, outputtest.Note))
	assert.ErrorContains(t, err, "the file's schema is")
	remainingFiles, _ := os.ReadDir(dir)
	assert.Equal(t, fmt.Sprint(remainingFiles), "[- a.parquet]")
}

func TestResumeDiscardsUncommittedBatch(t *testing.T) {
	t.Chdir(t.TempDir())
	options := outputtest.NewOptions(output.Spec{To: "%(batch_id)d.parquet", BatchItems: 3}, backends, outputtest.Note)
	options.JobDirectory = "job"
	set := outputtest.OpenSet(t, options)
	outputtest.WriteRows(t, set, outputtest.NewNotes(0, 1))
	var err error
	options.Checkpoint, err = set.Sync()
	assert.NoError(t, err)
	outputtest.WriteRows(t, set, outputtest.NewNotes(1, 5))
	assert.NoError(t, set.Close(t.Context(), sink.Failed))
	outputtest.RunCrawl(t, options, outputtest.NewNotes(1, 5))
	assert.Equal(t, fmt.Sprint(readIDs(t, "*.parquet*")), "[0 1 2 3 4]")
}

func TestJoinedRunKeepsItemsOfEarlierRuns(t *testing.T) {
	t.Chdir(t.TempDir())
	options := outputtest.NewOptions(output.Spec{To: "a.parquet"}, backends, outputtest.Note)
	options.StartTime, options.Joinable = time.Now(), true
	for n, outcome := range []sink.Outcome{sink.Interrupted, sink.Finished, sink.Interrupted, sink.Finished} {
		set := outputtest.OpenSet(t, options)
		outputtest.WriteRows(t, set, outputtest.NewNotes(n, n+1))
		assert.NoError(t, set.Close(t.Context(), outcome))
		options.Joined = true
	}
	assert.Equal(t, fmt.Sprint(readIDs(t, "a.*")), "[0 1 2 3]")
}

func readIDs(t *testing.T, pattern string) (found []string) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		notes, err := parquet.ReadFile[struct {
			ID string `parquet:"id,optional"`
		}](path)
		assert.NoError(t, err)
		for _, note := range notes {
			found = append(found, note.ID)
		}
	}
	return found
}

func TestKill(t *testing.T) {
	for _, spec := range []output.Spec{
		{To: "a.parquet"}, {To: "a.parquet", Mode: "append"},
		{To: "%(batch_id)d.parquet", BatchItems: 25},
	} {
		dir := t.TempDir()
		spec.To = filepath.Join(dir, spec.To)
		outputtest.RunKillTest(t, spec, backends, func() []string { return readIDs(t, filepath.Join(dir, "*")) })
	}
}

func BenchmarkParquet(b *testing.B) {
	outputtest.RunBenchmark(b, output.Spec{To: filepath.Join(b.TempDir(), "products.parquet")}, backends, nil)
}
