package prefilter

import "golang.org/x/net/html/atom"

// handleTablePart handles a start tag such as <tr>. The parser ignores it outside a table.
func (p *pass) handleTablePart(t *tag) {
	depth := p.findOpen(len(p.open), table|template, 0)
	if depth == none {
		p.requireRepair()
		return
	}
	inCaption := depth+1 < len(p.open) && p.open[depth+1].atom == atom.Caption
	if p.open[depth].atom == atom.Template || inCaption && t.atom == atom.Th {
		p.reject("table part directly in a template, or th in a caption")
		return
	}
	var parents []atom.Atom
	switch t.atom {
	case atom.Td, atom.Th:
		parents = []atom.Atom{atom.Tbody, atom.Tr}
	case atom.Tr:
		parents = []atom.Atom{atom.Tbody}
	case atom.Col:
		parents = []atom.Atom{atom.Colgroup}
	}
	for depth++; len(parents) > 0 && depth < len(p.open); depth, parents = depth+1, parents[1:] {
		a := p.open[depth].atom
		if a != parents[0] && (parents[0] != atom.Tbody || a != atom.Thead && a != atom.Tfoot) {
			break
		}
	}
	p.closeFrom(depth)
	for _, a := range parents {
		p.pushImplied(a)
	}
	p.insertElement(t)
}

// handleStartTagInTable takes any other start tag in a table but outside its cells. It returns false if the rules of
// the body apply.
func (p *pass) handleStartTagInTable(t *tag) bool {
	if p.top().atom == atom.Colgroup && t.atom != atom.Template && t.atom != atom.Html {
		p.closeFrom(len(p.open) - 1)
	}
	switch t.atom {
	case atom.Script, atom.Style, atom.Template, atom.Html, atom.Head, atom.Body:
	case atom.Table:
		p.closeFrom(p.findOpen(len(p.open), table, 0))
		if p.top().path&tableStructure != 0 {
			p.reject("table in a misplaced table")
		}
	case atom.Form:
		if p.formIndex == 0 && p.top().path&template == 0 {
			p.insertElement(t)
			p.closeFrom(len(p.open) - 1)
		}
		return true
	case atom.Input:
		if p.hasPendingFormatting() || p.top().path&selectBox != 0 {
			p.reject("input in a table, whose effect depends on its type")
		}
		p.markFosterParent()
	default:
		p.markFosterParent()
	}
	return false
}

// markFosterParent marks the parent of the innermost table, to which the parser moves misplaced content.
func (p *pass) markFosterParent() { p.markIrregular(p.findOpen(len(p.open), table, 0) - 1) }
