package httpclient

import (
	"context"
	"errors"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// The errors of a rendered page that another attempt might not have.
var (
	ErrIncompletePage = errors.New("the rendered page is incomplete")
	ErrStepFailed     = errors.New("a render step failed")
)

// RenderOptions is what the crawl provides to the rendering of one page. The zero value imposes no restriction.
type RenderOptions struct {
	Policy RenderPolicy
	// LocalStorage is the initial content of localStorage.
	LocalStorage LocalStorage
	// SecretOrigin, if not empty, is the only origin into whose pages a step may type a secret.
	SecretOrigin string
	// KeepsDiagnostics makes the error of a failed page a [*RenderError].
	KeepsDiagnostics bool
}

// RenderPolicy applies the crawl's rules to a rendered page's own requests. It is called concurrently.
type RenderPolicy interface {
	// CheckRobots returns an error if robots.txt does not allow req.
	CheckRobots(ctx context.Context, req *Request) error
	// CheckNavigation returns an error if a step may not lead to url, which has another origin.
	CheckNavigation(url weburl.URL) error
	// WaitForDelay waits until the delay of host allows a request. If it has to wait, it first calls onWait.
	WaitForDelay(ctx context.Context, host string, onWait func(time.Duration)) error
	// ObserveResponse pauses the response's host, if the response asks for that.
	ObserveResponse(response *Response)
}

// LocalStorage holds values by origin and key.
type LocalStorage map[string]map[string]string

// Rendering is what a rendered page gave besides its markup.
type Rendering struct {
	Captured    []CapturedResponse // in the order of their requests
	Screenshots []Screenshot
	Gaps        []RenderGap
	// MatchesByPosition reports, for each capture and each step that may be skipped, whether it matched.
	MatchesByPosition map[string]bool
	// DataRequests lists the first of the page's requests that JSON answered.
	DataRequests []DataRequest
	// FailedRequestCount is the number of the page's requests for its own site's data or scripts that failed.
	FailedRequestCount int64
	// LocalStorage is the final content of localStorage, for each origin that the tab visited.
	LocalStorage LocalStorage
}

// CapturedResponse is the response to a request that matched Capture.
type CapturedResponse struct {
	Capture  request.Capture
	Request  DataRequest
	Response *Response // it needs no Release
}

// DataRequest is a request that a page's script made.
type DataRequest struct {
	Method, URL       string
	Body, ContentType string
	Status            int
	Size              int64 // of the response
}

// Screenshot is the image that Step took.
type Screenshot struct {
	Step request.RenderStep
	PNG  []byte
}

// RenderGap is content that a rendered page has, and its result lacks.
type RenderGap struct{ At, Reason string }

// RenderError is the error of a rendered page, with the page's state at that time.
type RenderError struct {
	Err           error
	PNG           []byte // nil if the tab did not respond
	ConsoleErrors []string
}

func (e *RenderError) Error() string { return e.Err.Error() }
func (e *RenderError) Unwrap() error { return e.Err }
