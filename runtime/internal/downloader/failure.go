package downloader

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/request"
)

// Failure is the error of a request that gave no page.
type Failure struct {
	Reason string // the last part of its counter's name
	Status int    // of the response, if that is the reason
	cause  error
}

// The reasons that the code distinguishes. Like all counter names, they are stored.
const (
	ReasonOutOfScope     = "out_of_scope"
	ReasonPrivateAddress = "private_address"
	reasonRobots         = "robots_txt"
	reasonNotHTTP        = "not_http"
	reasonRedirect       = "redirect"
	reasonMiddleware     = "middleware"
	reasonSessionExpired = "session_expired"
)

// NewFailure is [fmt.Errorf] with a reason.
func NewFailure(reason, format string, args ...any) *Failure {
	return &Failure{Reason: reason, cause: fmt.Errorf(format, args...)}
}

func newStatusFailure(status int) *Failure {
	message := strings.TrimSpace(fmt.Sprintf("HTTP %d %s", status, http.StatusText(status)))
	return &Failure{Reason: "http_" + strconv.Itoa(status), Status: status, cause: errors.New(message)}
}

func (f *Failure) Error() string { return f.cause.Error() }
func (f *Failure) Unwrap() error { return f.cause }

// ClassifyError returns the Failure that err is or wraps, or else makes one with the reason of err.
func ClassifyError(err error) *Failure {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	_, isDNSError := errors.AsType[*net.DNSError](err)
	_, isCertificateError := errors.AsType[*tls.CertificateVerificationError](err)
	reason := "connection"
	switch {
	case errors.Is(err, httpclient.ErrPrivateAddress):
		reason = ReasonPrivateAddress
	case errors.Is(err, httpclient.ErrUnsupportedScheme):
		reason = reasonNotHTTP
	case errors.Is(err, httpclient.ErrTooLarge):
		reason = "too_large"
	case errors.Is(err, httpclient.ErrIncompletePage):
		reason = "incomplete_page"
	case errors.Is(err, httpclient.ErrStepFailed):
		reason = "render_step"
	case errors.Is(err, httpclient.ErrInvalidRequest):
		reason = "invalid"
	case errors.Is(err, httpclient.ErrTimeout), errors.Is(err, context.DeadlineExceeded):
		reason = "timeout"
	case isDNSError:
		reason = "dns"
	case isCertificateError:
		reason = "certificate"
	}
	return &Failure{Reason: reason, cause: err}
}

// IsNotFound reports whether the response had the status 404 or 410.
func (f *Failure) IsNotFound() bool {
	return f.Status == http.StatusNotFound || f.Status == http.StatusGone
}

// FindSkipCounter returns the counter of a failure that is not a gap for this kind of request.
// A discovered link may be dead or forbidden, whereas a URL in the spec must work.
func (f *Failure) FindSkipCounter(kind request.Kind) (counter string, isSkipped bool) {
	isNotFound := f.IsNotFound()
	isBlocked := f.Reason == reasonRobots || f.Reason == ReasonPrivateAddress || f.Reason == reasonNotHTTP
	switch {
	case isNotFound && kind == request.KindLink:
		return stats.SkippedPrefix + f.Reason, true
	case isNotFound && kind == request.KindComputed:
		return stats.SkippedPrefix + "past_the_last_page", true
	case isBlocked && kind == request.KindLink, f.Reason == ReasonOutOfScope && kind != request.KindAnnounced:
		return stats.NotSentPrefix + f.Reason, true
	}
	return "", false
}

// IsPermanent reports whether a later run would fail in the same way: after 404 or 410, for a
// blocked or out-of-scope URL, or for a body over the size limit.
func (f *Failure) IsPermanent() bool {
	_, isSkipped := f.FindSkipCounter(request.KindLink)
	return isSkipped || errors.Is(f.cause, httpclient.ErrTooLarge)
}
