package spider

import (
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/secret"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/weburl"
)

func (r *Runner) fillPairSecrets(sealed []request.Pair) []request.Pair {
	var filled []request.Pair
	for _, pair := range sealed {
		filled = append(filled, request.Pair{Name: pair.Name, Value: r.Secrets.Fill(pair.Value)})
	}
	return filled
}

// fillConfigSecrets replaces the tokens in the settings, outputs and task tables of spider.
func (r *Runner) fillConfigSecrets(spider *Spider) {
	fill := func(text *string) { *text = r.Secrets.FillSetting(*text) }
	for i := range spider.Settings {
		fill(&spider.Settings[i].Value)
	}
	for i := range spider.Outputs {
		fill(&spider.Outputs[i].To)
	}
	for _, entry := range spider.Start {
		if entry.Tasks != nil {
			fill(&entry.Tasks.From)
		}
	}
}

func (p *Page) sealURL(url string) string { return p.runner.Secrets.Seal(url, secret.URL) }

// parseOrigin returns the origin of url, or "" if url is invalid.
func parseOrigin(url string) string {
	u, _ := weburl.Parse(url)
	return u.Origin()
}

// redactURLs replaces, in place, the secrets that a site has echoed in the URLs among values.
func (p *Page) redactURLs(values []item.Value) {
	for index, v := range values {
		switch text := v.Text(); {
		case v.Kind() == item.ListKind, v.Kind() == item.StructKind, v.Kind() == item.MapKind:
			p.redactURLs(v.Elements())
		case strings.HasPrefix(text, "http://"), strings.HasPrefix(text, "https://"):
			values[index] = item.String(p.runner.Secrets.RedactURL(text))
		}
	}
}
