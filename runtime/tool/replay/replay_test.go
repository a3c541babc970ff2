package replay

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/item"
)

type product struct{ Name *string }

var productType = &item.Type{
	Name: "Product", Fields: []item.Field{{Name: "name", Shape: item.Shape{Kind: item.StringKind}}},
}

func (*product) ItemType() *item.Type       { return productType }
func (p *product) ItemValues() []item.Value { return []item.Value{item.Maybe(p.Name, item.String)} }

// newShopDefinition returns a spider whose page "list" sends its links to the page "product". If the
// secret param "key" is set, the start request has it as a header.
func newShopDefinition(origin string) *spider.Definition {
	handleList := func(p *spider.Page) { p.FollowAll(p.Root(), spider.Links{}, spider.Request{Page: "product"}) }
	handleProduct := func(p *spider.Page) {
		selectName := func() *string {
			if heading := dom.MustCSS("h1").First(p.Root()); heading != nil {
				return new(heading.Text())
			}
			return nil
		}
		p.Emit(&product{Trace(p, "Product.name", selectName(), Step("shop.yaml:4", "css", selectName))})
	}
	newSpider := func(args *spider.Args) *spider.Spider {
		var headers []spider.Pair
		if key := args.GetParam("key").Text(); key != nil {
			headers = append(headers, spider.Pair{Name: "X-Key", Values: []string{*key}})
		}
		sendStart := func(p *spider.Page) { p.Visit(new(origin+"/"), spider.Request{Headers: headers}) }
		return &spider.Spider{
			Start: []spider.StartEntry{{At: "shop.yaml:1", Run: sendStart}},
			Pages: []spider.Handler{
				{Name: "list", At: "shop.yaml:2", Handle: handleList},
				{Name: "product", At: "shop.yaml:3", Handle: handleProduct},
			},
		}
	}
	return &spider.Definition{
		Name: "shop", Items: []*item.Type{productType}, New: newSpider,
		Params: []spider.Param{{Name: "key", Type: "string", Secret: true}},
	}
}

// startShop serves a list page that echoes the X-Key header, three products, and one without a name.
func startShop(t *testing.T) (origin string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.Header().Set("X-Request-Id", "unused")
		switch r.URL.Path {
		case "/":
			_, _ = fmt.Fprintf(w, "<p>%s<a href=/lamp></a><a href=/desk></a><a href=/sofa></a>", r.Header.Get("X-Key"))
		case "/lamp", "/desk", "/sofa":
			_, _ = fmt.Fprintf(w, "<h1>%s</h1>", r.URL.Path[1:])
		case "/unnamed":
			_, _ = io.WriteString(w, "<p>")
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// runCommand passes the command through JSON, as spidergen does.
func runCommand(t *testing.T, definition *spider.Definition, command Command) Result {
	t.Helper()
	var decoded Command
	if err := json.Unmarshal([]byte(encodeJSON(t, command)), &decoded); err != nil {
		t.Fatal(err)
	}
	result := executeCommand(t.Context(), definition, decoded)
	if result.Error != "" {
		t.Fatalf("%s: %s", command.Action, result.Error)
	}
	return result
}

func encodeJSON[T any](t *testing.T, v T) string {
	t.Helper()
	encoded, err := json.Marshal(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func assertEqual[T comparable](t *testing.T, label string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s:\n     got %v\nexpected %v", label, actual, expected)
	}
}

func TestRecordReplayAndRefetch(t *testing.T) {
	const key = "plum-tree-4711"
	origin, args := startShop(t), map[string]string{"key": key}
	definition := newShopDefinition(origin)
	recording := runCommand(t, definition, Command{
		Action: ActionRecord, Params: args, Limit: 2, Pages: []string{"list", "product"},
	}).Recording
	if len(recording.Samples) != 3 {
		t.Fatalf("got %d samples, expected one list and two products", len(recording.Samples))
	}
	list := recording.Samples[0].Response
	assertEqual(t, "the body has the substitute", bytes.HasPrefix(list.Body, []byte("<p>REDACTED-key<")), true)
	assertEqual(t, "the JSON has the secret", strings.Contains(encodeJSON(t, recording), key), false)
	assertEqual(t, "headers", fmt.Sprint(list.Headers), "map[Content-Type:text/html]")

	refetched := runCommand(t, definition, Command{Action: ActionRefetch, Params: args, Recording: recording}).Recording
	assertEqual(t, "refetched recording", encodeJSON(t, refetched), encodeJSON(t, recording))

	replayed := runCommand(t, definition, Command{Action: ActionReplay, Recording: recording}).Recording
	assertEqual(t, "start requests", fmt.Sprint(replayed.Start.Requests), "[GET "+origin+"/]")
	assertEqual(t, "requests of the list", len(replayed.Samples[0].Outcome.Requests), 3)
	assertEqual(t, "items", encodeJSON(t, replayed.Samples[2].Outcome.Items), `[{"_type":"Product","name":"desk"}]`)
}

func TestParseReportsEmptyFields(t *testing.T) {
	origin := startShop(t)
	inspection := runCommand(t, newShopDefinition(origin), Command{
		Action: ActionParse, Targets: []Target{{URL: origin + "/unnamed", Page: "product"}},
	}).Inspection
	if len(inspection.EmptyFields) != 1 {
		t.Fatalf("got %d empty fields, expected 1", len(inspection.EmptyFields))
	}
	expected := EmptyField{Field: "Product.name", At: "shop.yaml:4", Step: "css", Count: 1, Total: 1}
	assertEqual(t, "empty field", *inspection.EmptyFields[0], expected)
}

func newInspectCommand(page, body string) Command {
	const url = "http://shop.test/"
	return Command{Action: ActionInspect, Recording: &Recording{Samples: []*Sample{{
		Request:  Request{Page: page, URL: url},
		Response: &Response{URL: url, Status: 200, Body: []byte(body)},
	}}}}
}

func TestOnlyParseRunsProbes(t *testing.T) {
	inspection := runCommand(t, newShopDefinition("http://shop.test"), newInspectCommand("product", "<p>")).Inspection
	assertEqual(t, "items", inspection.ItemCount, 1)
	assertEqual(t, "empty fields", len(inspection.EmptyFields), 0)
}

func TestRequestsAreFilteredAsInACrawl(t *testing.T) {
	longPath := "/" + strings.Repeat("x", 50)
	command := newInspectCommand("list", "<a href=/a></a><a href=/a#top></a><a href=//other.test></a><a href="+longPath+"></a>")
	command.Settings = map[string]string{"urllength_limit": "50"}
	inspection := runCommand(t, newShopDefinition("http://shop.test"), command).Inspection
	assertEqual(t, "requests", fmt.Sprint(inspection.Outcome.Requests), "[GET http://shop.test/a]")
	assertEqual(t, "offsite links", fmt.Sprint(inspection.OffsiteLinks), "map[other.test:1]")
}

func TestCommandErrors(t *testing.T) {
	command := newInspectCommand("list", "")
	command.Settings = map[string]string{"depth_limit": "deep"}
	result := executeCommand(t.Context(), newShopDefinition("http://shop.test"), command)
	assertEqual(t, "an invalid setting is a usage error", result.IsUsageError, true)

	panicking := &spider.Definition{New: func(*spider.Args) *spider.Spider {
		return &spider.Spider{Open: func(context.Context) error { panic("nil map") }}
	}}
	result = executeCommand(t.Context(), panicking, newInspectCommand("list", ""))
	assertEqual(t, "error", result.Error, "the hook Open panicked: nil map")
	assertEqual(t, "a panic is a usage error", result.IsUsageError, false)
}

func TestRecordedRequestFormatIsStable(t *testing.T) {
	req := &request.Request{
		Page: "p", URL: "http://shop.test/", PreviousPageDigest: 7, SessionMember: 2, AllowPrivate: true,
		Priority: 1, Timeout: time.Second, Proxy: "http://user:password@proxy.test",
		AcceptStatus: []int{404}, OnError: "q", Render: &Render{Wait: "h1"},
	}
	assertEqual(t, "JSON", encodeJSON(t, newRecordedRequest(req)),
		`{"page":"p","url":"http://shop.test/","kind":"written","previous":"7","member":2,"accept_status":[404],`+
			`"on_error":"q","render":{"Wait":"h1","Scroll":0,"Click":null},"allow_private":true}`)
}

func TestScrubberMatchesEscapedCredentials(t *testing.T) {
	s := newScrubber([]spider.Param{{Name: "password"}, {Name: "pin", Secret: true}},
		map[string]string{"password": "open se&same", "pin": "4711"})
	for text, expected := range map[string]string{
		"?p=open+se%26same":        "?p=REDACTED",
		"open&#32;se&amp;same":     "REDACTED",
		`"open\u0020se\u0026same"`: `"REDACTED"`,
		"b3BlbiBzZSZzYW1l":         "REDACTED",
		`{"pin":4711}`:             `{"pin":9999}`,
	} {
		assertEqual(t, text, s.scrubText(text), expected)
	}
}

func TestClassify(t *testing.T) {
	for text, expected := range map[string]string{
		`field error: Book.price: "a: b" is not a number`: "field error: Book.price",
		`field error: skipped a record: line 3`:           "field error",
		`field error: "1.5": invalid`:                     "field error",
		`item rejected: Book: name is missing`:            "item rejected: Book",
		`not sent: the page has no such form`:             "warning",
	} {
		assertEqual(t, text, ClassifyProblem(text), expected)
	}
	for text, expected := range map[string]string{
		"": "", "assert failed: blocked": "assert failed: blocked", "the body is not JSON": "page failed",
	} {
		assertEqual(t, text, ClassifyError(text), expected)
	}
}
