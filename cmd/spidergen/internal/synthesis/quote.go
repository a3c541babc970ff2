package synthesis

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

var memberNameRegexp = regexp.MustCompile(`^[A-Za-z_]\w*$`)

// FormatMemberStep returns the JSONPath step that selects the member called name.
func FormatMemberStep(name string) string {
	if memberNameRegexp.MatchString(name) {
		return "." + name
	}
	return "[" + QuoteForJSONPath(name) + "]"
}

// QuoteForJSONPath quotes text for a JSONPath.
func QuoteForJSONPath(text string) string {
	if strings.ContainsFunc(text, func(r rune) bool { return r == '\'' || r == '\\' || unicode.IsControl(r) }) {
		return string(jsonv.AppendString(nil, text))
	}
	return "'" + text + "'"
}

// QuoteForExpression quotes text for an expression.
func QuoteForExpression(text string) string {
	if quoted := strconv.Quote(text); strings.ContainsAny(quoted, `'\`) {
		return quoted
	}
	return "'" + text + "'"
}
