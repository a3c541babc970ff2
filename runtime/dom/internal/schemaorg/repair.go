package schemaorg

import (
	"errors"
	"strings"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

// ParseScript parses the values in a JSON-LD script. It repairs the damage that has only one reading: a wrapper, quotes
// that are escaped as HTML, several values, a surplus brace and an invalid escape.
func ParseScript(text string) (jsonv.Value, error) {
	if v, err := jsonv.Parse(text); err == nil {
		return v, nil
	}
	text = strings.NewReplacer("<![CDATA[", "", "]]>", "").Replace(text)
	text = text[max(0, strings.IndexAny(text, "{[")):]
	text = text[:strings.LastIndexAny(text, "}]")+1]
	if strings.HasPrefix(strings.TrimLeft(text, "{[ \t\r\n"), "&") {
		text = html.UnescapeString(text)
	}
	repaired, err := repairSyntax(text)
	if err == nil && repaired != "" {
		if v, err := jsonv.ParseLoose("[" + repaired + "]"); err == nil {
			return v, nil
		}
	}
	return jsonv.Parse(text) // for an error that quotes the script and not its repair
}

var errUnbalanced = errors.New("a string or a bracket is not closed")

// repairSyntax returns the top-level values of text, separated by commas, without comments and surplus brackets.
func repairSyntax(text string) (string, error) {
	var out strings.Builder
	var closers []byte
	for text != "" {
		c, rest := text[0], text[1:]
		switch {
		case c == '"' || c == '\'':
			var isClosed bool
			if rest, isClosed = copyString(&out, text); !isClosed {
				return "", errUnbalanced
			}
		case strings.HasPrefix(text, "//"):
			_, rest, _ = strings.Cut(text, "\n")
		case strings.HasPrefix(text, "/*"):
			_, rest, _ = strings.Cut(text[2:], "*/")
		case c == '{' || c == '[':
			if len(closers) == 0 && out.Len() > 0 {
				out.WriteByte(',')
			}
			closers = append(closers, c+2) // } and ] follow { and [ by two
			out.WriteByte(c)
		case c == '}' || c == ']':
			last := len(closers) - 1
			if last >= 0 && closers[last] == c && (last > 0 || !startsWithMember(rest)) {
				closers = closers[:last]
				out.WriteByte(c)
			}
		case len(closers) > 0 || !strings.ContainsRune(",; \t\r\n", rune(c)):
			out.WriteByte(c)
		}
		text = rest
	}
	if len(closers) > 0 {
		return "", errUnbalanced
	}
	return out.String(), nil
}

// startsWithMember reports whether text continues an object.
func startsWithMember(text string) bool {
	rest, hasComma := strings.CutPrefix(strings.TrimLeft(text, " \t\r\n"), ",")
	return hasComma && strings.HasPrefix(strings.TrimLeft(rest, " \t\r\n"), `"`)
}

// copyString copies the string literal that text starts with. It escapes line breaks, and a backslash that starts no
// escape.
func copyString(out *strings.Builder, text string) (rest string, isClosed bool) {
	quote := text[0]
	out.WriteByte(quote)
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == quote:
			out.WriteByte(c)
			return text[i+1:], true
		case c == '\\' && strings.HasPrefix(text[i+1:], "'") && quote == '"':
		case c == '\\' && startsWithEscape(text[i+1:]):
			out.WriteString(text[i : i+2])
			i++
		case c == '\\':
			out.WriteString(`\\`)
		case c == '\n':
			out.WriteString(`\n`)
		case c != '\r':
			out.WriteByte(c)
		}
	}
	return "", false
}

// startsWithEscape reports whether text is valid after a backslash.
func startsWithEscape(text string) bool {
	hasHexDigits := func(count int) bool {
		return len(text) > count && strings.Trim(text[1:1+count], "0123456789abcdefABCDEF") == ""
	}
	return text != "" && (strings.IndexByte(`"'\/bfnrt`, text[0]) >= 0 ||
		text[0] == 'u' && hasHexDigits(4) || text[0] == 'x' && hasHexDigits(2))
}
