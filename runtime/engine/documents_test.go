package engine_test

import (
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/spidertest"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

func TestMalformedRecordDoesNotAffectOthers(t *testing.T) {
	emitRecords := func(page *spider.Page) {
		for record := range page.EachJSON("s.yaml:7", jsonv.MustPath("$")) {
			page.Emit(&spidertest.Title{Text: record.Get("t").Text()})
		}
	}
	for _, test := range []struct {
		format   spider.Format
		body     string
		expected expected
	}{
		{spider.CSV, "t,u\nA,1\nB,2,3\nC,4\nD,5\nE,6\n", expected{3, []string{"A", "C", "D", "E"}, "line 3"}},
		{spider.JSONL, `{"t":"A"}` + "\n{broken\n" + `{"t":"C"}` + "\n{", expected{3, []string{"A", "C"}, "line 4"}},
		{spider.JSONL, "Service unavailable", expected{exit: 1, log: "gave up"}},
		{spider.JSONL, `{"t":"A"}` + strings.Repeat("\n?", 100), expected{exit: 1, log: "100 bad records"}},
	} {
		url := startRawServer(t, func(string, int) string { return formatOKResponse("text/plain", test.body) })
		definition := spidertest.NewDefinition(
			url, withHandler(emitRecords), func(s *spider.Spider) { s.Pages[0].Parse = test.format },
		)
		runCrawl(t, definition, newOptions(nil)).assert(t, test.expected)
	}
}
