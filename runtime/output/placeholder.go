package output

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// placeholderPattern matches Python's %(name)s, with an optional width for numbers: %(batch_id)05d.
var placeholderPattern = regexp.MustCompile(`%\((\w*)\)(\d{0,2})([sd]?)`)

func checkPlaceholders(text string) error {
	for _, match := range placeholderPattern.FindAllStringSubmatch(text, -1) {
		if match[1] == "batch_time" {
			return fmt.Errorf("the Scrapy placeholder %s is not supported: use %%(time)s-%%(batch_id)d", match[0])
		}
		if !slices.Contains([]string{"name", "time", "batch_id", "item"}, match[1]) || match[3] == "" {
			return fmt.Errorf("unknown placeholder %s: use %%(name)s, %%(time)s, %%(batch_id)d or %%(item)s, "+
				"and ${...} for a param", match[0])
		}
	}
	return nil
}

// HasPlaceholder reports whether text contains the placeholder %(name).
func HasPlaceholder(text, name string) bool { return strings.Contains(text, "%("+name+")") }

// FillPlaceholder replaces each %(name) placeholder in text with value, in which path separators become "_".
func FillPlaceholder(text, name, value string) string {
	return placeholderPattern.ReplaceAllStringFunc(text, func(placeholder string) string {
		match := placeholderPattern.FindStringSubmatch(placeholder)
		if match[1] != name {
			return placeholder
		}
		return fmt.Sprintf("%"+match[2]+"s", separatorReplacer.Replace(value)) // %05s pads with zeros
	})
}

var separatorReplacer = strings.NewReplacer("/", "_", `\`, "_")
