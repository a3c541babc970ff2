package engine_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"testing"

	"github.com/spidergen/spidergen/runtime/crawl"
	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
)

// BenchmarkPage is the cost of a tiny page with no network: page n links to 1, 2n and 2n+1.
func BenchmarkPage(b *testing.B) {
	for _, mode := range []string{"memory", "job"} {
		b.Run(mode, func(b *testing.B) {
			options := newOptions(
				settingValues{
					"robotstxt_obey":                 "false",
					"concurrent_requests":            "32",
					"concurrent_requests_per_domain": "32",
				},
			)
			options.Stdout = io.Discard
			if mode == "job" {
				options.Settings["jobdir"] = b.TempDir()
			}
			options.Fetch = func(_ context.Context, req *crawl.Outgoing, _ crawl.Next) (*crawl.Response, error) {
				n, err := strconv.Atoi(req.URL.Path()[1:])
				body := fmt.Appendf(
					nil, `<h1>%d</h1><a href="/1">x</a><a href="/%d">x</a><a href="/%d">x</a>`, n, min(2*n, b.N),
					min(2*n+1, b.N),
				)
				return &crawl.Response{Status: http.StatusOK, Body: body}, err
			}
			b.ReportAllocs()
			summary, err := engine.Run(b.Context(), spidertest.NewDefinition("http://shop.test/1"), options)
			if err != nil || summary.Items != int64(b.N) {
				b.Fatal(summary)
			}
		})
	}
}
