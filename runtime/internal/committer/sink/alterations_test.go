package sink_test

import (
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/outputtest"
	"github.com/spidergen/spidergen/runtime/output"
)

func TestAlterationsAreCountedOnceAtAnyDepth(t *testing.T) {
	t.Chdir(t.TempDir())
	options := outputtest.NewOptions(output.Spec{To: "a.xml"}, nil, outputtest.Book)
	options.Specs = append(options.Specs, output.Spec{To: "b.xml"})
	set, counts := outputtest.OpenSet(t, options), stats.Counts{}
	altered := `{"_raw":"\u0000","extra":[{"a":"` + "\xff" + `"}],"facts":{"\u0001":1},"offers":[{"shop":"\ufffd"}]}`
	for _, row := range outputtest.ParseRows(t, outputtest.Book, outputtest.BooksJSON+altered) {
		set.CountAlterations(row, counts)
	}
	assert.Equal(t, counts, stats.Counts{
		"altered/encoding/Book.extra": 1, "altered/encoding/Book.offers": 1, "altered/xml/Book.facts": 1,
	})
	assert.NoError(t, set.Close(t.Context(), sink.Finished))
}
