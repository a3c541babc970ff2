package repair

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/synthesis"
	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// maxMetadataValues is the number of values that are kept for one key.
const maxMetadataValues = 100

// readMetadata returns the texts that a page publishes for programs, by keys such as og:title and Product.offers.price.
// A redesign rarely changes these keys.
func readMetadata(tree *synthesis.Tree) map[string][]string {
	metadata := map[string][]string{}
	add := func(key, text string) {
		if strings.ContainsAny(text, "<&") && !strings.Contains(text, "://") {
			text = dom.Fragment(text).Text()
		}
		if key != "" && text != "" && !strings.ContainsFunc(key, unicode.IsControl) &&
			len(metadata[key]) < maxMetadataValues {
			metadata[key] = append(metadata[key], text)
		}
	}
	for _, e := range tree.Elements {
		switch {
		case e.Data == "title" && e.Namespace == "":
			add("title", tree.Nodes[e].Text())
		case e.Data == "meta":
			add(cmp.Or(synthesis.GetAttr(e, "property"), synthesis.GetAttr(e, "name")), synthesis.GetAttr(e, "content"))
		}
	}
	for _, object := range dom.JSONLD(tree.Root, "") {
		typ := object.Get("@type").Elements()
		if len(typ) > 0 {
			flattenLinkedData(normalizeType(typ[0].String()), object, 0, add)
		}
	}
	return metadata
}

// normalizeType gives one name to the subtypes of Article, which sites use interchangeably.
func normalizeType(name string) string {
	if strings.HasSuffix(name, "Article") || strings.HasSuffix(name, "BlogPosting") {
		return "Article"
	}
	return name
}

// flattenLinkedData gives the same key to the forms of a property that schema.org allows: a text, an object with that
// text, and a list of either.
func flattenLinkedData(key string, v jsonv.Value, depth int, add func(key, text string)) {
	switch v.Kind() {
	case jsonv.ArrayKind:
		for _, element := range v.Elements() {
			flattenLinkedData(key, element, depth, add)
		}
	case jsonv.ObjectKind:
		contentNames := []string{"itemListElement", "text", "name", "url"}
		contentIndex := slices.IndexFunc(contentNames, func(name string) bool { return !v.Get(name).IsNull() })
		for name, member := range v.All() {
			if depth > 0 && contentIndex >= 0 && name == contentNames[contentIndex] {
				flattenLinkedData(key, member, depth, add)
			} else if depth < 3 && !strings.HasPrefix(name, "@") {
				flattenLinkedData(key+"."+name, member, depth+1, add)
			}
		}
	case jsonv.StringKind, jsonv.NumberKind:
		add(key, strings.TrimSpace(v.String()))
	}
}

// synonyms lists groups of words that name the same role in specs, in classes and in metadata.
var synonyms = [][]string{
	{"title", "headline", "heading", "name"},
	{"author", "byline", "creator", "writer"},
	{"summary", "description", "lead", "intro", "abstract", "excerpt", "standfirst", "subtitle", "teaser"},
	{"step", "instruction", "direction", "method", "preparation"},
	{"price", "cost"},
	{"image", "photo", "picture", "cover", "thumbnail"},
	{"date", "published"},
	{"tag", "keyword"},
	{"stock", "availability"},
}

// listRoleWords returns the words of a field's name, with their synonyms.
func listRoleWords(fieldName string) (words []string) {
	for _, word := range synthesis.SplitWords(fieldName) {
		word = strings.TrimSuffix(word, "s")
		words = append(words, word)
		for _, group := range synonyms {
			if slices.Contains(group, word) {
				words = append(words, group...)
			}
		}
	}
	return words
}

// reference is a value that the live page's metadata gives for a target.
type reference struct {
	key string
	// value is converted as the target's values are, and normalized.
	value string
	// isRecorded is true if the key held the recorded value, as opposed to only having the field's name. isPartial is
	// true if one of the two only contained the other, as a title with the site's name does.
	isRecorded, isPartial bool
}

// findReferences returns the live values of the metadata keys that held oldMatches, or that are named like the field.
func (t *target) findReferences(s *sample, oldMatches []match) (references []reference) {
	roleWords := listRoleWords(t.fieldName)
	for _, key := range slices.Sorted(maps.Keys(s.live.metadata)) {
		found, index := reference{key: key}, 0
		for i, text := range s.recorded.metadata[key] {
			value := t.normalizeMetadata(s.recorded, text)
			isEqual := value == oldMatches[0].normalized
			if isEqual || t.steps.isText() && overlaps(value, oldMatches[0].normalized) {
				found.isRecorded, found.isPartial, index = true, !isEqual, i
				break
			}
		}
		_, property, _ := strings.Cut(key, ".")
		isNamed := !strings.Contains(property, ".") && !strings.Contains(key, "site") && containsAny(
			roleWords, listRoleWords(cmp.Or(property, key))) && isMainType(key)
		values := s.live.metadata[key]
		if !found.isRecorded && !isNamed || index >= len(values) {
			continue
		}
		if t.kind == firstValue {
			values = values[index : index+1]
		}
		for _, text := range values {
			if found.value = t.normalizeMetadata(s.live, text); found.value != "" {
				references = append(references, found)
			}
		}
	}
	return references
}

// isMainType reports whether key may describe the page's subject, as opposed to the site or a part of the subject.
func isMainType(key string) bool {
	typ, _, _ := strings.Cut(key, ".")
	return !slices.Contains([]string{
		"WebSite", "Organization", "NewsMediaOrganization", "Person", "ListItem", "BreadcrumbList", "ImageObject",
		"VideoObject", "Review", "Comment", "HowToStep", "HowToSection", "Brand",
	}, typ)
}

func (t *target) normalizeMetadata(p *page, text string) string {
	v := jsonv.String(text)
	if number, err := jsonv.Parse(text); err == nil && number.Kind() == jsonv.NumberKind {
		v = number // it has a decimal point in every locale
	}
	value, _ := synthesis.Convert(p.Env, t.steps.typ, v)
	return t.steps.normalize(value)
}

// overlaps reports whether one text contains the other, and the shorter is too long for that to be chance.
func overlaps(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	return len(a) >= 6 && (5*len(a) >= 2*len(b) && strings.Contains(b, a) || len(a) >= 60 && strings.HasPrefix(b, a))
}

func containsAny(words, others []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(others, word) })
}
