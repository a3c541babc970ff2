package infer

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/fn"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/regex"
)

// fieldExample is an example, with the locations at which it was found.
type fieldExample struct {
	Example
	doc  *document
	hint synthesis.Hint
	// typ is the type inferred from the example's text; "" for a string.
	typ string
	// conversions are the conversions to try, the most likely first.
	conversions []conversion

	occurrences []occurrence
	leaves      map[*jsonSource][]jsonLeaf
	pageField   *field
}

// conversion is a type conversion, with its results for the example's values.
type conversion struct {
	typ, format, locale string
	env                 *fn.Env
	expected            []string
	cost                float64
}

// extractor extracts a value from text: an optional pattern, followed by a conversion.
type extractor struct {
	conversion
	pattern string
	re      *regex.Regex
	// isWhole is true if the example's text has no other words around the value.
	isWhole bool
}

var (
	plainNumberRegexp = regexp.MustCompile(`^-?(0|[1-9]\d{0,14})(\.\d+)?$`)
	// groupedNumberRegexp matches a number whose point may separate thousands.
	groupedNumberRegexp = regexp.MustCompile(`^-?[1-9]\d{0,2}\.\d{3}$`)
	// formattedNumberRegexp matches a number with a currency, a decimal comma or thousands separators.
	formattedNumberRegexp = regexp.MustCompile(
		`^-?\p{Sc} ?\d[\d.,' ]*$|^-?\d[\d.,' ]*(\p{Sc}|[A-Z]{3}|kr)$|^-?\d{1,3}(,\d{3})+(\.\d+)?$|^-?\d[\d.]*,\d\d?$`)
	timeOfDayRegexp = regexp.MustCompile(`\d:\d\d`)
	urlRegexp       = regexp.MustCompile(`^(https?://|\.{0,2}/)\S+$`)
	// Field names of numeric identifiers, and of amounts that may have a fraction.
	codeNames = []string{
		"id", "sku", "upc", "ean", "gtin", "isbn", "zip", "postcode", "phone", "tel", "code", "version", "title",
		"name",
	}
	fractionNames = []string{"price", "cost", "amount", "rating", "weight", "lat", "lon", "lng"}
)

func (d *document) newFieldExample(example Example) *fieldExample {
	result := &fieldExample{Example: example, doc: d}
	result.hint = synthesis.Hint{Name: example.Name, Value: example.Values[0]}
	first := example.Values[0]
	nameHasWord := func(names []string) bool {
		return slices.ContainsFunc(synthesis.SplitWords(result.Name), func(word string) bool {
			return slices.Contains(names, word)
		})
	}
	switch number := plainNumberRegexp.MatchString(first) || formattedNumberRegexp.MatchString(first); {
	case number && nameHasWord(codeNames):
	case number && strings.Trim(first, "-0123456789,") == "" && !nameHasWord(fractionNames):
		result.typ = "int"
		result.addConversions("int", 0, "")
		result.addConversions("decimal", 0.1, "")
	case number:
		result.typ = "decimal"
		result.addConversions("decimal", 0, "")
	case first == "true" || first == "false":
		result.typ = "bool"
		result.addConversions("bool", 0, "")
	case strings.ContainsFunc(first, unicode.IsDigit) && strings.Trim(first, "0123456789") != "" &&
		!nameHasWord(codeNames) && d.Env.Date(first) != nil:
		result.typ = "date"
		if timeOfDayRegexp.MatchString(first) {
			result.typ = "datetime"
		}
		result.addConversions(result.typ, 0, "", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "unix", "unix_ms")
	}
	_ = d.Env.TakeError()
	if result.typ == "" && !strings.Contains(first, " ") && strings.ContainsAny(first, "/.?") {
		result.addConversions("url", 0, "")
	}
	if result.typ == "" {
		result.addConversions("", 0, "")
	} else {
		result.addConversions("", 3, "") // text that only looks typed
	}
	return result
}

func (example *fieldExample) addConversions(typ string, cost float64, formats ...string) {
	locales := []string{""}
	if typ == "int" || typ == "decimal" {
		locales = append(locales, "en", "de") // one for each decimal separator
		if lang := example.doc.Lang(); lang != "" && fn.CheckLocale(lang) == nil {
			locales = slices.Insert(locales, 1, lang)
		}
	}
	for i, locale := range locales {
		for _, format := range formats {
			candidate := conversion{typ: typ, format: format, locale: locale, cost: cost + 0.2*float64(i)}
			candidate.env = example.doc.Env.WithOptions(fn.ParseOptions{Locale: locale})
			for _, exampleText := range example.Values {
				// An example with a decimal point is independent of the page's locale, unless it may be copied from
				// the page, as 1.299 from a German one.
				value := jsonv.String(exampleText)
				isCopied := i == 1 && locale == example.doc.Lang() && groupedNumberRegexp.MatchString(exampleText)
				if typ != "" && plainNumberRegexp.MatchString(exampleText) && !isCopied {
					value = jsonv.Number(exampleText)
				}
				if text, ok := candidate.convert(value); ok && text != "" {
					candidate.expected = append(candidate.expected, text)
				}
			}
			if format != "" {
				candidate.env = candidate.env.WithOptions(fn.ParseOptions{Formats: []string{format}})
				candidate.cost += 0.5
			}
			if len(candidate.expected) == len(example.Values) {
				example.conversions = append(example.conversions, candidate)
			}
		}
	}
}

func (r conversion) convert(v jsonv.Value) (text string, ok bool) {
	return synthesis.Convert(r.env, r.typ, v)
}

// extract applies the extractor to a selector's matches. It returns all the values if list is true, else the first.
func (c extractor) extract(matched []jsonv.Value, list bool) (values []string, ok bool) {
	ok = true
	for _, v := range matched {
		if c.re != nil {
			found := c.env.Re(v.String(), c.re)
			if found == nil {
				continue
			}
			v = jsonv.String(*found)
		}
		text, converted := c.convert(v)
		ok = ok && converted
		if text != "" {
			values = append(values, text)
		}
		if !list {
			break
		}
	}
	return values, ok
}

func extractTexts(nodes []dom.Node, c extractor, list bool) []jsonv.Value {
	if !list && c.re == nil {
		nodes = nodes[:min(1, len(nodes))]
	}
	return jsonv.ArrayOf(dom.Texts(nodes), jsonv.String).Elements()
}

// matchesExample sets f.values from matched, and reports whether they include the example's values.
func (f *field) matchesExample(matched []jsonv.Value) bool {
	values, ok := f.extract(matched, f.list)
	f.values = values
	return ok && !slices.ContainsFunc(f.expected, func(expected string) bool {
		return !slices.Contains(values, expected)
	})
}

// rowStats counts a field's results across rows.
type rowStats struct{ rows, filled, failed, distinct int }

// evaluateOnRows runs the field on the matches in each row, and raises its cost for missing values and errors.
func (f *field) evaluateOnRows(rows [][]jsonv.Value) {
	seen := map[string]bool{}
	for _, matched := range rows {
		switch values, ok := f.extract(matched, f.list); {
		case !ok:
			f.failed++
		case len(values) > 0:
			f.filled++
			seen[strings.Join(values, "\n")] = true
		}
	}
	f.rows = len(rows)
	f.distinct = len(seen)
	if f.rows > 0 {
		f.cost += 3 * float64(f.rows-f.filled) / float64(f.rows)
	}
	if f.failed > 0 {
		f.cost += 2
	}
}

// collectValues sets f.values to the field's values in all rows. selectInRow returns its matches in one row.
func (f *field) collectValues[Row any](rows []Row, selectInRow func(Row) []jsonv.Value) {
	f.values = nil
	for _, row := range rows {
		values, _ := f.extract(selectInRow(row), f.list)
		f.values = append(f.values, values...)
	}
}

var wordRegexp = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\pL+`)
