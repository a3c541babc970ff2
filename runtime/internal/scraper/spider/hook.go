package spider

import "errors"

// PageRef refers to a [Page] without exposing its methods. It is the underlying type of crawl.Page,
// which forwards the ones that hooks may call.
type PageRef struct{ page *Page }

// Page returns the page that r refers to.
func (r *PageRef) Page() *Page { return r.page }

type retryError struct{ error }

func (e retryError) Unwrap() error { return e.error }

// NewRetryError wraps cause so that a page hook which returns it has its request retried.
func NewRetryError(cause error) error {
	if cause == nil {
		cause = errors.New("the hook requested a retry")
	}
	return retryError{cause}
}

// RunHook runs a page hook. An error fails the page.
func (p *Page) RunHook(at string, hook func(*PageRef) error) {
	p.at = at
	if err := hook(&PageRef{p}); err != nil {
		_, retry := errors.AsType[retryError](err)
		panic(abortError{err: p.addPosition(err), retry: retry && !p.request.IsLogin})
	}
	// Otherwise the next check would attribute a failed conversion to a rule or a pipeline step.
	p.reportPendingError(at, "")
	p.at = p.handler.At
}
