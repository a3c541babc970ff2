package mongodb

import (
	"slices"
	"strings"
	"testing"

	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo/options"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/outputtest"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

func TestMain(m *testing.M) { outputtest.Main(m, Backend) }

func TestStore(t *testing.T) {
	server := servers.StartMongoDB(t)
	db := outputtest.Database{
		Backend: Backend, URL: server.URL + "?serverSelectionTimeoutMS=10000", Server: server,
		InvalidRows: []item.Row{outputtest.NewNote("x", strings.Repeat("x", 17<<20))},
	}
	t.Run("limits", func(t *testing.T) {
		set := outputtest.OpenSet(t, db.NewOptions("limits", outputtest.Book))
		rows := outputtest.ParseRows(t, outputtest.Book, `{"id":"a","price":1.00000000000000000000000000000000001}
			{"id":"b","facts":{"$inc":1,"a.b":2}}
			{"id":"b","facts":{"$inc":3}}
			{"id":"c","facts":{"a\u0000":1}}
			{"id":"d","extra":`+strings.Repeat("[", 200)+strings.Repeat("]", 200)+"}")
		assert.Equal(t, outputtest.WriteRows(t, set, rows), []int{0, 3, 4})
		assert.NoError(t, set.Close(t.Context(), sink.Finished))
	})
	t.Run("a collation that ignores case", func(t *testing.T) {
		s := assert.RequireValue(openStore(t.Context(), db.URL)).(store)
		defer func() { _ = s.Close() }()
		assert.NoError(t, s.db.CreateCollection(t.Context(), "caseless",
			options.CreateCollection().SetCollation(&options.Collation{Locale: "en", Strength: 2})))
		_, err := sink.Open(t.Context(), db.NewOptions("caseless", outputtest.Note))
		assert.ErrorContains(t, err, "can treat different keys as equal")
	})
	db.RunSuite(t)
}

// The loader does what mongorestore does, unordered inserts of encoded documents, because the server's package
// lacks that tool.
func BenchmarkMongoDB(b *testing.B) {
	url := servers.StartMongoDB(b).URL
	outputtest.RunBenchmark(b, output.Spec{To: url}, []output.Backend{Backend}, func(string) func() {
		var columns []output.Column
		for i, f := range outputtest.Product.Fields {
			columns = append(columns, output.Column{Field: f, Index: i})
		}
		var documents []bson.Raw
		for _, row := range outputtest.NewProducts(b.N) {
			document, err := encodeDocument(columns, row.Values)
			assert.NoError(b, err)
			documents = append(documents, document)
		}
		s, err := openStore(b.Context(), url)
		assert.NoError(b, err)
		return func() {
			for batch := range slices.Chunk(documents, 100_000) {
				_, err := s.(store).db.Collection("loaded").InsertMany(b.Context(), batch,
					options.InsertMany().SetOrdered(false))
				assert.NoError(b, err)
			}
			assert.NoError(b, s.Close())
		}
	})
}
