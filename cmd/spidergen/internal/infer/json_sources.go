package infer

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// maxJSONSources is the maximum number of embedded JSON values that are searched.
const maxJSONSources = 60

// jsonSource is a JSON value: the whole page, or data embedded in it.
type jsonSource struct {
	data jsonv.Value
	// Embedded JSON is located by selector and an optional pattern; JSON-LD and microdata by a call of jsonld.
	selector, pattern, jsonldCall string
	cost                          float64
}

func (s *jsonSource) isDocument() bool { return s.selector == "" && s.jsonldCall == "" }

var assignmentRegexp = regexp.MustCompile(`([\w$]+["']?\]?)\s*=\s*(\{|\[|JSON\.parse\()`)

// valuePatterns maps an opening token to patterns for the whole value, the simplest first.
var valuePatterns = map[string][]string{
	"{":           {`(\{.*\})`, `(\{[\s\S]*?\});`, `(\{[\s\S]*?\n\s*\})`, `(\{[\s\S]*\})`},
	"[":           {`(\[.*\])`, `(\[[\s\S]*?\]);`, `(\[[\s\S]*?\n\s*\])`, `(\[[\s\S]*\])`},
	"JSON.parse(": {`(JSON\.parse\(.*?["']\))`},
}

func (d *document) findJSONSources() []*jsonSource {
	switch d.Format {
	case "xml":
		return nil
	case "html":
		return append(d.markup.findLinkedData(), d.findEmbeddedJSON()...)
	}
	return []*jsonSource{{data: d.Data}}
}

// findLinkedData returns the JSON-LD and microdata of each type that the page has at its top level.
func (t *markupTree) findLinkedData() (sources []*jsonSource) {
	var types []string
	for _, object := range dom.JSONLD(t.Root, "") {
		typ := object.Get("@type").Elements()
		if len(typ) == 0 || slices.Contains(types, typ[0].String()) || strings.Contains(typ[0].String(), "${") {
			continue
		}
		name := typ[0].String()
		types = append(types, name)
		s := &jsonSource{
			data:       jsonv.Array(dom.JSONLD(t.Root, name)...),
			jsonldCall: "jsonld(" + synthesis.QuoteForExpression(name) + ")",
			cost:       1.7,
		}
		if name == "BreadcrumbList" {
			s.cost += 4
		}
		sources = append(sources, s)
	}
	return sources
}

// findEmbeddedJSON returns the JSON in scripts and attributes.
func (d *document) findEmbeddedJSON() (sources []*jsonSource) {
	t := d.markup
	// add records selector and pattern as a source if they extract valid JSON from text.
	add := func(selector, pattern, text string) bool {
		compiled := synthesis.Compile(selector)
		if compiled == nil || len(sources) == maxJSONSources {
			return false
		}
		found := compiled.Text(t.Root)
		if pattern != "" {
			re := d.compilePattern(pattern)
			if re == nil {
				return false
			}
			found = d.Env.ReFirst(compiled.Texts(t.Root), re)
		}
		if d.Env.TakeError() != nil || found == nil || !strings.Contains(text, *found) {
			return false
		}
		data, err := jsonv.ParseLoose(*found)
		if err == nil {
			sources = append(sources, &jsonSource{data: data, selector: selector, pattern: pattern, cost: 3.5})
		}
		return err == nil
	}
	attrs := map[string]bool{}
	for _, e := range t.Elements {
		for _, a := range e.Attr {
			if text := strings.TrimSpace(a.Val); strings.IndexAny(text, "{[") == 0 && !attrs[a.Key] {
				attrs[a.Key] = true
				add("["+a.Key+"]::attr("+a.Key+")", "", text)
			}
		}
		if e.Data != "script" {
			continue
		}
		text := t.Nodes[e].Text()
		if typ := synthesis.GetAttr(e, "type"); strings.Contains(typ, "json") {
			for _, selector := range []string{
				"script#" + synthesis.GetAttr(e, "id"), "script[type=" + strconv.Quote(typ) + "]",
				t.BuildFullPath(e, synthesis.Scope{}, false).Text,
			} {
				if strings.Contains(typ, "ld+json") && strings.Contains(text, `"@type"`) || add(selector, "", text) {
					break
				}
			}
			continue
		}
		for _, found := range assignmentRegexp.FindAllStringSubmatch(text, 12) {
			for _, ending := range valuePatterns[found[2]] {
				if add("script", regexp.QuoteMeta(found[1])+`\s*=\s*`+ending, text) {
					break
				}
			}
		}
	}
	return sources
}
