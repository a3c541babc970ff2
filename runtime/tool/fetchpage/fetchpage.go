// Package fetchpage fetches one page as a crawler would, by running a crawl of one request.
package fetchpage

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spidergen/spidergen/runtime/browser"
	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/parse/charset"
	"github.com/spidergen/spidergen/runtime/internal/parse/decompress"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
)

// Page is the response to a request, after redirects.
type Page struct {
	URL     string // after any redirect, and without credentials
	Status  int
	Header  http.Header
	Body    []byte
	NextURL string // the Link header's next page
	// DataRequests lists the JSON requests of a rendered page.
	DataRequests []httpclient.DataRequest
}

// ErrSettings is wrapped by the error for an invalid setting.
var ErrSettings = errors.New("-s")

// Request is a request to send. Only URL is required.
type Request struct {
	URL, Method string
	Header      http.Header
	Body        string
	Render      bool // runs the page's scripts in a browser
}

func (r Request) convert() spider.Request {
	converted := spider.Request{Method: r.Method, OnError: "page"}
	for name, values := range r.Header {
		converted.Headers = append(converted.Headers, spider.Pair{Name: name, Values: values})
	}
	if r.Body != "" {
		converted.Body = spider.TextBody(r.Body)
	}
	if r.Render {
		converted.Render = &spider.Render{}
	}
	return converted
}

// Fetch is Send for a GET request.
func Fetch(ctx context.Context, url string, settings map[string]string) (*Page, error) {
	return Send(ctx, Request{URL: url}, settings)
}

// Send sends req. If it fails, Send returns the error and the last response, if there is one.
func Send(ctx context.Context, req Request, settings map[string]string) (page *Page, err error) {
	var (
		crawler *engine.Crawler
		failure error
	)
	capturePage := func(p *spider.Page) {
		if response := p.Response(); response != nil {
			page = &Page{URL: p.URL(), Status: response.Status, Header: response.Header.Clone(), Body: p.Bytes()}
			if response.Rendering != nil {
				page.DataRequests = response.Rendering.DataRequests
			}
			if next := p.Link("next"); next != nil {
				page.NextURL = *next
			}
			limit := decompress.Limit{Bytes: crawler.Settings().DownloadMaxsize, Setting: "download_maxsize"}
			failure = page.gunzipBody(limit)
		}
		if reason := p.Failure(); reason != nil {
			failure = errors.New(*reason)
		}
	}
	crawler, err = engine.New(&spider.Definition{Name: "spidergen", New: func(*spider.Args) *spider.Spider {
		return &spider.Spider{
			Start: []spider.StartEntry{{Run: func(p *spider.Page) { p.Visit(&req.URL, req.convert()) }}},
			Pages: []spider.Handler{{Name: "page", Parse: spider.Bytes, AcceptsAnyContent: true, Handle: capturePage}},
		}
	}}, engine.Options{Settings: settings, Browser: browser.Backend})
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrSettings, err)
	}
	_, err = crawler.Run(ctx)
	switch {
	case failure != nil:
		return page, failure
	case page == nil && err == nil:
		return nil, errors.New("no response was received")
	}
	return page, err
}

// gunzipBody decompresses a gzipped document. It leaves any other archive unchanged.
func (p *Page) gunzipBody(limit decompress.Limit) error {
	compressed := decompress.NewMemoryBody(p.Body)
	if !compressed.IsGzip() || dom.DetectKind("", compressed.GunzippedHead()) == dom.Other {
		return nil
	}
	body, err := decompress.Gunzip(compressed, limit)
	if err != nil {
		return err
	}
	defer body.Close()
	p.Body, err = body.Bytes()
	return err
}

// ContentType returns the Content-Type header, or "" if that describes only the compression.
func (p *Page) ContentType() string {
	declared := p.Header.Get("Content-Type")
	if strings.Contains(declared, "gzip") || strings.Contains(declared, "octet-stream") {
		return ""
	}
	return declared
}

// Kind returns how a crawler would parse the body.
func (p *Page) Kind() dom.Kind { return dom.DetectKind(p.ContentType(), p.Body) }

// IsHTML reports whether the body is markup, as opposed to the JSON and plain text that parse as HTML too.
func (p *Page) IsHTML() bool {
	if p.Kind() != dom.HTML {
		return false
	}
	text, _ := charset.DecodeText(p.Body, p.ContentType())
	text = bytes.TrimSpace(text)
	isDeclaredHTML := strings.Contains(strings.ToLower(p.ContentType()), "html")
	return bytes.HasPrefix(text, []byte("<")) || isDeclaredHTML && !json.Valid(text)
}

// DecodeBody returns a document in UTF-8, and any other body unchanged.
func (p *Page) DecodeBody() []byte {
	decode := charset.DecodeText
	switch kind := p.Kind(); {
	case kind == dom.Other:
		return p.Body
	case kind == dom.XML:
		decode = charset.DecodeXML
	case p.IsHTML():
		decode = charset.DecodeHTML
	}
	text, _ := decode(p.Body, p.ContentType())
	return text
}
