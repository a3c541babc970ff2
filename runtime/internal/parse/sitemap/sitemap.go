// Package sitemap streams the URL lists that sites publish, in constant memory: XML sitemaps and sitemap indexes, RSS
// and Atom feeds, plain text lists, and the Sitemap lines of robots.txt.
package sitemap

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/mail"
	"regexp"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/parse/charset"
)

// headSize is the number of bytes within which an XML document's root element must start.
const headSize = 16 << 10

// Entry is a URL that a sitemap lists.
type Entry struct {
	Location  string // unresolved
	IsSitemap bool   // Location is another sitemap, not a page
	modified  string
}

var dateLayouts = []string{
	time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", "2006-01-02T15:04",
	time.DateOnly, "2006-01", "2006",
}

// LastModified returns the entry's lastmod, or nil if it is missing or invalid. The default time zone is UTC.
func (e Entry) LastModified() *time.Time {
	for _, layout := range dateLayouts {
		if t, err := time.Parse(layout, strings.Replace(e.modified, " ", "T", 1)); err == nil {
			return &t
		}
	}
	if t, err := mail.ParseDate(e.modified); err == nil {
		return &t
	}
	return nil
}

// formatPaths are the XPaths for one XML format. %s is the namespace prefix.
type formatPaths struct{ entry, location, modified string }

// Sites put both kinds of entry under either root element.
var sitemapPaths = formatPaths{"//%[1]surl | //%[1]ssitemap", "./%sloc", "./%slastmod"}

var pathsByRoot = map[string]formatPaths{
	"urlset":       sitemapPaths,
	"sitemapindex": sitemapPaths,
	"rss":          {"//%sitem", "./%slink", "./%spubDate"},
	"feed":         {"//%sentry", "./%slink[not(@rel) or @rel='alternate']/@href", "./%supdated"},
}

var sitemapRoot = regexp.MustCompile(`<([A-Za-z_][\w.-]*:)?(urlset|sitemapindex)[\s>]`)

var rootElement = regexp.MustCompile(`(?s)^(?:\s|<\?.*?\?>|<!--.*?-->|<![^>]*>)*<([A-Za-z_][\w.-]*:)?([\w.-]+)`)

// ReadEntries yields the entries of a decompressed sitemap. If isRobotsTxt is set, plain text is read as robots.txt.
func ReadEntries(body *io.SectionReader, contentType string, isRobotsTxt bool) iter.Seq2[Entry, error] {
	openBody := func() io.Reader { return io.NewSectionReader(body, 0, body.Size()) }
	// A read error recurs when the body is read again below.
	head, _ := io.ReadAll(io.LimitReader(charset.NewTextReader(openBody(), contentType), headSize))
	root := rootElement.FindSubmatch(head)
	if !isRobotsTxt && (root == nil || pathsByRoot[string(root[2])] == formatPaths{}) {
		// The root may follow a server's warnings or a second byte order mark.
		if laterRoot := sitemapRoot.FindSubmatch(head); laterRoot != nil {
			root = laterRoot
		}
	}
	if root == nil {
		return readTextEntries(charset.NewTextReader(openBody(), contentType), isRobotsTxt)
	}
	return readXMLEntries(openBody(), contentType, string(root[1]), string(root[2]))
}

func readXMLEntries(r io.Reader, contentType, prefix, root string) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		paths, ok := pathsByRoot[root]
		if !ok {
			yield(Entry{}, fmt.Errorf("not a sitemap: it starts with <%s%s>", prefix, root))
			return
		}
		compile := func(path string) *dom.Selector { return dom.MustXPath(fmt.Sprintf(path, prefix)) }
		// string() preserves the white space inside a URL.
		location, modified := compile("string("+paths.location+")"), compile(paths.modified)
		for node, err := range dom.StreamXML(r, contentType, compile(paths.entry)) {
			if err != nil {
				yield(Entry{}, err)
				return
			}
			entry := Entry{Location: selectText(location, node), modified: selectText(modified, node)}
			entry.IsSitemap = root == "sitemapindex" || node.Tag() == prefix+"sitemap"
			if entry.Location != "" && !yield(entry, nil) {
				return
			}
		}
	}
}

func selectText(sel *dom.Selector, node dom.Node) string {
	if text := sel.Text(node); text != nil {
		return *text
	}
	return ""
}

func readTextEntries(r io.Reader, isRobotsTxt bool) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		lines := bufio.NewScanner(r)
		isRecognized := isRobotsTxt
		hasOtherLines := false
		for lines.Scan() {
			for line := range strings.SplitSeq(lines.Text(), "\r") {
				entry := Entry{Location: strings.TrimSpace(line)}
				key, rest, _ := strings.Cut(entry.Location, ":")
				switch strings.ToLower(strings.TrimSpace(key)) {
				case "sitemap":
					rest, _, _ = strings.Cut(rest, "#")
					entry = Entry{Location: strings.TrimSpace(rest), IsSitemap: true}
				case "http", "https":
					if isRobotsTxt {
						continue
					}
				default:
					hasOtherLines = hasOtherLines || entry.Location != ""
					continue
				}
				isRecognized = true
				if entry.Location != "" && !yield(entry, nil) {
					return
				}
			}
		}
		if err := lines.Err(); err != nil {
			yield(Entry{}, fmt.Errorf("not a sitemap: %w", err))
		} else if hasOtherLines && !isRecognized {
			yield(Entry{}, errors.New("not a sitemap: it is not XML, and no line is a URL"))
		}
	}
}
