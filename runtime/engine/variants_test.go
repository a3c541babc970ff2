package engine_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
)

func TestKeyOnSeveralPagesIsNoChange(t *testing.T) {
	runInResumableModes(t, func(t *testing.T, options engine.Options) {
		site := startSite(t, routes{})
		options.Settings["concurrent_requests"], options.Settings["scheduler_order"] = "1", "fifo"
		// Each crawl has its pages in order, as path=value.
		for index, crawl := range []struct{ pages, expected string }{
			{"1=a 2=b 3=c", "a"}, {"3=c 2=b 1=a", ""}, {"2=b 1=a 3=c", ""},
			{"2=b 1=d 3=c", "d"}, {"3=c 2=b 1=d", ""},
			{"2=b", ""}, {"2=b", "b"}, {"2=e", "e"}, {"2=b", "b"},
		} {
			var urls []string
			for page := range strings.FieldsSeq(crawl.pages) {
				name, text, _ := strings.Cut(page, "=")
				site.setRoute("/"+name, replyPage("k="+text))
				urls = append(urls, site.URL+"/"+name)
			}
			definition := newPairDefinition(site.URL)
			newSpider := definition.New
			definition.New = func(args *spider.Args) *spider.Spider {
				s := newSpider(args)
				withStartURLs(urls...)(s)
				return s
			}
			titles := runCrawl(t, definition, options).titles
			assert.Equal(t, strings.Join(titles, " "), crawl.expected, fmt.Sprint("changes of crawl ", index))
		}
	})
}
