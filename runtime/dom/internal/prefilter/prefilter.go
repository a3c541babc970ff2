// Package prefilter reduces an HTML page to an excerpt with only the elements that selectors read, so that the parser
// builds a small tree. It collects the page's links in the same pass.
//
// It builds no tree and repairs nothing. It scans the tags, tracks which elements the parser would have open, and
// records the offsets of each element. Where the parser would move or clone elements, the excerpt has the enclosing
// element unchanged. A page with markup that this package does not model is rejected, and must be parsed whole.
package prefilter

import (
	"errors"
	"sync"

	"golang.org/x/net/html"

	"github.com/spidergen/spidergen/runtime/dom/internal/query"
)

const (
	none = -1
	// maxPooledSize is the size in bytes of the largest page whose buffers are reused.
	maxPooledSize = 4 << 20
)

// Filter reduces pages to the elements that a set of anchors keeps. It is safe for concurrent use.
type Filter struct {
	patterns          []pattern
	anchorCount       int
	maxAncestorLevels int
	passes            sync.Pool
}

// New returns a Filter for the anchors. Of an anchor with IsExact, it keeps only the first match.
func New(anchors []query.Anchor) *Filter {
	f := &Filter{patterns: compilePatterns(anchors), anchorCount: len(anchors)}
	for _, p := range f.patterns {
		f.maxAncestorLevels = max(f.maxAncestorLevels, p.AncestorLevels)
	}
	f.passes.New = func() any { return newPass(f) }
	return f
}

// Result is a reduced page.
type Result struct {
	Root  *html.Node
	Links *Links // nil if only the full tree has them
}

// ErrNeedsRepair is the error for a page that is not repaired, if parser.Repair might change it. It disregards the
// repair of pages that are served as XHTML.
var ErrNeedsRepair = errors.New("the page may need a repair")

// Parse returns the tree of the excerpt of a page, or the reason why the whole page must be parsed. isRepaired
// is set if source is a result of parser.Repair.
func (f *Filter) Parse(source []byte, isRepaired bool) (Result, error) {
	p := f.passes.Get().(*pass)
	if len(source) <= maxPooledSize {
		defer f.passes.Put(p)
	}
	defer func() { p.scanState = scanState{} }()
	if err := p.scanUntilComplete(source, isRepaired); err != nil {
		return Result{}, err
	}
	root, err := p.parseExcerpt()
	return Result{root, p.copyLinks()}, err
}

// pass filters one page at a time, and reuses its memory for the next.
type pass struct {
	*Filter
	scanState
	tags         tagTable
	repeatedTags []repeatedTag // found by all scans of the page so far

	attrs           []attribute   // of the current tag
	attrNameLengths uint64        // a bit for the length of each of their names, modulo 64
	elements        []element     // in the order of their start tags
	open            []openElement // the parser's stack of open elements, above an entry for the document
	formatting      []int         // the parser's active formatting elements, as indexes into elements, and markers
	links           []span
	written         []writtenElement
	excerpt         []byte
	matcher
}

// scanState is the part of a pass that starts at its zero value for each scan.
type scanState struct {
	source     []byte
	isRepaired bool
	tokenStart int // the offsets of the current token
	tokenEnd   int
	err        error

	doctype     []byte
	pastDoctype bool // the parser ignores a doctype from here on
	quirks      *bool
	headClosed  bool
	inBody      bool
	formIndex   int // the index in elements of the parser's form element pointer, or 0

	linksUnknown bool
}

func newPass(f *Filter) *pass {
	return &pass{Filter: f, tags: tagTable{patterns: f.patterns}, matcher: newMatcher(f.anchorCount)}
}

// scanUntilComplete scans source again for each repeated html or body tag.
func (p *pass) scanUntilComplete(source []byte, isRepaired bool) error {
	p.tags.trim()
	p.repeatedTags = nil
	p.scanPage(source, isRepaired)
	for p.err == errRestart && len(p.repeatedTags) <= maxRepeatedTags {
		p.scanPage(source, isRepaired)
	}
	return p.err
}

func (p *pass) startScan(source []byte, isRepaired bool) {
	p.scanState = scanState{source: source, isRepaired: isRepaired}
	p.elements = append(p.elements[:0], element{isKept: true})
	document := openElement{category: scopeBoundary | special, matches: documentBit, scope: documentBit}
	p.open = append(p.open[:0], document)
	p.formatting = p.formatting[:0]
	p.links = p.links[:0]
	p.resetMatcher()
}

// reject ends the scan after the current token. reason names the markup that the parser might treat differently.
func (p *pass) reject(reason string) {
	if p.err == nil {
		p.err = errors.New(reason)
	}
}

// requireRepair is called at markup that parser.Repair might change, or might read differently from the parser.
func (p *pass) requireRepair() {
	if !p.isRepaired && p.err == nil {
		p.err = ErrNeedsRepair
	}
}

// scanPage does not stop after the last first match: a later base, body or html tag, or nesting that makes the parser
// flatten the page, can still change a result.
func (p *pass) scanPage(source []byte, isRepaired bool) {
	p.startScan(source, isRepaired)
	for p.err == nil {
		textStart := p.tokenEnd
		p.tokenStart = findNextToken(p.source, textStart)
		if p.tokenStart > textStart && !p.ignoresText() {
			p.handleText(textStart, p.tokenStart)
		}
		if p.tokenStart == len(p.source) {
			break
		}
		p.readToken()
	}
	p.finishPage()
}

func (p *pass) finishPage() {
	p.tokenStart = len(p.source)
	if !p.inBody && p.top().path&template != 0 {
		p.reject("unclosed template in the head")
	}
	if p.err != nil {
		return
	}
	if !p.inBody {
		p.openBody(true)
	}
	p.popElements(0)
}
