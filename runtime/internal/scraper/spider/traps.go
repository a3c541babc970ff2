package spider

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/asciifold"
	"github.com/spidergen/spidergen/runtime/weburl"
)

const (
	// maxRepeats is how often a page's URL may repeat a part before links that repeat it again are dropped.
	maxRepeats = 3
	// maxRepeatedParts is the length of the longest repeated sequence that is detected, as 2 in /a/b/a/b.
	maxRepeatedParts = 3
)

var (
	logoutURLPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)[/?&=:]((user|account|customer|member|do)[-_.]?)?` +
			`((log|sign)[-_]?(out|off)|abmelden|ausloggen|deconnexion)(\.\w+)?($|[/?&=;])`)
	})
	logoutTextPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^\W*((log|sign)[ -]?(out|off)|abmelden|ausloggen|(se )?d[eé]conne(xion|cter)|` +
			`cerrar sesi[oó]n|uitloggen)(\W*| \(.*\))$`)
	})
	anchorSelector     = sync.OnceValue(func() *dom.Selector { return dom.MustCSS("a[href], area[href]") })
	robotsMetaSelector = sync.OnceValue(func() *dom.Selector { return dom.MustCSS("meta[name=robots i][content]") })
)

// linkTraps holds the reasons not to follow some links of one document. The zero value allows every link.
type linkTraps struct {
	repeatedParts []string // sequences that would extend a repetition in the page's URL, joined by joinURLParts
	isInSession   bool
	isNofollow    bool             // the robots meta tag or header applies to all links
	byHref        map[string]Event // the links whose element shows that they must not be followed
}

// findTrap returns the event to count instead of following the link, or "". href is the link as written.
func (p *Page) findTrap(u weburl.URL, href string) Event {
	if p.doc.traps == nil {
		p.doc.traps = p.buildLinkTraps()
	}
	traps := p.doc.traps
	switch {
	case len(traps.repeatedParts) > 0 && containsAny(joinURLParts(splitURLParts(u)), traps.repeatedParts):
		return EventRepeatingLink
	case p.section == sectionPaginate: // the spec asks for exactly this link
		return ""
	case traps.isInSession && logoutURLPattern().MatchString(u.RequestTarget()):
		return EventLogoutLink
	case traps.isNofollow:
		return EventNofollowLink
	}
	return traps.byHref[strings.TrimSpace(href)]
}

func (p *Page) buildLinkTraps() *linkTraps {
	traps := &linkTraps{
		repeatedParts: findRepeatedParts(p.url), isInSession: p.request.Session != "" && !p.request.IsLogin,
	}
	obeysNofollow := p.runner.settings.ObeyNofollow
	traps.isNofollow = obeysNofollow && slices.ContainsFunc(p.getHeaderValues("X-Robots-Tag"), forbidsLinks)
	if !p.doc.isHTML() {
		return traps
	}
	// Reading the elements needs the whole tree, which most pages can do without.
	if obeysNofollow && asciifold.Index(p.doc.loadBytes(), "robots") >= 0 {
		for _, meta := range robotsMetaSelector().All(p.Root()) {
			traps.isNofollow = traps.isNofollow || forbidsLinks(*meta.Attr("content"))
		}
	}
	obeysNofollow = obeysNofollow && asciifold.Index(p.doc.loadBytes(), "nofollow") >= 0
	if obeysNofollow || traps.isInSession {
		traps.byHref = classifyAnchors(p.Root(), obeysNofollow, traps.isInSession)
	}
	return traps
}

// classifyAnchors returns the event for each href that logs out, or that only has elements with rel=nofollow.
func classifyAnchors(root dom.Node, obeysNofollow, isInSession bool) map[string]Event {
	byHref := map[string]Event{}
	for _, anchor := range anchorSelector().All(root) {
		href, rel := strings.TrimSpace(*anchor.Attr("href")), anchor.Attr("rel")
		isNofollow := obeysNofollow && rel != nil && slices.Contains(strings.Fields(strings.ToLower(*rel)), "nofollow")
		switch earlier, hasEarlier := byHref[href]; {
		case earlier == EventLogoutLink, isInSession && logoutTextPattern().MatchString(anchor.Text()):
			byHref[href] = EventLogoutLink
		case !isNofollow:
			byHref[href] = ""
		case !hasEarlier:
			byHref[href] = EventNofollowLink
		}
	}
	return byHref
}

// forbidsLinks reports whether robots directives for all crawlers include nofollow or none.
func forbidsLinks(directives string) bool {
	for directive := range strings.SplitSeq(strings.ToLower(directives), ",") {
		words := strings.Fields(directive)
		if !strings.Contains(directive, ":") && (slices.Contains(words, "nofollow") || slices.Contains(words, "none")) {
			return true
		}
	}
	return false
}

// findRepeatedParts returns, for each sequence of parts that u repeats maxRepeats times or more in a row, the
// sequence repeated once more.
func findRepeatedParts(u weburl.URL) (extended []string) {
	if !u.IsHTTP() || strings.Count(u.RequestTarget(), "/")+strings.Count(u.Query(), "=") < maxRepeats {
		return nil
	}
	parts := splitURLParts(u)
	for length := 1; length <= maxRepeatedParts; length++ {
		for start := 0; start+length*maxRepeats <= len(parts); start++ {
			end := start + length
			for end < len(parts) && parts[end] == parts[end-length] {
				end++
			}
			if count := (end - start) / length; count >= maxRepeats {
				extended = append(extended, joinURLParts(slices.Repeat(parts[start:start+length], count+1)))
				start = end - length
			}
		}
	}
	return extended
}

// splitURLParts returns the path segments and the name=value pairs of u.
func splitURLParts(u weburl.URL) []string {
	segments := strings.FieldsFunc(u.Path(), func(r rune) bool { return r == '/' })
	return append(segments, strings.FieldsFunc(u.Query(), func(r rune) bool { return r == '&' })...)
}

// joinURLParts encloses each part in spaces, which a URL cannot contain.
func joinURLParts(parts []string) string { return " " + strings.Join(parts, " ") + " " }

func containsAny(text string, substrings []string) bool {
	return slices.ContainsFunc(substrings, func(substring string) bool { return strings.Contains(text, substring) })
}
