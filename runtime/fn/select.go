package fn

import (
	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/jsonv"
)

// ParseJSONString parses the JSON that a JSON string contains. It returns other values unchanged.
func (e *Env) ParseJSONString(v jsonv.Value) jsonv.Value {
	if v.Kind() == jsonv.StringKind {
		return e.FromJSON(*v.Text())
	}
	return v
}

// PathFirst returns the first match of path in documents. A document that is a string is parsed first.
func (e *Env) PathFirst(documents []jsonv.Value, path *jsonv.Path) (first jsonv.Value) {
	e.searchDocuments(documents, func(document jsonv.Value) (found, done bool) {
		first = path.First(document)
		if first.IsNull() {
			e.Fail(path.CheckLiteral(document))
		}
		return !first.IsNull(), !first.IsNull()
	})
	return first
}

// PathAll is PathFirst for every match.
func (e *Env) PathAll(documents []jsonv.Value, path *jsonv.Path) []jsonv.Value {
	all := []jsonv.Value{}
	e.searchDocuments(documents, func(document jsonv.Value) (found, done bool) {
		all = append(all, path.All(document)...)
		if len(all) == 0 {
			e.Fail(path.CheckLiteral(document))
		}
		return len(all) > 0, false
	})
	return all
}

// searchDocuments calls visit for each parsed document. Not every script on a page is JSON, so a
// parse error is recorded only if no document has a match.
func (e *Env) searchDocuments(documents []jsonv.Value, visit func(jsonv.Value) (found, done bool)) {
	pendingErr := e.TakeError()
	var found, done bool
	for i := 0; i < len(documents) && !done; i++ {
		found, done = visit(e.ParseJSONString(documents[i]))
	}
	parseErr := e.TakeError()
	e.Fail(pendingErr)
	if !found {
		e.Fail(parseErr)
	}
}

// XPathScalar returns the result of an XPath function such as count(). A number
// becomes a JSON number, so that no locale applies to it.
func XPathScalar(result *dom.Node) jsonv.Value {
	switch {
	case result == nil:
		return jsonv.Value{}
	case result.IsNumber():
		return jsonv.Number(result.Text())
	}
	return jsonv.String(result.Text())
}

// JSONLD returns the JSON-LD and microdata objects of the type typ in n.
func (e *Env) JSONLD(n dom.Node, typ string) []jsonv.Value {
	objects, err := dom.FindLinkedData(n, typ)
	e.Fail(err)
	return objects
}
