package crawl_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spidergen/spidergen/runtime/crawl"
)

// A page hook, which a spec names with `go: Offers`.
func ExamplePage() {
	offers := func(page *crawl.Page) error {
		for _, row := range page.Root().Selection().Find("tr.offer").EachIter() {
			page.Emit(&Offer{Name: new(row.Find("th").Text()), Stock: page.Int(row.Find("td").Text())})
		}
		page.Visit(page.Link("next"), crawl.Request{})
		page.Visit("/sale", crawl.Request{Priority: 1})
		return nil
	}

	printHookResult(offers, `<link rel=next href="?page=2"><table><tr class=offer><th>Lamp<td>1,200 left</table>`)
	// Output:
	// item {"name":"Lamp","stock":1200}
	// request http://shop.test/offers?page=2
	// request http://shop.test/sale
}

func ExamplePage_Retry() {
	rejectCaptcha := func(page *crawl.Page) error {
		if strings.Contains(page.Body(), "captcha") {
			return page.Retry(errors.New("got a captcha"))
		}
		return nil
	}

	printHookResult(rejectCaptcha, "<h1>Solve this captcha</h1>")
	// Output:
	// error shop.yaml:7: got a captcha (retry: true)
}

// A middleware, which a spec names with `middleware: [Sign]`.
func ExampleMiddleware() {
	sign := func(ctx context.Context, req *crawl.Outgoing, next crawl.Next) (*crawl.Response, error) {
		req.Header.Set("X-Signature", "abc123")
		return next(ctx, req)
	}

	// In a crawl, next sends the request.
	next := func(_ context.Context, req *crawl.Outgoing) (*crawl.Response, error) {
		fmt.Println("signature", req.Header.Get("X-Signature"))
		return &crawl.Response{Status: http.StatusOK}, nil
	}
	response, err := sign(context.Background(), &crawl.Outgoing{Header: http.Header{}}, next)
	fmt.Println(response.Status, err)
	// Output:
	// signature abc123
	// 200 <nil>
}
