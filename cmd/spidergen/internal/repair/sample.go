package repair

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/runtime/tool/replay"
	"github.com/spidergen/spidergen/runtime/value"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// sample is the recorded and the live response to one request.
type sample struct {
	// index is the sample's position in both recordings.
	index          int
	pageName       string
	recorded, live *page // nil if the response is not a document
	// expected is the outcome that was recorded, and current that of the unchanged spec on the live response.
	expected, current replay.Outcome
	// hasSameContent is true if both responses are about the same thing, so that an equal value is not chance.
	hasSameContent bool
	// hasSameTemplate is true if little of the markup changed, so that an element keeps the role that it had.
	hasSameTemplate bool
}

// loadSamples pairs the responses of two recordings. It skips each live response that is not the recorded page.
func loadSamples(recorded, live *replay.Recording) (samples []*sample, skipped []Skipped) {
	for i, before := range recorded.Samples {
		if before.Failure != "" {
			continue
		}
		after := live.Samples[i]
		s := &sample{
			index: i, pageName: before.PageName(),
			recorded: parsePage(before.Response), live: parsePage(after.Response),
			expected: before.Outcome, current: after.Outcome,
		}
		if s.isMarkup() {
			s.compareResponses()
		}
		reason := cmp.Or(explainFailure(before, after), explainRedirect(recorded, live, i), s.explainErrorPage())
		if reason != "" {
			skipped = append(skipped, Skipped{before.Name, s.pageName, before.Request.URL, reason})
			continue
		}
		samples = append(samples, s)
	}
	var distinct []*sample
	for _, s := range samples {
		if slices.ContainsFunc(samples, s.hasMergedWith) {
			before := recorded.Samples[s.index]
			skipped = append(skipped, Skipped{
				before.Name, s.pageName, before.Request.URL,
				"a block page or an error page: other URLs give the same text",
			})
		} else {
			distinct = append(distinct, s)
		}
	}
	return distinct, skipped
}

// hasMergedWith reports whether two samples that showed different things now have the same text, and lost results.
func (s *sample) hasMergedWith(other *sample) bool {
	return s.isMarkup() && other.isMarkup() && s.live.visibleText == other.live.visibleText &&
		s.recorded.visibleText != other.recorded.visibleText && isAnySubjectLost(s.expected, s.current)
}

func (s *sample) isMarkup() bool {
	return s.recorded != nil && s.live != nil && s.recorded.Tree != nil && s.live.Tree != nil
}

func (s *sample) compareResponses() {
	getTitle := func(p *page) wordSet {
		if p.headline != nil {
			return newWordSet(p.getText(p.headline))
		}
		return newWordSet(cmp.Or(p.metadata["title"]...))
	}
	oldTitle, newTitle := getTitle(s.recorded), getTitle(s.live)
	s.hasSameContent = len(oldTitle) == 0 || len(newTitle) == 0 || oldTitle.computeSimilarity(newTitle) > 0.5 ||
		newWordSet(s.recorded.visibleText).computeSimilarity(newWordSet(s.live.visibleText)) > 0.7 ||
		slices.ContainsFunc([]string{"title", "og:title"}, func(key string) bool {
			return s.live.metadata[key] != nil && slices.Equal(s.recorded.metadata[key], s.live.metadata[key])
		})
	addedCount := 0
	for signature := range s.live.elementsBySignature {
		if s.recorded.elementsBySignature[signature] == nil {
			addedCount++
		}
	}
	s.hasSameTemplate = 5*addedCount <= len(s.live.elementsBySignature)
}

func explainFailure(before, after *replay.Sample) string {
	switch {
	case after.Failure != "":
		return "an error page or a failed request: " + after.Failure
	case after.Response.Status >= http.StatusBadRequest && after.Response.Status != before.Response.Status:
		return fmt.Sprintf("an error page: HTTP %d", after.Response.Status)
	}
	return ""
}

var loginPathRegexp = regexp.MustCompile(`(?i)\b(log-?in|sign-?in|consent|captcha|blocked|error)\b`)

// explainRedirect detects a new redirect to a page that stands in for others: the home page, a login page, or the
// destination of another sample.
func explainRedirect(recorded, live *replay.Recording, index int) string {
	if live.Samples[index].Response == nil {
		return ""
	}
	oldURL, _ := weburl.Parse(recorded.Samples[index].Response.URL)
	newURL, _ := weburl.Parse(live.Samples[index].Response.URL)
	if oldURL.Path() == newURL.Path() {
		return ""
	}
	isShared := false
	for i, other := range live.Samples {
		before := recorded.Samples[i].Response
		isShared = isShared || other.Response != nil && other.Response.URL == newURL.String() &&
			before != nil && before.URL != oldURL.String()
	}
	if isShared || newURL.Path() == "/" ||
		loginPathRegexp.MatchString(newURL.Path()) && !loginPathRegexp.MatchString(oldURL.Path()) {
		return "a redirect to another page: " + newURL.String()
	}
	return ""
}

var (
	blockTextRegexp = regexp.MustCompile(`(?i)just a moment|attention required|access (is |has been )?denied|captcha|` +
		`are you (a )?(human|robot)|(verify|confirm) (that )?you are|not a robot|unusual traffic|been blocked|` +
		`request (was )?(blocked|rejected)|checking your browser|security check|too many requests|rate limit|` +
		`pardon our interruption|enable (javascript|cookies)|\bforbidden\b|(log|sign) ?in to continue|` +
		`^(please )?(log|sign) ?in\b|zugriff verweigert|accès refusé|acceso denegado`)
	errorTextRegexp = regexp.MustCompile(`(?i)^\W*(error )?(40[34]|410|50[0234])\b|not found|^error\b|server error|` +
		`something went wrong|(under|for|scheduled) maintenance|^maintenance\b|(service|temporarily) unavailable|` +
		`no longer (available|exists)|(does not|doesn.t) exist|(cannot|can.t|could not|couldn.t) (be found|find)|` +
		`bad gateway|nicht gefunden|introuvable|no encontrad|non trovat|niet gevonden|não encontrad`)
)

// maxNoticeLength is the length of the longest page, and maxNoticeTitleLength that of the longest title, that is
// searched for the phrases of a block page or an error page.
const (
	maxNoticeLength      = 600
	maxNoticeTitleLength = 80
)

// maxNoticeWords is the number of new words from which a page is not taken for a notice by its length alone.
const maxNoticeWords = 60

// explainErrorPage detects a block page or an error page that was served with a successful status.
func (s *sample) explainErrorPage() string {
	switch {
	case s.recorded == nil:
		return ""
	case s.live == nil || (s.recorded.Tree == nil) != (s.live.Tree == nil):
		return "a block page or an error page: the response is no longer " + strings.ToUpper(s.recorded.Format)
	case s.live.Tree == nil || !isAnySubjectLost(s.expected, s.current):
		return ""
	}
	oldNotices := s.recorded.listNotices()
	for _, notice := range s.live.listNotices() {
		isNew := func(pattern *regexp.Regexp) bool {
			return pattern.MatchString(notice) && !slices.ContainsFunc(oldNotices, pattern.MatchString)
		}
		switch {
		case isNew(blockTextRegexp):
			return "a block page: it says " + value.Quote(notice)
		case isNew(errorTextRegexp):
			return "an error page: it says " + value.Quote(notice)
		}
	}
	oldWords, newWords := newWordSet(s.recorded.visibleText), newWordSet(s.live.visibleText)
	sharedCount := countMatching(newWords, oldWords.contains)
	addedCount, removedCount := len(newWords)-sharedCount, len(oldWords)-sharedCount
	// A notice in any language replaces the page's own text by a few words. The site's navigation may remain.
	if addedCount < maxNoticeWords && len(s.live.body) < 2 && !s.hasSameLinkedDataType() &&
		removedCount > 3*max(addedCount, 5) &&
		(!s.hasSameContent || 5*len(s.live.visibleText) < len(s.recorded.visibleText)) {
		return "a block page, an error page or a page that scripts fill in: it has almost no text of its own"
	}
	return ""
}

// hasSameLinkedDataType reports whether both pages describe the same type of thing, such as a product or an article.
func (s *sample) hasSameLinkedDataType() bool {
	for key := range s.live.metadata {
		typ, _, isLinkedData := strings.Cut(key, ".")
		if isLinkedData && unicode.IsUpper(rune(key[0])) && typ != "WebPage" && isMainType(key) &&
			s.recorded.metadata[key] != nil {
			return true
		}
	}
	return false
}

// listNotices returns the texts in which a block page or an error page describes itself.
func (p *page) listNotices() []string {
	notices := slices.Clone(p.metadata["title"])
	if p.headline != nil {
		notices = append(notices, p.getText(p.headline))
	}
	notices = slices.DeleteFunc(notices, func(notice string) bool { return len(notice) > maxNoticeTitleLength })
	if len(p.visibleText) < maxNoticeLength {
		notices = append(notices, synthesis.CollapseSpace(p.visibleText))
	}
	return notices
}
