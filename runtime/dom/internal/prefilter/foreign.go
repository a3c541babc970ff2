package prefilter

import (
	"slices"

	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/internal/asciifold"
)

// inForeignContent reports whether a start tag or text here follows the rules of SVG and MathML.
func (p *pass) inForeignContent() bool {
	return p.top().category&(foreign|integrationPoint) == foreign
}

// handleForeignStartTag reports whether it has handled t. If not, it has closed the foreign elements.
func (p *pass) handleForeignStartTag(t *tag) bool {
	if t.category&breakout == 0 {
		p.insertForeignElement(t, p.top().category&mathML != 0)
		return true
	}
	depth := len(p.open)
	for p.open[depth-1].category&(foreign|integrationPoint) == foreign {
		depth--
	}
	p.closeFrom(depth)
	return false
}

func (p *pass) insertForeignElement(t *tag, isMathML bool) {
	// Some of the parser's rules for HTML elements ignore the namespace.
	const namespaceSensitive = special | optionalEndTag | tablePart | unsupported
	dependsOnAttrs := t.atom == atom.Font || t.atom == atom.AnnotationXml
	if dependsOnAttrs || t.category&namespaceSensitive != 0 && t.atom != atom.Image {
		p.reject("foreign element " + t.name)
	}
	c := foreign
	integrationPoints := []string{"desc", "foreignobject", "title"}
	if isMathML {
		c |= mathML
		integrationPoints = []string{"mi", "mn", "mo", "ms", "mtext"}
	}
	if slices.Contains(integrationPoints, t.name) {
		c |= integrationPoint | special | scopeBoundary | listItemBoundary
	}
	p.pushElement(t, c, p.tokenEnd)
	if t.category&rawText != 0 {
		// Repair reads it as raw text even here, which gives the same tags only if it has no others in it.
		rest := p.source[findByte(p.source, p.tokenEnd, '<'):]
		if p.endsInSlash() || !asciifold.HasPrefix(rest, "</"+t.name+">") {
			p.requireRepair()
		}
	}
	if !p.endsInSlash() {
		return
	}
	if len(p.attrs) > 0 && p.attrs[len(p.attrs)-1].value.end == p.tokenEnd-len(">") {
		p.reject("foreign start tag whose unquoted attribute value ends in a slash")
	}
	p.popEmptyElement()
}

// handleForeignEndTag returns false if the rules of the body apply.
func (p *pass) handleForeignEndTag(t *tag) bool {
	for depth := len(p.open) - 1; p.open[depth].category&foreign != 0; depth-- {
		if p.open[depth].tag == t {
			p.closeFrom(depth)
			return true
		}
	}
	return false
}
