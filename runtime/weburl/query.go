package weburl

import (
	"slices"
	"strings"
)

// Param is a query or form parameter with all of its values.
type Param struct {
	Name   string
	Values []string
}

// EncodeForm encodes params as application/x-www-form-urlencoded, in order and in charset ("" is UTF-8).
func EncodeForm(params []Param, charset string) string {
	var out []byte
	for _, param := range params {
		for _, value := range param.Values {
			if len(out) > 0 {
				out = append(out, '&')
			}
			out = append(appendEncoded(out, param.Name, charset, formSet), '=')
			out = appendEncoded(out, value, charset, formSet)
		}
	}
	return strings.ReplaceAll(string(out), "%20", "+")
}

// Param returns the first value of a query parameter, decoded.
func (u URL) Param(name string) (string, bool) {
	for pair := range strings.SplitSeq(u.Query(), "&") {
		if key, value, _ := strings.Cut(pair, "="); pair != "" && unescapeForm(key) == name {
			return unescapeForm(value), true
		}
	}
	return "", false
}

// WithQuery returns u with another query, which must be escaped already; "" removes it.
func (u URL) WithQuery(query string) URL {
	if !u.IsHTTP() {
		return u
	}
	if query != "" {
		query = "?" + escape(query, querySet)
	}
	return newHTTPURL(u.href[:u.query] + query + u.href[u.fragment:])
}

// MergeQuery sets params in the query of u: each replaces the parameters of the same name, or is appended. A param with
// no values is ignored. The rest of the query keeps its order and encoding.
func (u URL) MergeQuery(params ...Param) URL {
	var pairs []string
	if query := u.Query(); query != "" {
		pairs = strings.Split(query, "&")
	}
	for _, param := range params {
		if len(param.Values) == 0 {
			continue
		}
		hasSameName := func(pair string) bool { return unescapeForm(getPairName(pair)) == param.Name }
		position := slices.IndexFunc(pairs, hasSameName)
		if position < 0 {
			position = len(pairs)
		}
		pairs = slices.Insert(slices.DeleteFunc(pairs, hasSameName), position, EncodeForm([]Param{param}, ""))
	}
	if len(pairs) == 0 {
		return u
	}
	return u.WithQuery(strings.Join(pairs, "&"))
}

// Canonical returns the form in which URLs are compared; it is never sent. It has no fragment, normalized escapes, and
// a query sorted by name. Values of one name keep their order, which may be significant.
func (u URL) Canonical() string {
	base := NormalizeEscapes(u.href[:u.query])
	if u.query == u.fragment {
		return base
	}
	query := NormalizeEscapes(strings.ReplaceAll(u.Query(), "+", "%20"))
	pairs := strings.FieldsFunc(query, func(r rune) bool { return r == '&' })
	if len(pairs) == 0 {
		return base
	}
	slices.SortStableFunc(pairs, func(a, b string) int { return strings.Compare(getPairName(a), getPairName(b)) })
	return base + "?" + strings.Join(pairs, "&")
}

func getPairName(pair string) string { return pair[:indexOrEnd(pair, '=')] }

func unescapeForm(s string) string { return Unescape(strings.ReplaceAll(s, "+", " ")) }

// Canonicalize is [URL.Canonical] for a result of [URL.String], without parsing it again.
func Canonicalize(href string) string {
	u := URL{href: href, fragment: indexOrEnd(href, '#')}
	u.query = indexOrEnd(href[:u.fragment], '?')
	return u.Canonical()
}
