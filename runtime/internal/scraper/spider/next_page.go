package spider

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/value"
)

// MaxEmptyPages is the number of consecutive empty or repeated pages that ends an announced pagination.
const MaxEmptyPages = 100

// ErrNoRows is wrapped by the error of an announced page whose JSON has no rows and no next page, as that of an API
// which reports errors with status 200.
var ErrNoRows = errors.New("the site announced this page, but it has neither rows nor a next page")

// checkAnnouncedPage fails the page with ErrNoRows if that applies.
func (p *Page) checkAnnouncedPage() {
	state := &p.pagination
	if p.request.Kind != request.KindAnnounced || p.mode != modeResponse || p.doc.format != JSON ||
		len(state.rule.Rows) == 0 || len(state.deferred) > 0 || p.doc.isStreamed() {
		return
	}
	document := p.JSON()
	if !document.IsNull() && !slices.ContainsFunc(state.rule.Rows, func(path *jsonv.Path) bool {
		return path.HasContainer(document)
	}) {
		err := fmt.Errorf("%s: %w: %s", state.rule.At, ErrNoRows, value.Quote(strings.TrimSpace(p.Body())))
		panic(abortError{err: err, retry: !p.request.IsLogin})
	}
}

// finishPagination emits the deferred requests that meet no stop condition. They precede the page's
// other requests: if follow also found the next page, the duplicate filter must keep the request that
// has the page number.
func (p *Page) finishPagination() {
	state := &p.pagination
	isKnown := state.rule.UntilKnown || slices.ContainsFunc(state.deferred, func(d deferredRequest) bool {
		return d.rule.UntilKnown
	})
	p.result.IsEmptyLastPage = isKnown && p.request.Kind == request.KindAnnounced && len(state.deferred) == 0 &&
		p.isEmptyHTML()
	isKnown = isKnown && p.hasOnlyKnownContent()
	// The pages behind one that an earlier crawl lost were never read, even if new posts have pushed known ones there.
	skipsKnownPages := isKnown && (p.request.SkipsKnownPages || p.runner.SkipsKnownPages || p.runner.WasLost(p.request))

	var nextPages []*request.Request
	for _, next := range state.deferred {
		req, comparison := next.request, p.comparePage()
		req.PaginationID, req.PreviousPageDigest = comparison.paginationID, comparison.digest
		req.SkipsKnownPages = skipsKnownPages
		if !p.hasItems && (comparison.isEmpty || comparison.isRepeated) {
			req.EmptyPageCount = p.request.EmptyPageCount + 1
		}
		if next.rule.UntilKnown && isKnown && !skipsKnownPages || p.isLastPage(next, comparison) {
			p.runner.log.Debug("last page", "at", next.rule.At, "url", p.publicURL)
		} else if p.in.Callbacks.AdmitRequest(req) {
			nextPages = append(nextPages, req)
		}
	}
	if len(nextPages) > 0 {
		p.result.Requests = append(nextPages, p.result.Requests...)
	}
}

// isLastPage reports whether next must not be sent. It counts a gap if the site says that there is more.
func (p *Page) isLastPage(next deferredRequest, comparison *pageComparison) bool {
	rule, isExhausted := &next.rule, comparison.isEmpty || comparison.isRepeated
	if rule.isGuessed() && isExhausted {
		return true
	}
	var gap Event
	switch isRepeatedRequest := p.isRepeatedRequest(next, comparison); {
	case isRepeatedRequest && next.allowsRepeat && isExhausted,
		isRepeatedRequest && !next.allowsRepeat && !rule.Computed: // a last page often links to itself
		return true
	case p.isAtMaxPages(rule):
		p.countEvent(EventMaxPagesReached, rule.At)
		return true
	case isRepeatedRequest && !next.allowsRepeat:
		gap = EventCursorRepeated
	case next.request.EmptyPageCount >= MaxEmptyPages:
		gap = EventTooManyEmptyPages
	default:
		return false
	}
	if rule.HasCondition {
		p.reportPaginationGap(gap, rule.At)
	}
	return true
}

// isRepeatedRequest reports whether next is the current request, or has a cursor that its pagination has already sent.
// The duplicate filter cannot tell, because it also has the requests of other paginations.
func (p *Page) isRepeatedRequest(next deferredRequest, comparison *pageComparison) bool {
	current, following := p.request.Fingerprint(), next.request.Fingerprint()
	if current == following || !next.rule.Computed || next.rule.isGuessed() {
		return current == following
	}
	return !p.claimKeys([]frontier.Key{comparison.newKey(current), comparison.newKey(following)})[1]
}

// hasOnlyKnownContent reports whether earlier runs saw all the page's items. If no step checked an
// item, it tests the page's requests instead, and marks them so that their own commits make them known.
func (p *Page) hasOnlyKnownContent() bool {
	state := &p.pagination
	if state.checkedItems || !state.hasLinks {
		return state.checkedItems && !state.foundNewItem
	}
	var keys []frontier.Key
	for _, req := range p.result.Requests {
		if !slices.ContainsFunc(state.deferred, func(d deferredRequest) bool { return d.request.URL == req.URL }) {
			req.MarksKnown = true
			keys = append(keys, NewKnownLinkKey(req))
		}
	}
	isKnown := true
	for index, isNew := range p.claimKeys(keys) {
		if isNew {
			isKnown = false
			p.result.ReleasedKeys = append(p.result.ReleasedKeys, keys[index])
		}
	}
	return isKnown
}

// NewKnownLinkKey returns the key by which `until: known` remembers req. It is part of the stored format.
func NewKnownLinkKey(req *request.Request) frontier.Key {
	url := cmp.Or(req.FilterURL, req.URL)
	return frontier.Key{Kind: frontier.IncrementalKey, Hash: request.Hash(append([]byte("link "+url), req.Body...))}
}
