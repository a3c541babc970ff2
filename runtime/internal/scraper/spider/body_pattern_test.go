package spider_test

import (
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/regex"
)

func TestPatternOnBodyRunsOnce(t *testing.T) {
	pattern := regex.Must(`id=(\d)`)
	newPageRunner(t, func(p *spider.Page) {
		p.ReAll(p.Body(), pattern)[0] = "modified by the caller"
		assertEqual(t, "first match", p.ReAll(p.Body(), pattern)[0], "7")
		assertEqual(t, "match in another text", *p.Re("id=8", pattern), "8")
		// A search allocates for each of its 100 matches.
		allocationCount := testing.AllocsPerRun(10, func() { p.ReAll(p.Body(), pattern) })
		assertEqual(t, "is cached", allocationCount < 10, true)
	}).handleOrFail(newRequest("/"), strings.Repeat("<p>id=7", 100))
}
