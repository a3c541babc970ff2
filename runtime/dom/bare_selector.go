package dom

import (
	"slices"
	"strings"
)

var xpathPrefixes = []string{"/", "./", "..", "(", "@", "text()"}

// IsXPath reports whether a selector whose language is not stated is an XPath, as opposed to CSS.
func IsXPath(source string) bool {
	hasPrefix := func(prefix string) bool { return strings.HasPrefix(source, prefix) }
	return source == "." || slices.ContainsFunc(xpathPrefixes, hasPrefix)
}

// CompileSelector compiles source as XPath or as CSS, according to [IsXPath].
func CompileSelector(source string) (*Selector, error) {
	if IsXPath(source) {
		return CompileXPath(source)
	}
	return CompileCSS(source)
}
