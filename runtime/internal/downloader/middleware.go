package downloader

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
)

// Middleware is a hook that sees each exchange.
type Middleware = func(ctx context.Context, req *httpclient.Request, next httpclient.Handler) (*httpclient.Response, error)

// adaptMiddleware makes a stage of a hook. The hook gets a copy of the request, so that its changes
// do not accumulate over retries.
func adaptMiddleware(middleware Middleware) stage {
	return func(ctx context.Context, download *Download, req *httpclient.Request, next handler) (response *httpclient.Response, err error) {
		defer func() {
			if cause := recover(); cause != nil {
				response, err = nil, NewFailure(reasonMiddleware, "a middleware panicked: %v", cause)
			}
		}()
		reqCopy := *req
		reqCopy.Header = http.Header{}
		maps.Copy(reqCopy.Header, req.Header.Clone())
		response, err = middleware(ctx, &reqCopy, bindDownload(next, download))
		if err != nil {
			response.Release()
			return nil, err
		}
		if response == nil {
			return nil, fmt.Errorf(
				"%w: a middleware returned neither a response nor an error", httpclient.ErrInvalidRequest,
			)
		}
		response.URL = cmp.Or(response.URL, req.URL)
		response.Size = cmp.Or(int64(len(response.Body)), response.Size)
		return response, nil
	}
}

// bindDownload returns next in the form that hooks and the client call.
func bindDownload(next handler, download *Download) httpclient.Handler {
	return func(ctx context.Context, req *httpclient.Request) (*httpclient.Response, error) {
		return next(ctx, download, req)
	}
}
