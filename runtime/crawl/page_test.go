package crawl_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/crawl"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/scrape"
	"github.com/spidergen/spidergen/runtime/settings"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// Offer is an item type, as the generator would write it.
type Offer struct {
	Name  *string
	Stock *int64
}

var offerType = &item.Type{Name: "Offer", Fields: []item.Field{
	{Name: "name", Shape: item.Shape{Kind: item.StringKind}},
	{Name: "stock", Shape: item.Shape{Kind: item.IntKind}},
}}

func (*Offer) ItemType() *item.Type { return offerType }

func (o *Offer) ItemValues() []item.Value {
	return []item.Value{item.Maybe(o.Name, item.String), item.Maybe(o.Stock, item.Int)}
}

type admitAll struct{ spider.Callbacks }

func (admitAll) AdmitRequest(*request.Request) bool { return true }

// runHook runs hook on an in-memory response with the given body.
func runHook(hook func(*crawl.Page) error, body string) *spider.Result {
	const url = "http://shop.test/offers"
	handler := spider.Handler{
		Name: "offers", Handle: func(page *spider.Page) { scrape.RunHook(page, "shop.yaml:7", hook) },
	}
	definition := &crawl.Definition{New: func(*spider.Args) *spider.Spider {
		return &spider.Spider{Pages: []spider.Handler{handler}}
	}}
	now := time.Now()
	runner, err := spider.NewRunner(definition, nil, now)
	if err == nil {
		err = runner.Start(settings.Default(), slog.New(slog.DiscardHandler), now)
	}
	if err != nil {
		return &spider.Result{Err: err}
	}
	return runner.HandleResponse(context.Background(), &spider.Input{
		Callbacks: admitAll{},
		Request:   &request.Request{URL: url, With: crawl.Carry(map[string]int{"rank": 3})},
		Response:  &crawl.Response{URL: weburl.MustParse(url), Status: 200, Header: http.Header{}, Body: []byte(body)},
	})
}

func printHookResult(hook func(*crawl.Page) error, body string) {
	result := runHook(hook, body)
	for _, row := range result.Rows {
		fmt.Println("item", string(row.AppendJSON(nil)))
	}
	for _, req := range result.Requests {
		fmt.Println("request", req.URL)
	}
	if result.Err != nil {
		fmt.Printf("error %v (retry: %t)\n", result.Err, result.Retry)
	}
}

// The method set is the stable API for hooks. Reflection does not list Visit, which is generic.
func TestPageMethodSet(t *testing.T) {
	expected := strings.Fields(`
		Context URL Status Header Body Bytes Root JSON Link Member Cookie Cookies Response
		Depth Number Session Account Task Failure
		Int Float Decimal Bool Date Datetime Duration Size AbsURL FromJSON JSONOf
		IntOf FloatOf DecimalOf BoolOf DateOf DatetimeOf SizeOf
		Emit FollowAll FollowIn FollowURLs Submit Paginate Repeat
		Keep Save Retry Assert TaskDone TaskFailed`)
	slices.Sort(expected)
	var actual []string
	for method := range reflect.TypeFor[*crawl.Page]().Methods() {
		actual = append(actual, method.Name)
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("methods:\n     got %v\nexpected %v", actual, expected)
	}
	for field := range reflect.TypeFor[crawl.Page]().Fields() {
		if field.IsExported() {
			t.Errorf("Page has the exported field %s", field.Name)
		}
	}
}

func TestRetry(t *testing.T) {
	cause := errors.New("blocked")
	for name, test := range map[string]struct {
		hook          func(*crawl.Page) error
		expectedError string
		expectedRetry bool
	}{
		"plain error": {func(*crawl.Page) error { return cause }, "shop.yaml:7: blocked", false},
		"retry":       {func(p *crawl.Page) error { return p.Retry(cause) }, "shop.yaml:7: blocked", true},
		"wrapped": {
			func(p *crawl.Page) error { return fmt.Errorf("a: %w", p.Retry(cause)) }, "shop.yaml:7: a: blocked", true,
		},
		"nil error": {
			func(p *crawl.Page) error { return p.Retry(nil) }, "shop.yaml:7: the hook requested a retry", true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := runHook(test.hook, "")
			if fmt.Sprint(result.Err) != test.expectedError || result.Retry != test.expectedRetry {
				t.Errorf("got %v and retry %t, expected %s and %t", result.Err, result.Retry, test.expectedError,
					test.expectedRetry)
			}
		})
	}
}

func TestCarried(t *testing.T) {
	rank := 0
	result := runHook(func(page *crawl.Page) error {
		rank = crawl.Carried[struct{ Rank int }](page).Rank
		return nil
	}, "")
	if result.Err != nil || rank != 3 {
		t.Errorf("got rank %d and error %v, expected 3 and nil", rank, result.Err)
	}
}
