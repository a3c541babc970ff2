package fn

import (
	"fmt"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/parse/imagesource"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/value"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// AbsURL resolves ref against the URL of the page. Blank text is missing.
func (e *Env) AbsURL(ref string) *string {
	if isBlank(ref) {
		return nil
	}
	resolve := parseURL
	if e.document != nil {
		resolve = e.document.Resolve
	}
	url, err := resolve(ref)
	if err != nil {
		err = fmt.Errorf("%s cannot be made an absolute URL: %w", value.Quote(ref), err)
	}
	return valueOrFail(e, url, err)
}

// AbsURLOf is AbsURL for JSON.
func (e *Env) AbsURLOf(v jsonv.Value) *string {
	return parseJSONScalar(e, v.URL(), "a URL", (*Env).AbsURL)
}

// ImageURL returns the absolute URL of the largest source in text, which is a URL or a srcset. A placeholder is
// missing.
func (e *Env) ImageURL(text string) *string { return e.AbsURL(imagesource.Parse(text)) }

// ImageURLOf is ImageURL for JSON.
func (e *Env) ImageURLOf(v jsonv.Value) *string {
	return parseJSONScalar(e, v.URL(), "a URL", (*Env).ImageURL)
}

func parseURL(text string) (string, error) {
	url, err := weburl.Parse(text)
	return url.String(), err
}

// QueryParam returns the first value of a query parameter, decoded. The URL may be relative.
func QueryParam(url, name string) *string {
	url, _, _ = strings.Cut(strings.TrimSpace(url), "#")
	_, query, _ := strings.Cut(url, "?")
	if found, ok := weburl.MustParse("http://host/").WithQuery(query).Param(name); ok {
		return &found
	}
	return nil
}
