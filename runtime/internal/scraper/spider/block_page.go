package spider

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/value"
)

// A larger page is the site's own, and may have any phrase. Both limits are in bytes.
const (
	maxBlockPageSize = 256 << 10
	maxBlockTextSize = 1500
)

// ErrBlockPage is wrapped by the error of a listing page that has a captcha or a denial in place of its rows.
var ErrBlockPage = errors.New("the site sent a block page")

var (
	blockPhrasePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)\b(captcha|(are you|not) a (ro)?bot|(are you|you are|you['’]re) (a )?human|` +
			`access (is )?denied|(have|has) been blocked|request (was )?(blocked|rejected|unsuccessful)|` +
			`just a moment|checking your browser|pardon our interruption|unusual traffic|too many requests|` +
			`rate limit(ed| exceeded)|(kein|ein) roboter|un robot|zugriff verweigert|acceso denegado)\b`)
	})
	pageTextSelector = sync.OnceValue(func() *dom.Selector { return dom.MustCSS("head > title, body") })
)

// checkBlockPage fails the page with ErrBlockPage if it should list items or links, but only denies access.
// Such a page would otherwise pass for an empty category or the end of a pagination.
func (p *Page) checkBlockPage() {
	// Outside a pagination, an empty item counts as a lost page, which does not depend on its text.
	isListing := p.isNextPage() || p.pagination.selectorEvaluated && !p.hasEmptyItems
	if !isListing || !p.request.IsSelected() || !p.isEmptyHTML() || p.doc.body.Size() > maxBlockPageSize {
		return
	}
	text := strings.Join(pageTextSelector().Texts(p.Root()), " ")
	if len(text) > maxBlockTextSize {
		return
	}
	if phrase := blockPhrasePattern().FindString(text); phrase != "" && !p.isSearchTerm(phrase) {
		panic(abortError{err: p.addPosition(fmt.Errorf("%w: %s", ErrBlockPage, value.Quote(text))), retry: true})
	}
}

func (p *Page) isNextPage() bool {
	return p.request.Kind == request.KindAnnounced || p.request.Kind == request.KindComputed
}

// isEmptyHTML reports whether the response is an HTML page that gave no item, match or request, except for a next page.
func (p *Page) isEmptyHTML() bool {
	return p.mode == modeResponse && !p.request.IsLogin && p.doc.isHTML() && p.Member() == "" &&
		!p.hasItems && !p.pagination.selectorMatched && len(p.result.Requests) == 0
}

// isSearchTerm reports whether the request has phrase, which a page with no results may repeat.
func (p *Page) isSearchTerm(phrase string) bool {
	sent := p.request.URL + " " + string(p.request.Body)
	unescaped, _ := url.QueryUnescape(sent) // empty if sent is malformed
	return strings.Contains(strings.ToLower(sent+unescaped), strings.ToLower(phrase))
}
