// Package imagesource selects the largest real image among the sources that a page offers.
package imagesource

import (
	"iter"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

const asciiSpace = " \t\r\n\f"

// unknownWidth is the width at which a source without one competes. Blurred previews are narrower.
const unknownWidth = 64

// Choice keeps the largest source that was added. Of two equal sources it keeps the first.
type Choice struct {
	// DisplayWidth is the width in CSS pixels that a density such as 2x multiplies, if it is known.
	DisplayWidth int
	// URL is the result, or "".
	URL   string
	width float64
}

// Parse returns the largest real source in text, which is a URL or a srcset, or "".
func Parse(text string) string {
	var choice Choice
	for _, descriptor := range splitSrcset(text) {
		if _, _, isValid := parseDescriptor(descriptor); isValid && descriptor != "" {
			choice.AddSrcset(text)
			return choice.URL
		}
	}
	choice.AddURL(text)
	return choice.URL
}

func (c *Choice) add(url string, width float64) {
	if url = strings.TrimSpace(url); width > c.width && !isPlaceholder(url) {
		c.URL, c.width = url, width
	}
}

// AddURL adds a source of unknown size.
func (c *Choice) AddURL(url string) { c.add(url, unknownWidth) }

// AddLazyURL is AddURL for a URL that may contain {width}, which stands for each number in the list widths.
func (c *Choice) AddLazyURL(url, widths string) {
	if !strings.Contains(url, "{width}") {
		c.AddURL(url)
		return
	}
	largest := 0
	for text := range strings.FieldsFuncSeq(widths, func(r rune) bool { return r < '0' || r > '9' }) {
		width, _ := strconv.Atoi(text)
		largest = max(largest, width)
	}
	c.add(strings.Replace(url, "{width}", strconv.Itoa(largest), 1), float64(largest))
}

// AddSrcset adds each valid candidate of a srcset attribute.
func (c *Choice) AddSrcset(srcset string) {
	for url, descriptor := range splitSrcset(srcset) {
		size, isDensity, isValid := parseDescriptor(descriptor)
		switch {
		case !isValid:
		case isDensity && size > 1:
			c.add(url, size*float64(max(c.DisplayWidth, unknownWidth)))
		case isDensity:
			c.add(url, size*unknownWidth)
		default:
			c.add(url, size)
		}
	}
}

// splitSrcset yields each URL with its descriptors. As in the HTML standard, a URL may contain commas.
func splitSrcset(srcset string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for {
			srcset = strings.TrimLeft(srcset, asciiSpace+",")
			end := strings.IndexAny(srcset, asciiSpace)
			if end < 0 {
				end = len(srcset)
			}
			url, descriptor := srcset[:end], ""
			if srcset = srcset[end:]; !strings.HasSuffix(url, ",") {
				descriptor, srcset, _ = strings.Cut(srcset, ",")
			}
			if url == "" || !yield(strings.TrimRight(url, ","), strings.TrimSpace(descriptor)) {
				return
			}
		}
	}
}

// parseDescriptor parses a width such as 640w or a density such as 2x. No descriptor means 1x.
func parseDescriptor(descriptor string) (size float64, isDensity, isValid bool) {
	if descriptor == "" {
		return 1, true, true
	}
	descriptor, _, _ = strings.Cut(descriptor, " ") // A height may follow.
	number, unit := descriptor[:len(descriptor)-1], descriptor[len(descriptor)-1]
	size, err := strconv.ParseFloat(number, 64)
	return size, unit == 'x', err == nil && (unit == 'w' || unit == 'x')
}

// placeholderName matches a file name that has only words for a placeholder, so not blank-notebook or pixel-8.
var placeholderName = sync.OnceValue(func() *regexp.Regexp {
	const (
		noun     = `(blank|spacer|pixel|transparent|loading|loader|spinner|lazy|lazyload|empty|dummy|1x1|1px|noimage)`
		modifier = `(img|image|ajax|icon|default|gr[ae]y|white|load|\d+x\d+)`
	)
	return regexp.MustCompile(`placeholder|^no[-_](image|photo)|^(` + modifier + `[-_.])*` + noun +
		`([-_.](` + noun + `|` + modifier + `))*$`)
})

func isPlaceholder(url string) bool {
	url = strings.ToLower(url)
	scheme, _, _ := strings.Cut(url, ":")
	isTemplate := strings.Contains(url, "{width}") || strings.Contains(url, "{{") || strings.Contains(url, "${")
	switch {
	case url == "", url[0] == '#', url == "//:0", isTemplate:
		return true
	case scheme == "data", scheme == "about", scheme == "blob", scheme == "javascript":
		return true
	}
	file, _, _ := strings.Cut(url, "?")
	name := strings.TrimSuffix(path.Base(file), path.Ext(file))
	switch name + path.Ext(file) {
	case "clear.gif", "grey.gif", "gray.gif", "px.gif", "true", "false", "null", "undefined":
		return true
	}
	return placeholderName().MatchString(name)
}
