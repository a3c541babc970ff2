// Package secret keeps the values of secret params out of generated code, logs and stored state.
//
// A secret has three forms. Generated code sees a token, which is random in each process, so that
// no site can forge it. A stored request contains a placeholder, which is the same in every process:
// [Vault.Seal] converts tokens to placeholders, and escapes scraped text that looks like a placeholder.
// [Vault.Fill] replaces placeholders with the values just before the request is sent.
package secret

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"html"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Escaping selects how a value is escaped for the text that contains it.
type Escaping int

// The escapings.
const (
	Raw  Escaping = iota // headers, cookies, text and multipart bodies
	URL                  // any part of a URL, and form bodies
	JSON                 // inside a JSON string
	escapingCount
)

// placeholderPrefix starts every placeholder. URL, form and JSON encoding leave it unchanged.
const placeholderPrefix = "spidergen.secret."

// minMatchLength is the shortest secret, or prefix of one, that is recognized in text from a site.
// Shorter ones would match by chance.
const minMatchLength = 6

// Vault holds a crawl's secrets. It is safe for concurrent use.
type Vault struct {
	nonce     string
	tokens    map[string]string
	values    []string
	seal      [escapingCount]*strings.Replacer
	fill      *strings.Replacer
	tokenize  *strings.Replacer
	redact    *strings.Replacer
	redactURL *strings.Replacer
	echoes    echoes
}

// New returns a vault of the given values, by param name.
func New(values map[string]string) *Vault {
	v := &Vault{nonce: "s" + strings.ToLower(rand.Text()), tokens: map[string]string{}}
	var seal [escapingCount][]string
	v.echoes.placeholders = map[string]string{}
	var tokenize, redact []string
	redactURL := []string{placeholderPrefix, placeholderPrefix} // so that no secret matches a part of it
	fill := []string{placeholderPrefix + ".", placeholderPrefix}

	// Longest first, so that a secret that has another as its prefix is replaced entirely.
	names := slices.SortedFunc(maps.Keys(values), func(a, b string) int {
		return cmp.Or(len(values[b])-len(values[a]), strings.Compare(a, b))
	})
	for i, name := range names {
		value, token, reference := values[name], v.nonce+strconv.Itoa(i)+"z", "${"+name+"}"
		v.tokens[name] = token
		v.values = append(v.values, value)
		redact = append(redact, token, reference)
		for e := range escapingCount {
			seal[e] = append(seal[e], token, e.formatPlaceholder(name))
			fill = append(fill, e.formatPlaceholder(name), e.escape(value))
			redact = append(redact, e.formatPlaceholder(name), reference)
		}
		if len(value) >= minMatchLength {
			escaped := url.QueryEscape(value)
			tokenize = append(tokenize, URL.escape(value), token, escaped, token, lowercaseEscapes(escaped), token)
			for index, encoding := range encode(value) {
				v.echoes.add(encoding, name, index)
			}
			for _, encoding := range ListEncodings(value) {
				redactURL = append(redactURL, encoding, URL.formatPlaceholder(name))
			}
		}
		for _, encoding := range ListEncodings(value) {
			redact = append(redact, encoding, reference)
		}
	}
	for e := range escapingCount {
		v.seal[e] = strings.NewReplacer(append(seal[e], placeholderPrefix, placeholderPrefix+".")...)
	}
	v.fill = strings.NewReplacer(fill...)
	v.tokenize = strings.NewReplacer(tokenize...)
	v.redact = strings.NewReplacer(redact...)
	v.redactURL = strings.NewReplacer(redactURL...)
	v.echoes.buildReplacers()
	return v
}

// lowercaseEscapes converts %2F to %2f, as some servers do.
func lowercaseEscapes(escaped string) string {
	parts := strings.Split(escaped, "%")
	for i, part := range parts[1:] {
		parts[i+1] = strings.ToLower(part[:2]) + part[2:]
	}
	return strings.Join(parts, "%")
}

// ListEncodings returns the encodings of value that a message or a site may contain, longest first.
func ListEncodings(value string) []string {
	if value == "" {
		return nil
	}
	return slices.Compact(slices.SortedFunc(slices.Values(encode(value)), compareLongestFirst))
}

// encode returns value in each encoding. Placeholders store the indexes, so add new encodings at the end.
func encode(value string) []string {
	quoted := strconv.Quote(value)
	var encodings []string
	for _, escaped := range []string{URL.escape(value), url.QueryEscape(value), url.PathEscape(value)} {
		doubleEscaped := url.QueryEscape(escaped) // as in /login?next=...
		encodings = append(encodings, doubleEscaped, lowercaseEscapes(doubleEscaped), escaped,
			lowercaseEscapes(escaped))
	}
	encodings = append(encodings, JSON.escape(value), strings.ReplaceAll(JSON.escape(value), "/", `\/`))
	encodings = append(encodings, html.EscapeString(value), quoted[1:len(quoted)-1], value)
	if len(value) >= minMatchLength {
		encodings = append(encodings, base64.StdEncoding.EncodeToString([]byte(value)))
	}
	return encodings
}

// escapeName returns a param's name with no character that an encoding changes, and no dot.
func escapeName(name string) string {
	return strings.NewReplacer("%", "-", ".", "-2E").Replace(URL.escape(name))
}

func (e Escaping) formatPlaceholder(name string) string {
	return placeholderPrefix + [...]string{Raw: "raw.", URL: "url.", JSON: "json."}[e] + escapeName(name) + "."
}

func (e Escaping) escape(value string) string {
	switch e {
	case URL:
		return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
	case JSON:
		quoted, _ := json.Marshal(value) // a string always marshals
		return string(quoted[1 : len(quoted)-1])
	}
	return value
}

// IsEmpty reports whether the crawl has no secrets.
func (v *Vault) IsEmpty() bool { return len(v.tokens) == 0 }

// Values returns the values of the secrets, for code that must exclude them from its files.
func (v *Vault) Values() []string { return v.values }

// Token returns the token of the secret called name.
func (v *Vault) Token(name string) string { return v.tokens[name] }

// HasToken reports whether text contains a token.
func (v *Vault) HasToken(text string) bool { return !v.IsEmpty() && strings.Contains(text, v.nonce) }

// Seal converts the tokens in text to placeholders, which will be filled with the escaping e.
func (v *Vault) Seal(text string, e Escaping) string {
	if v.IsEmpty() {
		return text
	}
	return v.seal[e].Replace(text)
}

// Unseal undoes [Vault.Seal].
func (v *Vault) Unseal(sealed string) string {
	if v.IsEmpty() || !strings.Contains(sealed, placeholderPrefix) {
		return sealed
	}
	pairs := []string{placeholderPrefix + ".", placeholderPrefix}
	for name, token := range v.tokens {
		for e := range escapingCount {
			pairs = append(pairs, e.formatPlaceholder(name), token)
		}
	}
	return strings.NewReplacer(pairs...).Replace(sealed)
}

// HasPlaceholder reports whether sealed text contains a placeholder.
func (v *Vault) HasPlaceholder(sealed string) bool {
	return !v.IsEmpty() && strings.Count(sealed, placeholderPrefix) > strings.Count(sealed, placeholderPrefix+".")
}

// Fill replaces the placeholders in sealed with their values. sealed must come from [Vault.Seal],
// never from a site: a redirect's Location could otherwise request a secret.
func (v *Vault) Fill(sealed string) string {
	if v.IsEmpty() {
		return sealed
	}
	return v.fill.Replace(sealed)
}

// TokenizeURL replaces the secrets that a site has echoed in the path or query of rawURL with tokens.
func (v *Vault) TokenizeURL(rawURL string) string {
	if v.IsEmpty() {
		return rawURL
	}
	end := findAuthorityEnd(rawURL)
	return rawURL[:end] + v.tokenize.Replace(rawURL[end:])
}

// FillSetting replaces the tokens in a setting or an output's address with their values. A value is
// escaped if it is in the userinfo or query of a URL, or in a JSON string.
func (v *Vault) FillSetting(text string) string {
	if !v.HasToken(text) {
		return text
	}
	if json.Valid([]byte(text)) {
		var parts []string
		// Each string may itself be a URL.
		for part := range strings.SplitSeq(text, `"`) {
			parts = append(parts, v.Fill(v.sealSetting(part, JSON)))
		}
		return strings.Join(parts, `"`)
	}
	return v.Fill(v.SealSetting(text))
}

// SealSetting is [Vault.Seal] for a setting, such as a proxy. It escapes as [Vault.FillSetting] does.
func (v *Vault) SealSetting(text string) string { return v.sealSetting(text, Raw) }

func (v *Vault) sealSetting(text string, defaultEscaping Escaping) string {
	if v.IsEmpty() || !strings.Contains(text, "://") {
		return v.Seal(text, defaultEscaping)
	}
	userinfoEnd := strings.LastIndexByte(text[:findAuthorityEnd(text)], '@') + 1
	queryStart := len(text)
	if i := strings.IndexByte(text, '?'); i >= userinfoEnd {
		queryStart = i
	}
	return v.Seal(text[:userinfoEnd], URL) + v.Seal(text[userinfoEnd:queryStart], defaultEscaping) +
		v.Seal(text[queryStart:], URL)
}

// findAuthorityEnd returns the index after the authority of rawURL, or 0 if it has none.
func findAuthorityEnd(rawURL string) int {
	_, rest, ok := strings.Cut(rawURL, "://")
	if !ok {
		return 0
	}
	if i := strings.IndexAny(rest, "/?#"); i >= 0 {
		return len(rawURL) - len(rest) + i
	}
	return len(rawURL)
}

// Redact replaces every token, placeholder and encoding of a secret in text with ${name}.
func (v *Vault) Redact(text string) string {
	if v.IsEmpty() {
		return text
	}
	parts := strings.SplitAfter(v.redact.Replace(text), ellipsis)
	for i, part := range parts[:len(parts)-1] {
		parts[i] = v.redactTruncatedSuffix(strings.TrimSuffix(part, ellipsis)) + ellipsis
	}
	return strings.Join(parts, "")
}

// ellipsis marks where a message truncated a value, possibly inside a secret.
const ellipsis = "…"

// redactTruncatedSuffix redacts a prefix of a secret at the end of text.
func (v *Vault) redactTruncatedSuffix(text string) string {
	for _, value := range v.values {
		for _, encoding := range ListEncodings(value) {
			for n := min(len(encoding), len(text)); n >= minMatchLength; n-- {
				if rest, ok := strings.CutSuffix(text, encoding[:n]); ok {
					return rest + v.redact.Replace(encoding)
				}
			}
		}
	}
	return text
}
