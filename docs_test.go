package spidergen

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	codeBlockPattern = regexp.MustCompile("(?ms)^```.*?^```")
	codeSpanPattern  = regexp.MustCompile("``[^`].*?``|`[^`\n]*`")
	linkPattern      = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	headingPattern   = regexp.MustCompile(`(?m)^#+ (.+)$`)
	// GitHub omits these characters from a heading's anchor.
	punctuationPattern = regexp.MustCompile(`[^\pL\pN _-]`)
)

func TestDocumentationLinksResolve(t *testing.T) {
	for _, pattern := range []string{"*.md", "docs/*.md", "docs/*/*.md"} {
		pages, err := filepath.Glob(pattern)
		if err != nil || len(pages) == 0 {
			t.Fatalf("pattern %s matches no page (error: %v)", pattern, err)
		}
		for _, page := range pages {
			text := codeSpanPattern.ReplaceAllString(readWithoutCodeBlocks(t, page), "")
			for _, match := range linkPattern.FindAllStringSubmatch(text, -1) {
				checkLink(t, page, match[1])
			}
		}
	}
}

// checkLink reports an error if link is relative to page, and its file or its anchor does not exist.
func checkLink(t *testing.T, page, link string) {
	t.Helper()
	if strings.Contains(link, "://") {
		return
	}
	path, anchor, hasAnchor := strings.Cut(link, "#")
	target := page
	if path != "" {
		target = filepath.Join(filepath.Dir(page), path)
	}
	if _, err := os.Stat(target); err != nil {
		t.Errorf("%s: link %s: %v", page, link, err)
		return
	}
	if hasAnchor && !slices.Contains(listAnchors(t, target), anchor) {
		t.Errorf("%s: link %s: %s has no heading with the anchor %q", page, link, target, anchor)
	}
}

func listAnchors(t *testing.T, page string) []string {
	t.Helper()
	var anchors []string
	for _, match := range headingPattern.FindAllStringSubmatch(readWithoutCodeBlocks(t, page), -1) {
		words := punctuationPattern.ReplaceAllString(strings.ToLower(match[1]), "")
		anchors = append(anchors, strings.ReplaceAll(words, " ", "-"))
	}
	return anchors
}

func readWithoutCodeBlocks(t *testing.T, page string) string {
	t.Helper()
	content, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return codeBlockPattern.ReplaceAllString(string(content), "")
}
