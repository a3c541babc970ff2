package engine_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/output"
)

func countDistinctTitles(t *testing.T, path string) int {
	data, _ := os.ReadFile(path) // a missing file has no titles
	return len(slices.Compact(slices.Sorted(slices.Values(parseTitles(t, data)))))
}

func TestRandomRunsNeverLoseGoodData(t *testing.T) {
	const minToleratedCount = productCount * 9 / 10
	faults := []replies{
		replyStatus(http.StatusNotFound), replyStatus(http.StatusForbidden), replyBody("<p>Are you a robot?"),
		lostRepliesByCause["robots_txt"], lostRepliesByCause["out_of_scope"],
	}
	runInResumableModes(t, func(t *testing.T, options engine.Options) {
		random := rand.New(rand.NewPCG(5, 6))
		site, path := startShop(t, 0, nil), filepath.Join(t.TempDir(), "out.jsonl")
		options.Outputs = []output.Spec{output.FromFlag(path, true)}
		// crawl aborts the run at the given request, after which nothing is committed, as after a kill.
		crawl := func(abortAt int) *engine.Summary {
			ctx, abort := context.WithCancel(t.Context())
			defer abort()
			var requestCount atomic.Int64
			site.intercept(func(http.ResponseWriter, *http.Request) bool {
				if requestCount.Add(1) == int64(abortAt) {
					abort()
				}
				return false
			})
			summary, _ := engine.Run(ctx, spidertest.NewDefinition(site.URL, withProductPages), options) // see Exit
			return summary
		}

		crawl(0)
		for step := range 16 {
			site.restoreProducts()
			fault := faults[random.IntN(len(faults))]
			for _, index := range random.Perm(productCount)[:[]int{0, 3, 15, 45}[random.IntN(4)]] {
				site.setRoute(fmt.Sprint("/", index), fault)
			}
			summary := crawl(random.IntN(3 * productCount))
			count, backupCount := countDistinctTitles(t, path), countDistinctTitles(t, path+".bak")
			if summary.Exit == 0 && count < minToleratedCount || max(count, backupCount) < minToleratedCount {
				t.Fatalf("step %d: %d products, and %d in the backup:\n%s", step, count, backupCount, summary)
			}
		}

		site.restoreProducts()
		crawl(0) // it may resume a crawl that has lost pages
		if summary := crawl(0); summary.Exit != 0 || countDistinctTitles(t, path) != productCount {
			t.Errorf("expected all products from the healthy site:\n%s", summary)
		}
	})
}
