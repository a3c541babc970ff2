package dom

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/internal/asciifold"
)

// Refresh is a client-side redirect from a meta tag or a Refresh header.
type Refresh struct {
	URL     string // unresolved
	Base    string // the page's <base href>
	Charset string
	Delay   time.Duration
}

var (
	refreshTags = MustCSS(`meta[http-equiv=refresh i]`)
	refreshPlan = NewPlan(Read{Selector: refreshTags})
)

// FindMetaRefresh returns the page's first <meta http-equiv=refresh>, if it has a URL. It ignores tags inside
// <noscript>, which usually lead to a page that asks for JavaScript.
func FindMetaRefresh(body []byte, contentType string) (Refresh, bool) {
	// JSON and feeds are often served as HTML, and a page embedded in them must not redirect.
	if !mayContainRefresh(body) || json.Valid(body) || DetectKind(contentType, body) != HTML {
		return Refresh{}, false
	}
	d, err := ParseHTML(body, contentType, refreshPlan)
	if err != nil {
		return Refresh{}, false
	}
	for _, meta := range refreshTags.All(d.Root()) {
		if findAncestor(meta.ref.Node, atom.Noscript) != nil || findAncestor(meta.ref.Node, atom.Template) != nil {
			continue
		}
		target, delay, ok := parseRefresh(getAttr(meta.ref.Node, "content"))
		if target != "" {
			return Refresh{target, d.Base(), d.charset, delay}, true
		}
		if ok {
			break // The page only reloads itself.
		}
	}
	return Refresh{}, false
}

// ParseRefreshHeader parses a Refresh header, and reports whether it has a URL.
func ParseRefreshHeader(header string) (Refresh, bool) {
	target, delay, _ := parseRefresh(header)
	return Refresh{URL: target, Delay: delay}, target != ""
}

// mayContainRefresh is a fast check before parsing. It searches for "quiv" of "http-equiv", because q is rare. It skips
// a tag that directly follows <noscript>, since some sites have one on every page.
func mayContainRefresh(body []byte) bool {
	if hasWideCharacters(body) {
		return true
	}
	for {
		offset := asciifold.Index(body, "quiv")
		if offset < 0 {
			return false
		}
		before := bytes.TrimRight(body[:max(0, bytes.LastIndexByte(body[:offset], '<'))], asciiSpace)
		body = body[offset+len("quiv"):]
		isRefresh := asciifold.HasPrefix(bytes.TrimLeft(body, asciiSpace+`="'`), "refresh")
		if isRefresh && !bytes.HasSuffix(before, []byte("<noscript>")) {
			return true
		}
	}
}

// parseRefresh parses "5; url='next'" and the variants that the HTML Standard allows.
func parseRefresh(content string) (target string, delay time.Duration, ok bool) {
	content = strings.TrimLeft(content, asciiSpace)
	rest := strings.TrimLeft(content, "0123456789.")
	if rest == content || rest != "" && !strings.ContainsAny(rest[:1], ";,"+asciiSpace) {
		return "", 0, false
	}
	integerPart, _, _ := strings.Cut(content[:len(content)-len(rest)], ".")
	seconds, _ := strconv.ParseInt(integerPart, 10, 32) // 0 for ".5", and the maximum on overflow
	target = strings.TrimLeft(rest, ";,"+asciiSpace)
	if asciifold.HasPrefix([]byte(target), "url") {
		if value, found := strings.CutPrefix(strings.TrimLeft(target[3:], asciiSpace), "="); found {
			target = strings.TrimLeft(value, asciiSpace)
		}
	}
	if strings.HasPrefix(target, "'") || strings.HasPrefix(target, `"`) {
		target, _, _ = strings.Cut(target[1:], target[:1])
	}
	return strings.Trim(target, asciiSpace), time.Duration(seconds) * time.Second, true
}
