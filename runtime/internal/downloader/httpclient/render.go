package httpclient

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/request"
)

// ErrNoBrowser is wrapped by the error of a render request when the browser is not linked or does not start.
var ErrNoBrowser = errors.New("`render` needs a browser")

// Render requests the DOM of a page after its scripts have run.
type Render = request.Render

// Browser creates the Renderer for a client, which fetches the page's subresources. It is a function so that
// only crawlers that render link the browser package.
type Browser func(*Client, Options) Renderer

// BackendName implements cli.Backend.
func (Browser) BackendName() string { return "browser" }

// Renderer runs pages' scripts.
type Renderer interface {
	// Render loads an HTML response and returns the resulting DOM. It stops when ctx is canceled.
	Render(ctx context.Context, req *Request, page *Response, options RenderOptions) (*Response, error)
	Close()
}

// Render gets the page from next and, if req.Render is set, runs its scripts. A tab is not occupied until the
// page has been downloaded.
func (c *Client) Render(ctx context.Context, req *Request, options RenderOptions, next Handler) (*Response, error) {
	if req.Render == nil {
		return next(ctx, req)
	}
	if c.renderer == nil {
		return nil, fmt.Errorf("%w: build the crawler with --with browser or, in a Go program, "+
			"set engine.Options.Browser to browser.Backend", ErrNoBrowser)
	}
	plain := *req
	plain.Render = nil
	page, err := next(ctx, &plain)
	if err != nil || page.Status/100 != 2 || len(page.Body) == 0 {
		return page, err
	}
	contentType := cmp.Or(page.Header.Get("Content-Type"), http.DetectContentType(page.Body))
	if !strings.Contains(strings.ToLower(contentType), "html") {
		return page, nil
	}
	defer page.Release()
	rendered, err := c.renderer.Render(ctx, req, page, options)
	if err != nil {
		return nil, err
	}
	if err := checkSize(c.downloadLimit(), rendered.Size); err != nil {
		return nil, err
	}
	return rendered, nil
}
