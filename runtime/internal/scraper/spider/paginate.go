package spider

import (
	"cmp"
	"fmt"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// maxTotalPages is the largest page total that is accepted from a site, unless max_pages is set.
const maxTotalPages = 1_000_000

// Paging holds the stop conditions of a pagination.
type Paging struct {
	At           string
	Computed     bool  // the spec builds the next request, instead of selecting a link or a form
	HasCursor    bool  // that request takes a cursor or a URL from the response
	HasCondition bool  // while reads the response
	MaxPages     int64 // zero for no limit
	HasTotal     bool
	Total        *int64 // the number of pages, all of which the first page requests
	UntilKnown   bool   // stop at the first page that has nothing new
	// Rows holds the JSONPath selectors of the page's each and links keys.
	Rows []*jsonv.Path
}

// isGuessed reports whether nothing in a response says that the next page exists.
func (rule *Paging) isGuessed() bool {
	return rule.Computed && !rule.HasCursor && !rule.HasCondition && !rule.HasTotal
}

// paginationState collects what decides whether a page is the last. The rules and the pipeline
// contribute to it, so the requests for the next page are deferred until the page ends.
type paginationState struct {
	rule           Paging // of the current or the last Paginate call
	nextPageNumber int64
	deferred       []deferredRequest
	expectsRequest bool // the current call has called ExpectNextPage

	selectorEvaluated, selectorMatched bool   // by any each, or any entry that follows links
	digest                             uint64 // of their matches
	rulesDigest                        uint64 // of the matches of the rules
	digestCoversItems                  bool   // digest includes the rows or the body, and not only links
	hasLinks                           bool   // the page follows a link other than the next page
	comparison                         *pageComparison

	// checkedItems is true if an item reached a step that knows the items of earlier runs.
	checkedItems, foundNewItem bool
}

type deferredRequest struct {
	request *request.Request
	rule    Paging
	// allowsRepeat is set if the entry has dont_filter, so that it may send one request several times.
	allowsRepeat bool
}

// Paginate calls next with this page's number, to request the page after it. With rule.HasTotal, only
// the first page calls next, once for each number below the total. Inside next, [Page.Repeat] merges
// into the current request, and the other request methods replace its URL, method and body.
func (p *Page) Paginate(rule Paging, next func(pageNumber int64)) {
	state := &p.pagination
	state.rule, state.expectsRequest = rule, false
	first, last := p.Number(), p.Number()+1
	if rule.HasTotal {
		if first > 1 || rule.Total == nil {
			return
		}
		last = *rule.Total
		if last > maxTotalPages && rule.MaxPages == 0 {
			err := fmt.Errorf("the page total %d exceeds %d; set max_pages to allow it", last, maxTotalPages)
			p.reportFieldError(rule.At, "pages", err)
			return
		}
		if rule.MaxPages > 0 && last > rule.MaxPages {
			p.countEvent(EventMaxPagesReached, rule.At)
			last = rule.MaxPages
		}
	}
	deferredCount := len(state.deferred)
	p.section = sectionPaginate
	for number := first; number < last; number++ {
		p.abortIfCanceled()
		state.nextPageNumber = number + 1
		next(number)
	}
	p.section = sectionBody
	if state.expectsRequest && len(state.deferred) == deferredCount && !rule.HasTotal && !p.isAtMaxPages(&rule) {
		p.reportPaginationGap(EventNextPageMissing, rule.At)
	}
}

// ExpectNextPage records that the response states that more pages follow. It is a gap if the callback of
// [Page.Paginate] then makes no request.
func (p *Page) ExpectNextPage() { p.pagination.expectsRequest = true }

func (p *Page) isAtMaxPages(rule *Paging) bool {
	return rule.MaxPages > 0 && p.Number() >= rule.MaxPages
}

func (p *Page) reportPaginationGap(event Event, at string) {
	p.countEvent(event, at)
	p.runner.log.Warn("pagination ended early", "at", at, "url", p.publicURL, "reason", string(event))
}

// Repeat requests the current URL again, with the query, headers and body of r merged into those of
// the current request.
func (p *Page) Repeat(r Request) {
	current := p.request
	r.At = cmp.Or(r.At, p.at)
	if r.Body.kind == bodyNone || len(current.Body) > 0 {
		r.Method = cmp.Or(r.Method, current.Method)
	}
	r.Body = r.Body.mergeOnto(current, p.runner.Secrets)
	if !p.buildDraft(&r, request.KindExplicit) {
		return
	}
	p.draft.DontFilter = r.DontFilter || current.DontFilter
	if r.Body.kind == bodyNone {
		p.draft.Body, p.draft.ContentType = current.Body, current.ContentType
	}
	p.emitDraft(p.parseRequestURL(), &r)
}
