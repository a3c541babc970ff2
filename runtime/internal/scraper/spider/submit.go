package spider

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spidergen/spidergen/runtime/dom"
	"github.com/spidergen/spidergen/runtime/internal/request"
)

// Submit submits the form at node as a browser would, with the button that click matches, or for nil
// with the first button. r.Body overrides the form's fields. A nil node is only logged and counted.
func (p *Page) Submit(node *dom.Node, click *dom.Selector, r Request) {
	r.At = cmp.Or(r.At, p.at)
	isPaginating := p.section == sectionPaginate
	p.countEvent(EventSelectorEvaluated, r.At)
	if node == nil {
		if !isPaginating {
			p.countEvent(EventMissingForm, r.At)
			p.runner.log.Warn("not sent: the page has no such form (under each, one outside the match is written `(//form)`)",
				"at", r.At, "url", p.publicURL)
		}
		return
	}
	if isPaginating && click != nil && click != dom.NoButton && !click.Exists(p.Root()) {
		return // the last page has no "next" button
	}
	p.countEvent(EventSelectorMatched, r.At)
	form, err := node.Form(click)
	if err != nil {
		p.reportInvalidRequest(r.At, err)
		return
	}
	action := p.url
	if form.Action != "" {
		action, err = p.resolveURL(form.Action)
		if err != nil || !action.IsHTTP() {
			p.reportInvalidRequest(r.At, fmt.Errorf("the form's action %w", newNonHTTPURLError(form.Action)))
			return
		}
	}

	body := Body{kind: bodyForm, formFields: form.Fields, pairs: r.Body.pairs, charset: form.Charset}
	switch {
	case r.Body.kind == bodyJSON || r.Body.kind == bodyText:
		body = r.Body
	case strings.EqualFold(cmp.Or(r.Method, form.Method), "GET"):
		action = action.WithQuery(body.encodeForm())
		body = Body{}
	case form.Enctype == mediaTypeMultipart || r.Body.kind == bodyMultipart:
		body.kind = bodyMultipart
	case form.Enctype == mediaTypeText:
		var lines strings.Builder
		for _, field := range body.mergeFields() {
			lines.WriteString(field.Name + "=" + field.Value + "\r\n")
		}
		body.kind = bodyText
		body.text = body.encodeCharset(lines.String())
	}
	r.Body = body
	if p.buildDraft(&r, request.KindExplicit) {
		p.emitDraft(action, &r)
	}
}
