// Package downloader gets the response to a request. Every exchange passes through one chain of stages:
//
//	robots → retry → session → redirect → host limit → counters → user middleware → render → cache → HTTP
//
// A request goes through the stages from left to right, and its response from right to left. A
// stage that needs another exchange (a retry, a redirect, a new login) returns a resendError, and
// that request enters the chain from the left again.
package downloader

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/downloader/session"
	"github.com/spidergen/spidergen/runtime/internal/lifecycle"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/hostlimit"
	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/settings"
)

// Options are the dependencies of a Downloader.
type Options struct {
	Settings   *settings.Settings
	Log        *slog.Logger
	Lifecycle  *lifecycle.Lifecycle
	Client     *httpclient.Client
	Limiter    *hostlimit.Limiter
	Sessions   *session.Pool
	Secrets    *secret.Vault
	Middleware []Middleware // the first is the outermost
}

// Downloader is safe for concurrent use.
type Downloader struct {
	settings  *settings.Settings
	log       *slog.Logger
	lifecycle *lifecycle.Lifecycle
	client    *httpclient.Client
	limiter   *hostlimit.Limiter
	sessions  *session.Pool
	secrets   *secret.Vault

	chain  handler
	robots robotsCache
	render renderState
}

// handler makes one exchange of a download. req is the current hop.
type handler func(ctx context.Context, download *Download, req *httpclient.Request) (*httpclient.Response, error)

// stage is a handler that calls next for the rest of the chain.
type stage func(ctx context.Context, download *Download, req *httpclient.Request, next handler) (*httpclient.Response, error)

// resendError makes the downloader discard the response, and pass request through the whole chain.
type resendError struct{ request *httpclient.Request }

func (resendError) Error() string { return "the request must be sent again" }

// New builds the chain.
func New(options Options) *Downloader {
	d := &Downloader{
		settings:  options.Settings,
		log:       options.Log,
		lifecycle: options.Lifecycle,
		client:    options.Client,
		limiter:   options.Limiter,
		sessions:  options.Sessions,
		secrets:   options.Secrets,
	}
	stages := []stage{d.obeyRobots, d.retryFailures, d.renewSession, d.followRedirects, d.limitHost, d.countExchange}
	for _, middleware := range options.Middleware {
		stages = append(stages, adaptMiddleware(middleware))
	}
	stages = append(stages, d.renderPage)
	if d.settings.HTTPCacheEnabled {
		stages = append(stages, d.useCache)
	}

	d.chain = d.sendRequest
	for _, current := range slices.Backward(stages) {
		next := d.chain
		d.chain = func(ctx context.Context, download *Download, req *httpclient.Request) (*httpclient.Response, error) {
			return current(ctx, download, req, next)
		}
	}
	return d
}

// getWaitContext returns the context for the waits of a download. A drain does not end them once a
// form has been redirected, because a requeue would send the form twice.
func (d *Downloader) getWaitContext(download *Download) context.Context {
	if download.RedirectCount > 0 && cmp.Or(download.Request.Method, http.MethodGet) != http.MethodGet {
		return d.lifecycle.InFlightContext()
	}
	return download.WaitContext
}

// Fetch sets download.Response to the last response, which it may also do when it fails. The
// error is [lifecycle.ErrStopped] or a [*Failure].
func (d *Downloader) Fetch(download *Download) error {
	ctx := d.lifecycle.InFlightContext()
	req, err := d.buildFirstHop(download)
	for err == nil {
		download.ReleaseResponse()
		_, err = d.chain(ctx, download, req)
		if err == nil {
			return nil
		}
		if resend, ok := errors.AsType[resendError](err); ok {
			req, err = resend.request, nil
		}
	}
	if errors.Is(err, lifecycle.ErrStopped) || ctx.Err() != nil {
		return lifecycle.ErrStopped
	}
	return ClassifyError(err)
}
