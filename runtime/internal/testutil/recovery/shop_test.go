//go:build unix

package recovery

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/cli"
	"github.com/spidergen/spidergen/runtime/dom"
	redisfrontier "github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/redis"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output/sqlite"
	"github.com/spidergen/spidergen/runtime/redis"
)

// shopURLVariable is the environment variable that makes the test binary run as a crawler of that URL.
const shopURLVariable = "SPIDERGEN_TEST_SHOP"

func TestMain(m *testing.M) {
	if shopURL := os.Getenv(shopURLVariable); shopURL != "" {
		redisfrontier.LeaseTTL = time.Second // a run waits for the leases of a killed one
		cli.Main(newDefinition(shopURL), sqlite.Backend, redis.Backend)
	}
	_ = os.Unsetenv("GITHUB_ACTIONS") // keep the test crawls out of the summary of the CI workflow
	os.Exit(m.Run())
}

type scrapedProduct struct {
	id    string
	price *string
}

var productType = &item.Type{Name: "Product", Fields: []item.Field{
	{Name: "id", Key: true, Shape: item.Shape{Kind: item.StringKind}},
	{Name: "price", Shape: item.Shape{Kind: item.StringKind}},
}}

func (*scrapedProduct) ItemType() *item.Type { return productType }

func (p *scrapedProduct) ItemValues() []item.Value {
	return []item.Value{item.String(p.id), item.Maybe(p.price, item.String)}
}

// newDefinition returns a spider whose params add `expect: {min_items: 20}` and `only: changed`.
func newDefinition(shopURL string) *spider.Definition {
	priceSelector, productLinks, nextLink := dom.MustCSS(".price"), dom.MustCSS("a.product"), dom.MustCSS("a.next")
	handleList := func(page *spider.Page) {
		page.FollowIn(productLinks.All(page.Root()), spider.Links{}, spider.Request{Page: "product"})
		page.Paginate(spider.Paging{}, func(int64) {
			page.FollowIn(nextLink.All(page.Root()), spider.Links{}, spider.Request{})
		})
	}
	handleProduct := func(page *spider.Page) {
		price := priceSelector.Text(page.Root())
		page.EmitIfMatched(&scrapedProduct{path.Base(page.URL()), price}, price != nil)
	}
	start := func(page *spider.Page) { page.Visit(new(shopURL+"/list/0"), spider.Request{}) }
	newSpider := func(args *spider.Args) *spider.Spider {
		s := &spider.Spider{
			Start: []spider.StartEntry{{Run: start}},
			Pages: []spider.Handler{{Name: "list", Handle: handleList}, {Name: "product", Handle: handleProduct}},
		}
		if *args.GetParam("expect").Text() == "true" {
			s.Expect = spider.Expect{At: "shop.yaml:20", MinItems: new(int64(20))}
		}
		if *args.GetParam("only").Text() == "true" {
			s.Pipeline = []spider.Step{spider.OnlyChanged[*scrapedProduct]("shop.yaml:10")}
		}
		return s
	}
	params := []spider.Param{{Name: "expect", Type: "string"}, {Name: "only", Type: "string"}}
	return &spider.Definition{Name: "shop", Params: params, Items: []*item.Type{productType}, New: newSpider}
}

const (
	listCount    = 3
	productCount = 10 * listCount
)

// fault is how the shop answers instead of a page.
type fault string

const (
	noFault       fault = "healthy"
	redirectFault fault = "redirect to a captcha"
	captchaFault  fault = "captcha with status 200"
	emptyFault    fault = "empty page"
	notFoundFault fault = "status 404"
	deniedFault   fault = "status 403"
	listFault     fault = "status 503 on the later lists"
)

var faults = []fault{noFault, redirectFault, captchaFault, emptyFault, notFoundFault, deniedFault, listFault}

// condition is the state of the shop during one run.
type condition struct {
	day          int // each day raises the prices of a third of the products
	fault        fault
	healthyCount int // the number of product pages that are served before the fault begins
	killCount    int // the request after which the crawler is killed; zero for none
	killDelay    time.Duration
}

func computePrice(id, day int) int { return 100*id + (day+id%3)/3 }

type shop struct {
	*httptest.Server
	mu                        sync.Mutex
	condition                 condition
	requestCount, servedCount int
	killRequests              chan struct{}
}

func startShop(t *testing.T) *shop {
	s := &shop{}
	s.Server = httptest.NewServer(s)
	t.Cleanup(s.Close)
	return s
}

// setCondition returns a channel that is closed when the crawler is to be killed.
func (s *shop) setCondition(c condition) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.condition, s.requestCount, s.servedCount, s.killRequests = c, 0, 0, make(chan struct{})
	return s.killRequests
}

func (s *shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requestCount++
	if s.requestCount == s.condition.killCount {
		close(s.killRequests)
	}
	w.Header().Set("Content-Type", "text/html")
	number, _ := strconv.Atoi(path.Base(r.URL.Path))
	switch {
	case strings.HasPrefix(r.URL.Path, "/list/"):
		s.serveList(w, number)
	case strings.HasPrefix(r.URL.Path, "/product/"):
		s.serveProduct(w, r, number)
	default:
		_, _ = io.WriteString(w, "<h1>Are you a robot?</h1>")
	}
}

func (s *shop) serveList(w http.ResponseWriter, number int) {
	if s.condition.fault == listFault && number > s.condition.healthyCount%2 {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	for id := 10 * number; id < 10*number+10; id++ {
		_, _ = fmt.Fprintf(w, `<a class=product href="/product/%d">x</a>`, id)
	}
	if number+1 < listCount {
		_, _ = fmt.Fprintf(w, `<a class=next href="/list/%d">next</a>`, number+1)
	}
}

func (s *shop) serveProduct(w http.ResponseWriter, r *http.Request, id int) {
	s.servedCount++
	switch fault := s.condition.fault; {
	case s.servedCount <= s.condition.healthyCount, fault == noFault, fault == listFault:
		_, _ = fmt.Fprintf(w, "<p class=price>%d</p>", computePrice(id, s.condition.day))
	case fault == redirectFault:
		http.Redirect(w, r, "/captcha", http.StatusFound)
	case fault == captchaFault:
		_, _ = io.WriteString(w, "<h1>Are you a robot?</h1>")
	case fault == notFoundFault:
		w.WriteHeader(http.StatusNotFound)
	case fault == deniedFault:
		w.WriteHeader(http.StatusForbidden)
	}
}
