package request

import (
	"encoding/binary"
	"encoding/json"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/wire"
)

// Render is the options of a headless browser. Recordings and frontiers store its field names.
type Render struct {
	Wait   string   // a selector to wait for, or a duration
	Scroll int64    // the number of times to scroll to the bottom
	Click  []string // selectors of the elements to click

	Steps    []RenderStep `json:",omitempty"` // they run before Click, Scroll and Wait
	Captures []Capture    `json:",omitempty"`
	// IsInherited is true for the steps of a next page or a sitemap's entry that has none of its own.
	IsInherited bool `json:",omitempty"`
}

// Action is the operation of a [RenderStep].
type Action string

// The actions. Each comment gives the meaning of [RenderStep.Target].
const (
	ActionClick      Action = "click"      // a selector
	ActionFill       Action = "fill"       // a selector
	ActionSelect     Action = "select"     // a selector
	ActionPress      Action = "press"      // a key name
	ActionWait       Action = "wait"       // a selector or a duration
	ActionScroll     Action = "scroll"     // a selector, or empty for whatever scrolls
	ActionEval       Action = "eval"       // JavaScript
	ActionScreenshot Action = "screenshot" // a file path
)

// RenderStep is one action in a rendered page.
type RenderStep struct {
	At       string `json:",omitempty"`
	Action   Action
	Target   string `json:",omitempty"`
	Value    string `json:",omitempty"` // the text to type, or the option to select
	Collect  string `json:",omitempty"` // a selector of the rows to keep while scrolling
	Repeat   int64  `json:",omitempty"` // the maximum number of clicks, or of loads by scrolling
	Optional bool   `json:",omitempty"`

	// Directory must contain the screenshot. Empty means the working directory.
	Directory string `json:",omitempty"`
	// FormatPath, if set, computes the Target of a screenshot from the request's URL, when the request is made.
	FormatPath func(url string) *string `json:"-"`
	// HasSecret is set by the downloader, as it fills the secrets into Value.
	HasSecret bool `json:"-"`
}

// Capture routes the responses to a rendered page's own requests to a page of the spec.
type Capture struct {
	At          string   `json:",omitempty"`
	Allow, Deny []string `json:",omitempty"` // patterns for the absolute URL
	Page        string
}

// IsRoute reports whether a URL's fragment selects a view of a single-page app, as opposed to a position in the page.
func IsRoute(fragment string) bool {
	fragment, _, _ = strings.Cut(fragment, ":~:") // a text fragment
	isPath := strings.HasPrefix(fragment, "/") || strings.HasPrefix(fragment, "!")
	return isPath && strings.Trim(fragment, "!/") != "" || strings.Contains(fragment, "=")
}

// appendIdentity appends what distinguishes two rendered requests for the same document: the route and the steps.
// It appends nothing if there is neither, so the fingerprints of format 1 stay valid.
func (r *Render) appendIdentity(b []byte, url string) []byte {
	if _, fragment, _ := strings.Cut(url, "#"); IsRoute(fragment) {
		b = wire.AppendString(append(b, 0xff, 0xfe), fragment)
	}
	for _, step := range r.Steps {
		if step.Action != ActionScreenshot && step.Action != ActionWait {
			b = wire.AppendString(append(b, 0xff, 0xfd), string(step.Action))
			b = wire.AppendString(wire.AppendString(b, step.Target), step.Value)
		}
	}
	return b
}

// The first byte of a stored Render.
const (
	renderFormatBasic = 1 // Wait, Scroll and Click
	renderFormatJSON  = 2
)

func (r *Render) appendEncoded(b []byte) []byte {
	if len(r.Steps)+len(r.Captures) > 0 {
		encoded, _ := json.Marshal(r) // it has only strings, numbers and booleans
		return wire.AppendString(append(b, renderFormatJSON), encoded)
	}
	b = wire.AppendString(append(b, renderFormatBasic), r.Wait)
	b = binary.AppendVarint(b, r.Scroll)
	b = binary.AppendUvarint(b, uint64(len(r.Click)))
	for _, selector := range r.Click {
		b = wire.AppendString(b, selector)
	}
	return b
}

func readRender(reader *wire.Reader) *Render {
	render := &Render{}
	switch reader.ReadUvarint() {
	case renderFormatBasic:
		render.Wait, render.Scroll = reader.ReadString(), reader.ReadVarint()
		for range reader.ReadCount() {
			render.Click = append(render.Click, reader.ReadString())
		}
	case renderFormatJSON:
		if json.Unmarshal(reader.ReadBytes(), render) != nil {
			reader.Fail()
		}
	default:
		reader.Fail()
	}
	return render
}
