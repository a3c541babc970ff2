package regex

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const maxNesting = 200

// translation is a pattern rewritten for both engines, with the properties that select the engine. Group names are
// removed, because the backtracking engine numbers named groups last.
type translation struct {
	linearSource, backtrackingSource string

	groupCount int
	groupNames map[string]int

	alwaysBacktracks bool // the standard engine cannot match it
	hasDollar        bool // $, which also matches before a final line break
	hasBoundary      bool // \b or \B, which the standard engine supports only for ASCII
	matchesEmpty     bool
}

// fragment is a part of a pattern in the syntax of each engine.
type fragment struct {
	linear, backtracking string
	matchesEmpty         bool // it can match the empty string
	isAnchor             bool // it cannot be repeated
}

func newFragment(source string) fragment { return fragment{linear: source, backtracking: source} }

func newAnchor(linear, backtracking string) fragment {
	return fragment{linear, backtracking, true, true}
}

func (f fragment) wrap(before, after string) fragment {
	return fragment{before + f.linear + after, before + f.backtracking + after, f.matchesEmpty, false}
}

func joinFragments(parts []fragment, separator string) fragment {
	var linear, backtracking []string
	for _, part := range parts {
		linear, backtracking = append(linear, part.linear), append(backtracking, part.backtracking)
	}
	return fragment{linear: strings.Join(linear, separator), backtracking: strings.Join(backtracking, separator)}
}

// translator is a recursive descent parser of Python's syntax. It applies every flag except i itself.
type translator struct {
	scanner
	translation
	source     string
	flags      string
	openGroups []int // the numbers of the enclosing groups; 0 for a non-capturing one
	err        error
}

func translate(source string) (translation, error) {
	t := &translator{scanner: scanner{source}, source: source}
	t.groupNames = map[string]int{}
	for t.parseGlobalFlags() {
		t.skipIgnored()
	}
	result := t.parseAlternation()
	if t.rest != "" {
		t.fail(`a ) closes nothing: write \) to match one`)
	}
	if t.hasFlag('i') {
		result = result.wrap("(?i)", "")
	}
	t.linearSource, t.backtrackingSource, t.matchesEmpty = result.linear, result.backtracking, result.matchesEmpty
	return t.translation, t.err
}

// fail records the first error and discards the rest of the pattern, which ends every parsing loop.
func (t *translator) fail(format string, args ...any) fragment {
	if t.err == nil {
		position := utf8.RuneCountInString(t.source[:len(t.source)-len(t.rest)])
		t.err = fmt.Errorf("%s (at character %d)", fmt.Sprintf(format, args...), position)
	}
	t.rest = ""
	return fragment{}
}

func (t *translator) hasFlag(flag rune) bool { return strings.ContainsRune(t.flags, flag) }

const flagLetters = "aimsux"

func (t *translator) parseGlobalFlags() bool {
	lookahead := t.scanner
	if !lookahead.consume("(?") {
		return false
	}
	flags := lookahead.consumeAnyOf(flagLetters, len(flagLetters))
	if flags == "" || !lookahead.consume(")") {
		return false
	}
	t.scanner = lookahead
	t.flags += flags
	return true
}

// skipIgnored skips comments and, with the x flag, white space.
func (t *translator) skipIgnored() {
	for {
		switch {
		case t.consume("(?#"):
			t.consumeUntil(")")
		case t.hasFlag('x') && t.consume("#"):
			_, t.rest, _ = strings.Cut(t.rest, "\n")
		case t.hasFlag('x') && t.consumeAnyOf(" \t\n\r\v\f", 1) != "":
		default:
			return
		}
	}
}

func (t *translator) consumeUntil(closing string) string {
	text, rest, ok := strings.Cut(t.rest, closing)
	t.rest = rest
	if !ok {
		t.fail("a %s is missing", closing)
	}
	return text
}

func (t *translator) parseAlternation() fragment {
	branches := []fragment{t.parseSequence()}
	for t.consume("|") {
		branches = append(branches, t.parseSequence())
	}
	result := joinFragments(branches, "|")
	result.matchesEmpty = slices.ContainsFunc(branches, func(f fragment) bool { return f.matchesEmpty })
	return result
}

func (t *translator) parseSequence() fragment {
	var parts []fragment
	for t.skipIgnored(); t.rest != "" && t.rest[0] != '|' && t.rest[0] != ')'; t.skipIgnored() {
		if quantifier, _ := t.parseQuantifier(); quantifier != "" {
			return t.fail(`%s has nothing to repeat: put a \ before it to match it`, quantifier)
		}
		parts = append(parts, t.parseRepetition(t.parseAtom()))
	}
	result := joinFragments(parts, "")
	result.matchesEmpty = !slices.ContainsFunc(parts, func(f fragment) bool { return !f.matchesEmpty })
	return result
}

func (t *translator) parseRepetition(f fragment) fragment {
	if f.isAnchor {
		return f
	}
	t.skipIgnored()
	quantifier, optional := t.parseQuantifier()
	if quantifier == "" {
		return f
	}
	// The engines exit a loop differently after an iteration that matches the empty string.
	t.alwaysBacktracks = t.alwaysBacktracks || f.matchesEmpty && quantifier != "?"
	f.matchesEmpty = f.matchesEmpty || optional
	switch {
	case t.consume("?"):
		return f.wrap("", quantifier+"?")
	case t.consume("+"):
		t.alwaysBacktracks = true
		return f.wrap("(?>", quantifier+")")
	}
	return f.wrap("", quantifier)
}

// parseQuantifier consumes *, +, ? or a count in braces. Any other brace is a literal.
func (t *translator) parseQuantifier() (quantifier string, optional bool) {
	if sign := t.consumeAnyOf("*+?", 1); sign != "" {
		return sign, sign != "+"
	}
	lookahead := t.scanner
	if !lookahead.consume("{") || lookahead.consume("}") {
		return "", false
	}
	low := lookahead.consumeAnyOf(digits, len(t.rest))
	high := low
	if lookahead.consume(",") {
		high = lookahead.consumeAnyOf(digits, len(t.rest))
	}
	if !lookahead.consume("}") {
		return "", false
	}
	t.scanner = lookahead
	minCount, lowErr := strconv.ParseInt(cmp.Or(low, "0"), 10, 31)
	maxCount, highErr := strconv.ParseInt(cmp.Or(high, "0"), 10, 31)
	switch {
	case lowErr != nil || highErr != nil:
		t.fail("the count of a repeat is too large")
	case high == "":
		return fmt.Sprintf("{%d,}", minCount), minCount == 0
	case maxCount < minCount:
		t.fail("the repeat {%d,%d} runs backwards", minCount, maxCount)
	}
	return fmt.Sprintf("{%d,%d}", minCount, maxCount), minCount == 0
}

func (t *translator) parseAtom() fragment {
	r := t.readRune()
	switch {
	case r == '(':
		return t.parseGroup()
	case r == '[':
		return newFragment(t.parseClass())
	case r == '\\':
		return t.parseEscape()
	case r == '.' && t.hasFlag('s'):
		return newFragment(`(?s:.)`)
	case r == '.':
		return newFragment(`.`)
	case (r == '^' || r == '$') && t.hasFlag('m'):
		return newAnchor("(?m:"+string(r)+")", "(?m:"+string(r)+")")
	case r == '^':
		return newAnchor(`\A`, `\A`)
	case r == '$':
		t.hasDollar = true
		return newAnchor(`\z`, `(?=\n?\z)`)
	default:
		return newFragment(formatLiteral(r))
	}
}

func (t *translator) parseEscape() fragment {
	if r, ok := t.parseOctal(); ok {
		return newFragment(formatLiteral(r))
	}
	if number := t.consumeAnyOf(digits, 2); number != "" {
		return t.newBackreference(number)
	}
	letter := t.consumeAnyOf("AZzbBdswDSW", 1)
	switch letter {
	case "":
		return newFragment(formatLiteral(t.parseCharEscape()))
	case "A":
		return newAnchor(`\A`, `\A`)
	case "Z", "z":
		return newAnchor(`\z`, `\z`)
	case "b", "B":
		t.hasBoundary = true
		boundary := `(?:(?<=w)(?!w)|(?<!w)(?=w))`
		if letter == "B" {
			boundary = `(?:(?<=w)(?=w)|(?<!w)(?!w))`
		}
		return newAnchor(`\`+letter, strings.ReplaceAll(boundary, "w", "["+t.formatCategory("w")+"]"))
	case "D", "S", "W":
		return newFragment("[^" + t.formatCategory(strings.ToLower(letter)) + "]")
	default:
		return newFragment("[" + t.formatCategory(letter) + "]")
	}
}

func (t *translator) newBackreference(reference string) fragment {
	n, ok := t.resolveGroup(reference)
	if !ok || n < 1 || n > t.groupCount || slices.Contains(t.openGroups, n) {
		return t.fail("no group %s ends before this reference to it", reference)
	}
	t.alwaysBacktracks = true
	return fragment{backtracking: fmt.Sprintf(`(?:\%d)`, n), matchesEmpty: true}
}

func (t *translator) parseGroup() fragment {
	if !t.consume("?") {
		return t.parseCapture()
	}
	for _, kind := range []string{"=", "!", "<=", "<!", ">"} {
		if t.consume(kind) {
			t.alwaysBacktracks = true
			body := t.parseGroupBody(0, t.parseAlternation).wrap("(?"+kind, ")")
			body.matchesEmpty = body.matchesEmpty || kind != ">"
			return body
		}
	}
	switch {
	case t.consume("P<"):
		name := t.consumeUntil(">")
		if _, exists := t.groupNames[name]; exists || !isGroupName(name) {
			return t.fail("%q cannot name this group: use a new name of letters, digits and _", name)
		}
		t.groupNames[name] = t.groupCount + 1
		return t.parseCapture()
	case t.consume("P="):
		return t.newBackreference(t.consumeUntil(")"))
	case t.consume("<"):
		return t.fail("a named group is written (?P<name>...)")
	case t.consume("("):
		return t.parseGroupBody(0, t.parseConditional)
	}
	return t.parseFlagGroup()
}

func isGroupName(name string) bool {
	for i, r := range name {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.In(r, unicode.Nd, unicode.M)) {
			return false
		}
	}
	return name != ""
}

func (t *translator) parseCapture() fragment {
	t.groupCount++
	return t.parseGroupBody(t.groupCount, t.parseAlternation).wrap("(", ")")
}

// parseGroupBody parses the body of a group and its closing parenthesis.
func (t *translator) parseGroupBody(number int, parseBody func() fragment) fragment {
	if len(t.openGroups) == maxNesting {
		return t.fail("groups are nested more than %d deep", maxNesting)
	}
	t.openGroups = append(t.openGroups, number)
	f := parseBody()
	t.openGroups = t.openGroups[:len(t.openGroups)-1]
	if !t.consume(")") {
		return t.fail(`a ( is never closed: write \( to match one`)
	}
	return f
}

// parseConditional parses (?(group)yes|no).
func (t *translator) parseConditional() fragment {
	reference := t.consumeUntil(")")
	n, ok := t.resolveGroup(reference)
	if !ok || n < 1 || n > t.groupCount {
		return t.fail("no group %s comes before this condition", reference)
	}
	t.alwaysBacktracks = true
	yes, no := t.parseSequence(), fragment{matchesEmpty: true}
	if t.consume("|") {
		no = t.parseSequence()
	}
	return fragment{
		backtracking: fmt.Sprintf("(?(%d)(?:%s)|(?:%s))", n, yes.backtracking, no.backtracking),
		matchesEmpty: yes.matchesEmpty || no.matchesEmpty,
	}
}

// parseFlagGroup parses (?:...) and (?i-s:...).
func (t *translator) parseFlagGroup() fragment {
	on, off := t.consumeAnyOf(flagLetters, len(flagLetters)), ""
	if t.consume("-") {
		off = t.consumeAnyOf("imsx", 4)
	}
	if on != "" && t.consume(")") {
		return t.fail("flags such as (?%s) go at the very start; for one part write (?%s:...)", on, on)
	}
	if !t.consume(":") {
		return t.fail("(? starts no known kind of group")
	}
	if strings.Contains(on, "u") {
		off += "a"
	}
	outer := t.flags
	defer func() { t.flags = outer }()
	t.flags += on
	for _, flag := range off {
		t.flags = strings.ReplaceAll(t.flags, string(flag), "")
	}
	opening := "(?-i:"
	if t.hasFlag('i') {
		opening = "(?i:"
	}
	return t.parseGroupBody(0, t.parseAlternation).wrap(opening, ")")
}
