package spec

import (
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

var httpMethods = []string{
	"GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "QUERY", "PROPFIND", "REPORT", "SEARCH",
}

// checkRequestData checks the method, query, headers, cookies and body of a request.
func (c *checker) checkRequestData(scope expr.Scope, n *source.Node, r *Request) {
	scope = scope.WithSecrets()
	if method := n.Get("method"); method.Is(source.Scalar) && !expr.IsTemplate(method.Text) {
		upper := *method
		upper.Text = strings.ToUpper(method.Text)
		r.Method = expr.NewString(c.parseChoice(&upper, "method", httpMethods))
	} else {
		r.Method = c.checkText(scope, method, "method")
	}
	r.Query = c.checkNameValues(scope, n.Get("query"), "query")
	r.Headers = c.checkHeaders(scope, n.Get("headers"))
	r.Cookies = c.checkNameValues(scope, n.Get("cookies"), "cookies")

	body := n.Get("body")
	if body.Is(source.Scalar) {
		c.errs.Add(body.Pos,
			"body needs a content kind: write {text: ...}, {json: ...}, {form: ...} or {multipart: ...}")
		return
	}
	if body == nil || !c.checkKeys(body, bodySchema) {
		return
	}
	r.Body = &Body{Kind: c.chooseExclusiveKey(body, bodySchema.listKeyNames()...)}
	switch content := body.Get(r.Body.Kind); r.Body.Kind {
	case "json":
		r.Body.Value = expr.WrapFieldError(scope.CheckJSON(content), content.Pos.String(), "body")
	case "text":
		r.Body.Value = c.checkText(scope, content, "body")
	case "form", "multipart":
		r.Body.Fields = c.checkNameValues(scope, content, r.Body.Kind)
	default:
		c.reportMissingKey(body, "body needs one of json, form, multipart and text")
	}
}

func (c *checker) checkNameValues(scope expr.Scope, n *source.Node, label string) []Pair {
	var pairs []Pair
	for _, entry := range c.parseNonNullEntries(n, label) {
		pairs = append(pairs, Pair{
			c.checkText(scope, entry.Key, label),
			expr.WrapFieldError(scope.CheckTexts(entry.Value), entry.Key.Pos.String(), entry.Name()),
		})
	}
	return pairs
}

func (c *checker) checkHeaders(scope expr.Scope, n *source.Node) []Pair {
	for _, entry := range c.parseNonNullEntries(n, "headers") {
		if !expr.IsTemplate(entry.Name()) && !httpguts.ValidHeaderFieldName(entry.Name()) {
			c.errs.Add(entry.Key.Pos, "%q is not a valid header name", entry.Name())
		}
	}
	return c.checkNameValues(scope, n, "headers")
}
