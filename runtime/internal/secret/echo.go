package secret

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// echoPrefix starts the placeholder of a secret that a site has echoed. Unlike the other placeholders, it stands for
// one encoding of the value, and exists only in stored state.
const echoPrefix = "spidergen.echo."

// echoes converts between texts and their stored form. Its replacers are nil if there is nothing to conceal.
type echoes struct {
	placeholders    map[string]string // by the text that they stand for
	conceal, reveal *strings.Replacer
}

// add conceals text, which is the encoding with the given index of the param called name.
func (e *echoes) add(text, name string, index int) {
	if _, exists := e.placeholders[text]; !exists {
		e.placeholders[text] = fmt.Sprintf("%s%d.%s.", echoPrefix, index, escapeName(name))
	}
}

func (e *echoes) buildReplacers() {
	if len(e.placeholders) == 0 {
		return
	}
	conceal, reveal := []string{echoPrefix, echoPrefix + "."}, []string{echoPrefix + ".", echoPrefix}
	for _, text := range slices.SortedFunc(maps.Keys(e.placeholders), compareLongestFirst) {
		conceal, reveal = append(conceal, text, e.placeholders[text]), append(reveal, e.placeholders[text], text)
	}
	e.conceal, e.reveal = strings.NewReplacer(conceal...), strings.NewReplacer(reveal...)
}

func compareLongestFirst(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }

// AddURLPasswords makes [Vault.Conceal] cover the passwords in the URLs among params, which are not secret. Call it
// before the vault is shared.
func (v *Vault) AddURLPasswords(params map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(params)) {
		normalized, _ := weburl.Parse(params[name]) // empty if it is no URL
		for index, url := range []string{normalized.String(), params[name]} {
			if match := urlPasswordPattern().FindStringSubmatch(url); match != nil {
				v.echoes.add(match[2], name, index)
			}
		}
	}
	v.echoes.buildReplacers()
}

var urlPasswordPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(://[^/?#\s:@]*)(:[^/?#\s]+)@`)
})

// RedactURLPasswords returns text with xxxxx in place of the password of each URL in it.
func RedactURLPasswords(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	return urlPasswordPattern().ReplaceAllString(text, "$1:xxxxx@")
}

// Conceal returns text with a placeholder for each secret that a site has echoed in it. v may be nil.
func (v *Vault) Conceal(text string) string {
	if !v.canConceal() {
		return text
	}
	return v.echoes.conceal.Replace(text)
}

// Reveal undoes [Vault.Conceal]. Its argument must never come from a site. v may be nil.
func (v *Vault) Reveal(concealed string) string {
	if !v.canConceal() {
		return concealed
	}
	return v.echoes.reveal.Replace(concealed)
}

func (v *Vault) canConceal() bool { return v != nil && v.echoes.conceal != nil }

// ConcealRequest returns the form of req, which may be nil, that a frontier may store.
func (v *Vault) ConcealRequest(req *request.Request) *request.Request {
	if !v.canConceal() || req == nil {
		return req
	}
	return req.MapTexts(v.Conceal)
}

// ConcealRequests applies [Vault.ConcealRequest] to each element of requests, in place.
func (v *Vault) ConcealRequests(requests []*request.Request) {
	for index, req := range requests {
		requests[index] = v.ConcealRequest(req)
	}
}

// RevealRequest undoes [Vault.ConcealRequest].
func (v *Vault) RevealRequest(stored *request.Request) *request.Request {
	if !v.canConceal() {
		return stored
	}
	return stored.MapTexts(v.Reveal)
}

// RedactURL returns url with a placeholder for each secret that a site has echoed in its path or query.
func (v *Vault) RedactURL(url string) string {
	end := findAuthorityEnd(url)
	return url[:end] + v.redactURL.Replace(url[end:])
}
