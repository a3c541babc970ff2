package replay

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/settings"
)

// minTokenLength is the length from which a value that a site generated is treated as a token. Shorter
// values are likely to occur in pages for other reasons.
const minTokenLength = 8

// credentialNames matches the names of params and fields. A bare "token" is more often a cursor.
const credentialNames = `(?i)passw|^pass$|pwd|secret|api.?key|(access|auth|refresh|bearer).?token|[cx]srf|` +
	`authenticity|verification.?token|sess(ion)?.?id|^_token$`

var (
	credentialFieldPattern = compileLazily(credentialNames)
	// credentialHeaderPattern matches the names of headers and cookies.
	credentialHeaderPattern = compileLazily(`(?i)auth(oriz|entic|$|\b|_)|cookie|token|sess|^sid$|` + credentialNames)

	formTokenSelector = sync.OnceValue(func() *dom.Selector {
		return dom.MustCSS("input[name][value], meta[name][content]")
	})
)

// scrubber collects the credentials of a crawl, and removes them from its samples.
type scrubber struct {
	secretNames []string // of the secret params that are set

	mu          sync.Mutex
	credentials map[string]credential // by value
}

type credential struct {
	pattern    *regexp.Regexp
	substitute string
}

func newScrubber(declared []spider.Param, args map[string]string) *scrubber {
	s := &scrubber{credentials: map[string]credential{}}
	for _, param := range declared {
		text, _, _ := param.Lookup(args) // the runner reports a missing param
		switch {
		case text == "":
		case param.Secret:
			s.secretNames = append(s.secretNames, param.Name)
			s.addCredential(text, formatSecretSubstitute(param.Name))
		case isCredentialParam(param.Name):
			s.addCredential(text, redacted)
		default:
			data, _ := jsonv.Parse(text) // null if it is not JSON
			s.addJSONTokens(data, false)
		}
	}
	return s
}

func isCredentialParam(name string) bool {
	return credentialFieldPattern().MatchString(name) || strings.EqualFold(name, "token")
}

func (s *scrubber) addCredential(text, substitute string) {
	if strings.Trim(text, "0123456789") == "" { // it may occur as a JSON number, which must stay valid
		substitute = strings.Repeat("9", len(text))
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, isKnown := s.credentials[text]; !isKnown && text != "" && utf8.ValidString(text) {
		s.credentials[text] = credential{compileEncodingsPattern(text), substitute}
	}
	encoded := base64.RawStdEncoding.EncodeToString([]byte(text))
	if _, isKnown := s.credentials[encoded]; !isKnown && len(text) >= minTokenLength {
		s.credentials[encoded] = credential{regexp.MustCompile(regexp.QuoteMeta(encoded)), redacted}
	}
}

// compileEncodingsPattern matches text with any URL, JSON or HTML escaping of its characters.
func compileEncodingsPattern(text string) *regexp.Regexp {
	var pattern strings.Builder
	for _, r := range text {
		if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			pattern.WriteRune(r)
			continue
		}
		var percentEncoded strings.Builder
		for _, b := range []byte(string(r)) {
			fmt.Fprintf(&percentEncoded, "%%(?:25)?%02x", b)
		}
		escapes := []string{fmt.Sprintf(`&#0*%d;|&#x0*%[1]x;|\\u%04[1]x|\\x%02[1]x`, r), percentEncoded.String()}
		switch {
		case r == ' ':
			escapes = append(escapes, `\+`)
		case r > unicode.MaxASCII || strings.ContainsRune(`&<>"'`, r):
			escapes = append(escapes, `&[a-z]+;`)
		}
		fmt.Fprintf(&pattern, `(?:(?i:%s)|\\?%s)`, strings.Join(escapes, "|"), regexp.QuoteMeta(string(r)))
	}
	return regexp.MustCompile(pattern.String())
}

func (s *scrubber) addToken(token string) {
	token = strings.Trim(token, `" `)
	if len(token) < minTokenLength {
		return
	}
	s.addCredential(token, redacted)
	if decoded, err := url.PathUnescape(token); err == nil {
		s.addCredential(decoded, redacted)
	}
}

// addJSONTokens adds the strings of v that are under a credential's name, or with all, every string.
// It skips URLs.
func (s *scrubber) addJSONTokens(v jsonv.Value, all bool) {
	switch v.Kind() {
	case jsonv.ObjectKind:
		for name, member := range v.All() {
			s.addJSONTokens(member, all || isCredentialParam(name))
		}
	case jsonv.ArrayKind:
		for _, element := range v.Elements() {
			s.addJSONTokens(element, all)
		}
	case jsonv.StringKind:
		if text := *v.Text(); all && !strings.Contains(text, "://") {
			s.addToken(text)
		}
	}
}

func (s *scrubber) addSettings(config *settings.Settings) {
	s.addBasicAuth(config.HTTPUser, config.HTTPPass)
	for name, text := range config.DefaultRequestHeaders {
		s.addHeader(name, text)
	}
}

func (s *scrubber) addBasicAuth(user, password string) {
	if password != "" {
		s.addToken(password)
		s.addToken(base64.RawStdEncoding.EncodeToString([]byte(user + ":" + password)))
	}
}

func (s *scrubber) addHeader(name, text string) {
	switch {
	case strings.EqualFold(name, "Cookie"):
		for cookie := range strings.SplitSeq(text, ";") {
			s.addCookie(cookie, false)
		}
	case credentialHeaderPattern().MatchString(name):
		s.addToken(text[strings.LastIndexByte(text, ' ')+1:]) // without a scheme such as Bearer
	}
}

// addCookie skips a value that is a plain word, such as "catalogue", which page text may also contain.
func (s *scrubber) addCookie(pair string, httpOnly bool) {
	name, text, _ := strings.Cut(strings.TrimSpace(pair), "=")
	isPlainWord := len(text) < 2*minTokenLength && !strings.ContainsFunc(text, unicode.IsDigit)
	if httpOnly || credentialHeaderPattern().MatchString(name) || !isPlainWord {
		s.addToken(text)
	}
}

// addFormTokens adds the tokens, such as CSRF tokens, that a page provides to its forms and scripts.
func (s *scrubber) addFormTokens(response *Response) {
	if response == nil || !strings.Contains(response.Headers["Content-Type"], "html") {
		return
	}
	doc, err := dom.ParseHTML(response.Body, response.Headers["Content-Type"], nil)
	if err != nil {
		return
	}
	for _, element := range formTokenSelector().All(doc.Root()) {
		// The value of csrf-param is a field name, not a token.
		if name := *element.Attr("name"); isCredentialParam(name) && !strings.HasSuffix(name, "param") {
			s.addToken(*cmp.Or(element.Attr("value"), element.Attr("content")))
		}
	}
}

// observeExchange is a middleware that adds the credentials of every request and response,
// including those of logins.
func (s *scrubber) observeExchange(
	ctx context.Context, req *spider.Outgoing, next spider.Next,
) (*spider.Response, error) {
	user, password, _ := req.URL.Credentials()
	s.addBasicAuth(user, password)
	for name, text := range FlattenHeader(req.Header) {
		s.addHeader(name, text)
	}
	for _, encoded := range []string{req.URL.Query(), string(req.Body)} {
		fields, _ := url.ParseQuery(encoded) // it returns the valid fields despite an error
		for name, values := range fields {
			if credentialFieldPattern().MatchString(name) {
				s.addToken(values[0])
			}
		}
	}
	response, err := next(ctx, req)
	if err == nil {
		for _, line := range response.Header["Set-Cookie"] {
			pair, attributes, _ := strings.Cut(line, ";")
			s.addCookie(pair, strings.Contains(strings.ToLower(attributes), "httponly"))
		}
	}
	return response, err
}
