package source

import (
	"regexp"
	"strings"
)

// Selectors and expressions contain many characters that are YAML syntax. This file detects where YAML has
// misparsed them, and builds the correctly quoted line.

// addQuotingError records that YAML misparsed the text from n to the end of its value, with the quoted line as the fix.
func (errs *Errors) addQuotingError(n *Node, message string) {
	line, rest := n.Pos.LineText(), n.restOfLine()
	before := strings.TrimSuffix(line, rest)
	end := len(strings.TrimRight(rest, " \t"))
	if countOpenBrackets(before) > 0 {
		end = findFlowValueEnd(rest)
	}
	*errs = append(*errs, Error{Pos: n.Pos, Message: message, Fix: before + quoteScalar(rest[:end]) + rest[end:]})
}

// CheckNotTruncated reports whether a selector, expression or template is complete. It records an error if a # has
// turned its end into a comment.
func (errs *Errors) CheckNotTruncated(n *Node) bool {
	return errs.checkNotTruncated(n, templateTailPattern)
}

// CheckPatternNotTruncated is the same check for a regular expression.
func (errs *Errors) CheckPatternNotTruncated(n *Node) bool {
	return errs.checkNotTruncated(n, regexTailPattern)
}

// These match a comment that looks like code instead of prose.
var (
	templateTailPattern = regexp.MustCompile(`^ *\$\{[^{}]*\} *$`)
	regexTailPattern    = regexp.MustCompile(`\\[dswDSW]|\(\?|[.\]][*+]|\]\{\d`)
)

func (errs *Errors) checkNotTruncated(n *Node, rest *regexp.Regexp) bool {
	after, onOneLine := strings.CutPrefix(n.restOfLine(), n.Text)
	comment, commented := strings.CutPrefix(strings.TrimLeft(after, " \t"), "#")
	if !n.Plain || !onOneLine || !commented {
		return true
	}
	spaced := comment == "" || strings.ContainsAny(comment[:1], " \t#")
	inString := strings.Count(n.Text, `"`)%2 == 1 && strings.Contains(comment, `"`) || strings.Count(n.Text, "`")%2 == 1
	if spaced && countOpenBrackets(n.Text) <= 0 && !inString && !rest.MatchString(comment) {
		return true
	}
	errs.addQuotingError(n, commentMessage)
	return false
}

// addCommaError records that a comma inside braces has turned the end of value into key.
func (errs *Errors) addCommaError(value, key *Node) {
	line := value.Pos.LineText()
	fix := quoteLine(line)
	if before, after := value.restOfLine(), key.restOfLine(); fix == strings.TrimRight(line, " \t") {
		end := len(before) - len(after) + findFlowValueEnd(after)
		for end < len(before) && before[end] == ',' &&
			strings.TrimSpace(flowKeyPattern.FindString(before[end+1:])) == "" {
			end += 1 + findFlowValueEnd(before[end+1:])
		}
		fix = strings.TrimSuffix(line, before) + quoteScalar(before[:end]) + before[end:]
	}
	*errs = append(*errs,
		Error{Pos: value.Pos, Message: "inside braces, YAML ends a value at its comma; quote the value", Fix: fix})
}

func quoteScalar(text string) string {
	if strings.Contains(text, "'") && !strings.ContainsAny(text, `"\`) {
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// scanUnquoted calls visit for each byte outside quotes, with the current bracket depth, until visit returns false. It
// returns the index and the depth at which it stopped.
func scanUnquoted(text string, visit func(c byte, depth int) bool) (stop, open int) {
	for i := 0; i < len(text); i++ {
		c := text[i]
		if strings.IndexByte("'\"`", c) >= 0 {
			if end := strings.IndexByte(text[i+1:], c); end >= 0 {
				i += end + 1
				continue
			}
		}
		if !visit(c, open) {
			return i, open
		}
		switch c {
		case '(', '[', '{':
			open++
		case ')', ']', '}':
			open--
		}
	}
	return len(text), open
}

// countOpenBrackets counts the brackets that text leaves open.
func countOpenBrackets(text string) int {
	_, open := scanUnquoted(text, func(byte, int) bool { return true })
	return open
}

// findFlowValueEnd returns the intended end of a value inside braces or brackets.
func findFlowValueEnd(text string) int {
	end, _ := scanUnquoted(text, func(c byte, depth int) bool { return depth > 0 || strings.IndexByte(",]}", c) < 0 })
	return len(strings.TrimRight(text[:end], " "))
}

var (
	blockPrefixPattern = regexp.MustCompile(`^\s*(?:- +)*(?:[\pL\pN_.-]+: +)?`)
	flowKeyPattern     = regexp.MustCompile(`^\s*(?:[\pL\pN_.-]+: +)?`)
	// An expression may start with a string, as in "sale" in tags.
	leadingStringPattern = regexp.MustCompile(`^(?:"[^"]*"|'[^']*') +[^\s:]`)
	quotedValuePattern   = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')(?: +#.*)?$`)
	unknownEscapePattern = regexp.MustCompile(`^"(?:[^"\\]|\\.)*\\[^0abtnvfre "/\\N_LPxuU](?:[^"\\]|\\.)*"$`)
	yamlSyntaxPattern    = regexp.MustCompile("^[@`*%!>|&#?:]|[][{},]|: |:$| #")
)

// quoteLine returns line with quotes around each value that is not a valid plain scalar.
func quoteLine(line string) string {
	prefix := blockPrefixPattern.FindString(line)
	return prefix + quoteValue(strings.TrimRight(line[len(prefix):], " \t"))
}

func quoteValue(value string) string {
	if unknownEscapePattern.MatchString(value) {
		return quoteScalar(strings.ReplaceAll(value[1:len(value)-1], `\"`, `"`))
	}
	if value == "" || quotedValuePattern.MatchString(value) {
		return value
	}
	if leadingStringPattern.MatchString(value) {
		return quoteScalar(value)
	}
	if value[0] == '"' || value[0] == '\'' {
		return value
	}
	closed, _ := scanUnquoted(value[1:], func(c byte, depth int) bool { return depth > 0 || c != ']' && c != '}' })
	isCollection := (value[0] == '{' || value[0] == '[') && closed == len(value)-2
	switch {
	case !isCollection && value[0] != '{' && yamlSyntaxPattern.MatchString(value):
		return quoteScalar(value)
	case !isCollection:
		return value
	}
	fixed, rest := value[:1], value[1:]
	for len(rest) > 1 {
		key := flowKeyPattern.FindString(rest)
		end := len(key) + findFlowValueEnd(rest[len(key):])
		next := min(end+1, len(rest))
		fixed = fixed + key + quoteValue(rest[len(key):end]) + rest[end:next]
		rest = rest[next:]
	}
	return fixed + rest
}
