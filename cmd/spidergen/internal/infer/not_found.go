package infer

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/value"
)

// explainMissing returns an error that explains why the example could not be extracted.
func (example *fieldExample) explainMissing(sources []*jsonSource) error {
	var problems []error
	for _, text := range example.Values {
		single := example.doc.newFieldExample(Example{example.Name, []string{text}})
		example.doc.locateExamples([]*fieldExample{single}, sources)
		if single.pageField != nil {
			continue
		}
		message := fmt.Sprintf("%s: %s is not on the page", example.Name, value.Quote(text))
		if nearest := example.doc.findSimilarTexts(text, sources); len(nearest) > 0 {
			message += "; the nearest texts are\n  " + strings.Join(nearest, "\n  ")
		}
		problems = append(problems, errors.New(message))
	}
	if len(problems) == 0 {
		return fmt.Errorf("%s: no single selector matches all of its values; "+
			"a field that is given more than once is a list", example.Name)
	}
	return errors.Join(problems...)
}

// findSimilarTexts returns, quoted, the three texts on the page that are most similar to expected.
func (d *document) findSimilarTexts(expected string, sources []*jsonSource) []string {
	const compared = 120 // characters, because a distance takes quadratic time
	start := func(text string) string {
		runes := []rune(strings.ToLower(text[:min(len(text), utf8.UTFMax*compared)]))
		return string(runes[:min(len(runes), compared)])
	}
	expected = start(expected)
	distances := map[string]float64{}
	consider := func(text string) {
		if _, seen := distances[text]; seen || text == "" {
			return
		}
		short := start(text)
		distance := float64(levenshtein.ComputeDistance(expected,
			short)) / float64(max(utf8.RuneCountInString(expected), utf8.RuneCountInString(short)))
		if strings.Contains(short, expected) {
			distance /= 3
		}
		distances[text] = distance
	}
	if d.markup != nil {
		for s, text := range d.markup.IterateTexts(2*len(expected) + maxSurroundingLength) {
			if s.Attr != "class" {
				consider(text)
			}
		}
	}
	for _, s := range sources {
		walkScalars(s.data, nil, func(_ []jsonStep, v jsonv.Value) { consider(v.String()) })
	}
	maps.DeleteFunc(distances, func(_ string, distance float64) bool { return distance >= 1 })
	texts := slices.Sorted(maps.Keys(distances))
	slices.SortStableFunc(texts, synthesis.ByCost(func(text string) float64 { return distances[text] }))
	texts = texts[:min(3, len(texts))]
	for i, text := range texts {
		texts[i] = value.Quote(text)
	}
	return texts
}

var cssScripts = dom.MustCSS(`script:not([type*=json])`)

func (d *document) suggestRendering() error {
	if d.Format == "html" && cssScripts.Exists(d.markup.Root) {
		return errors.New(
			"a script may insert the value: `spidergen view URL` opens the page without scripts. If so, " +
				"use the URL of the JSON that the script loads, or --render")
	}
	return nil
}
