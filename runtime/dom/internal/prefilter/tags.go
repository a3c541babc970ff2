package prefilter

import (
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/spidergen/spidergen/runtime/dom/internal/parser"
)

// category is a set of flags for the HTML parser's rules about an element.
type category uint64

const (
	block            category = 1 << iota // Its start tag closes a paragraph; its end tag closes its descendants.
	special                               // The end tag of an inline element does not close elements across it.
	scopeBoundary                         // Neither does the end tag of a block.
	listItemBoundary                      // The start tag of a list item does not close another one across it.
	formatting                            // The parser reopens it after an implicit close.
	marker                                // Formatting elements are not reopened across it.
	reopensNothing                        // Its start tag does not reopen formatting elements.
	optionalEndTag                        // The parser closes it when it "generates implied end tags".
	closesSibling                         // Its start tag may close an element, and not only a paragraph.
	void
	rawText     // Its content is text up to its end tag.
	metadata    // It is allowed in the head.
	structural  // It is html, head or body.
	tablePart   // It is a table's descendant, such as tr.
	cell        // It is a table part that may have any content.
	breakout    // Its start tag closes SVG and MathML elements.
	foreignRoot // It is svg or math.
	unsupported // The prefilter does not implement the parser's rules for it.

	// These stand for names, so that a search of the open elements can test for several at once.
	button
	definition
	form
	heading
	link
	list
	listItem
	paragraph
	ruby
	selectBox
	table
	template

	// These depend on the position of an element.
	foreign          // It is an SVG or MathML element.
	mathML           // It is a MathML element.
	integrationPoint // It is a foreign element whose children are HTML.
	inert            // It is a template whose content selectors do not see.
	irregular        // The parser moves or clones some of its descendants.
	tableStructure   // Its innermost table-related ancestor or itself allows only table parts.
)

const (
	headingNames    = "h1 h2 h3 h4 h5 h6 "
	formattingNames = "b big code em i nobr s small strike strong tt u "
	containerNames  = headingNames + "article aside blockquote center dd details dir dl dt fieldset figcaption " +
		"figure footer form header hgroup hr li listing main menu nav ol pre section summary ul "
	blockNames    = containerNames + "address dialog div p search "
	markerNames   = "applet caption marquee object td template th "
	boundaryNames = containerNames + markerNames + "body button colgroup head html noscript select table tbody tfoot " +
		"thead tr "
	metadataNames = "base basefont bgsound link meta noframes script style template title "
)

// namesByCategory lists the names of each category, each followed by a space.
var namesByCategory = []struct {
	category category
	names    string
}{
	{block, blockNames},
	{special, boundaryNames + "address div p "},
	{scopeBoundary, markerNames + "html select table "},
	{listItemBoundary, boundaryNames},
	{formatting, formattingNames + "a font "},
	{marker, markerNames},
	{reopensNothing, blockNames + metadataNames + "iframe noembed param rb rp rt rtc source table textarea track "},
	{optionalEndTag, "dd dt li optgroup option p rb rp rt rtc "},
	{closesSibling, headingNames + "button dd dt hr input li optgroup option rb rp rt rtc table "},
	{rawText, "iframe noembed noframes script style textarea title "},
	{metadata, metadataNames},
	{structural, "body head html "},
	{tablePart, "caption col colgroup tbody td tfoot th thead tr "},
	{cell, "caption td th "},
	{breakout, headingNames + formattingNames + "blockquote body br center dd div dl dt embed head hr img li listing " +
		"menu meta ol p pre ruby span sub sup table ul var "},
	{foreignRoot, "math svg "},
	{unsupported, "frame frameset image malignmark mglyph plaintext xmp "},
	{button, "button "},
	{definition, "dd dt "},
	{form, "form "},
	{heading, headingNames},
	{link, "a area "},
	{list, "ol ul "},
	{listItem, "li "},
	{paragraph, "p "},
	{ruby, "ruby "},
	{selectBox, "select "},
	{table, "table "},
	{template, "template "},
}

// tag is everything that depends only on the name of an element. A tagTable has one for each name.
type tag struct {
	name     string // in lower case
	atom     atom.Atom
	category category
	groups   []patternGroup // the patterns that an element with this name can match
}

// maxTagCount limits the names that a tagTable retains from earlier pages.
const maxTagCount = 2048

// tagTable interns tags.
type tagTable struct {
	patterns []pattern
	byName   map[string]*tag
	recent   [256]*tag // a direct-mapped cache, which is several times as fast as the map
}

// lookup returns the tag for a name in any letter case.
func (t *tagTable) lookup(name []byte) *tag {
	slot := &t.recent[name[0]*31+name[len(name)/2]*7+name[len(name)-1]*3+byte(len(name))]
	if *slot == nil || (*slot).name != string(name) {
		*slot = t.intern(toASCIILower(string(name)))
	}
	return *slot
}

func (t *tagTable) intern(name string) *tag {
	if known := t.byName[name]; known != nil {
		return known
	}
	added := &tag{name: name, atom: atom.Lookup([]byte(name)), groups: groupPatterns(t.patterns, name)}
	for _, entry := range namesByCategory {
		if added.atom != 0 && strings.Contains(" "+entry.names, " "+name+" ") {
			added.category |= entry.category
		}
	}
	if strings.IndexByte(name, 0) >= 0 { // The parser replaces it.
		added.category |= unsupported
	}
	if parser.IsVoid(added.atom) {
		added.category |= void
	}
	t.byName[name] = added
	return added
}

// trim must be called between pages, because tags are compared by address.
func (t *tagTable) trim() {
	if t.byName == nil || len(t.byName) > maxTagCount {
		*t = tagTable{patterns: t.patterns, byName: map[string]*tag{}}
	}
}

// toASCIILower leaves other letters unchanged, as the parser does.
func toASCIILower(name string) string {
	var lower []byte
	for i := range len(name) {
		if c := name[i]; 'A' <= c && c <= 'Z' {
			if lower == nil {
				lower = []byte(name)
			}
			lower[i] = c + 'a' - 'A'
		}
	}
	if lower == nil {
		return name
	}
	return string(lower)
}
