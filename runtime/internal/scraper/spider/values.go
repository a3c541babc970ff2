package spider

import (
	"net/http"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/secret"
)

// FillSecrets replaces the tokens in text by the values of their secrets. Generated code passes the result only to a
// one-way function.
func (p *Page) FillSecrets(text string) string {
	return p.runner.Secrets.Fill(p.runner.Secrets.Seal(text, secret.Raw))
}

// ServedAt implements [fn.DatedDocument].
func (c documentContext) ServedAt() (time.Time, bool) {
	for _, text := range c.page.getHeaderValues("Date") {
		if date, err := http.ParseTime(text); err == nil {
			return date, true
		}
	}
	return time.Time{}, false
}
