package prefilter

import (
	"errors"
	"slices"

	"golang.org/x/net/html/atom"
)

// The head stays open here until the body starts, because the parser adds metadata elements to it even after </head>.

// isBeforeBody is false in a template, whose content follows the rules of the body.
func (p *pass) isBeforeBody() bool { return !p.inBody && p.top().path&template == 0 }

// openHead opens the html and head elements, unless they are open.
func (p *pass) openHead() {
	p.pastDoctype = true
	if len(p.open) < bodyDepth {
		p.pushStructural(atom.Html, true)
	}
	if len(p.open) == bodyDepth {
		p.pushStructural(atom.Head, true)
	}
}

func (p *pass) openBody(isImplied bool) {
	p.openHead()
	p.popElements(bodyDepth)
	p.inBody = true
	p.pushStructural(atom.Body, isImplied)
}

// pushStructural opens html, head or body, which are in every excerpt.
func (p *pass) pushStructural(a atom.Atom, isImplied bool) {
	t, tagEnd := p.tags.intern(a.String()), p.tokenStart
	var attrs []attribute
	if !isImplied {
		attrs, tagEnd = p.attrs, p.tokenEnd
	}
	for _, repeated := range p.repeatedTags {
		if repeated.tag == t {
			attrs = slices.Concat(attrs, repeated.attrs)
		}
	}
	p.pushWithAttrs(t, attrs, tagEnd)
	p.keepElement(len(p.open) - 1)
}

// repeatedTag is a second html or body start tag, whose attributes the parser adds to the first.
type repeatedTag struct {
	span
	tag   *tag
	attrs []attribute
}

// maxRepeatedTags bounds the number of scans of a page.
const maxRepeatedTags = 8

var errRestart = errors.New("too many html and body tags")

// handleRepeatedTag restarts the scan if the current tag is new, because earlier matches may depend on its attributes.
func (p *pass) handleRepeatedTag(t *tag) {
	isKnown := slices.ContainsFunc(p.repeatedTags, func(known repeatedTag) bool { return known.start == p.tokenStart })
	if p.err == nil && !isKnown && len(p.attrs) > 0 && p.top().path&template == 0 {
		p.repeatedTags = append(p.repeatedTags, repeatedTag{span{p.tokenStart, p.tokenEnd}, t, slices.Clone(p.attrs)})
		p.err = errRestart
	}
}

// handleStartTagBeforeBody reports whether it has handled t. If not, it has opened the body.
func (p *pass) handleStartTagBeforeBody(t *tag) bool {
	p.pastDoctype = true
	switch {
	case t.atom == atom.Html && len(p.open) < bodyDepth:
		p.pushStructural(atom.Html, false)
	case t.atom == atom.Html:
		p.handleRepeatedTag(t)
	case t.atom == atom.Head:
		if len(p.open) < bodyDepth {
			p.pushStructural(atom.Html, true)
		}
		if len(p.open) == bodyDepth {
			p.pushStructural(atom.Head, false)
		}
	case t.atom == atom.Body:
		p.openBody(false)
	case t.atom == atom.Noscript && p.top().atom == atom.Noscript: // The parser ignores it.
	case t.category&metadata != 0, t.atom == atom.Noscript && !p.headClosed:
		p.openHead()
		if t.atom == atom.Base || t.atom == atom.Script || t.atom == atom.Template || t.atom == atom.Title {
			p.popElements(bodyDepth + 1) // A noscript in the head cannot contain these.
		}
		p.insertElement(t)
	default:
		p.openBody(true)
		return false
	}
	return true
}

// handleEndTagBeforeBody reports whether it has handled t. If not, it has opened the body.
func (p *pass) handleEndTagBeforeBody(t *tag) bool {
	p.pastDoctype = true
	switch {
	case p.top().atom == atom.Noscript && t.atom != atom.Br:
		if t.atom == atom.Noscript {
			p.popElement()
		}
	case t.atom == atom.Head:
		p.openHead()
		p.headClosed = true
	case t.atom == atom.Body || t.atom == atom.Html || t.atom == atom.Br:
		p.openBody(true)
		return false
	}
	return true
}
