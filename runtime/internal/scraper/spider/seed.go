package spider

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

// Seed returns the value that was pushed to the queue: a JSON object, or else a string.
func (p *Page) Seed() jsonv.Value {
	if p.in.Seed == nil {
		return jsonv.Value{}
	}
	text := strings.TrimSpace(string(p.in.Seed))
	if !strings.HasPrefix(text, "{") {
		return jsonv.String(text)
	}
	seed, err := jsonv.Parse(text)
	if err != nil {
		p.abort(fmt.Errorf("the seed is not JSON: %w", err))
	}
	return seed
}

// VisitSeed requests the queued seed as scrapy-redis does. The seed is a URL, or an object with url,
// method, meta and form fields. It bypasses the duplicate filter.
func (p *Page) VisitSeed(r Request) {
	seed := p.Seed()
	url := seed.Text()
	if seed.Kind() == jsonv.ObjectKind {
		url = seed.Get("url").Text()
		if method := seed.Get("method").Text(); method != nil {
			r.Method = strings.ToUpper(*method)
		}
		switch fields := extractSeedFields(seed); {
		case len(fields) == 0:
		case r.Method == "GET" || r.Method == "" && r.Body.kind == bodyNone:
			r.Query = slices.Concat(r.Query, fields)
		case r.Body.kind == bodyNone || r.Body.kind == bodyForm:
			r.Body = FormBody(slices.Concat(r.Body.pairs, fields)...)
		}
	}
	if url == nil || *url == "" {
		p.abort(errors.New("the seed has no url"))
	}
	r.DontFilter = true
	p.Visit(url, r)
}

func extractSeedFields(seed jsonv.Value) (fields []Pair) {
	for name, member := range seed.Members().All() {
		if name == "url" || name == "method" || name == "meta" {
			continue
		}
		field := Pair{Name: name}
		for _, element := range member.Elements() {
			if text := element.Text(); text != nil {
				field.Values = append(field.Values, *text)
			}
		}
		fields = append(fields, field)
	}
	return fields
}
