// Package spec checks crawler specs and converts each to a typed model in which every name and type is resolved.
// The Go code generated from a returned model always compiles.
package spec

import (
	"github.com/spidergen/spidergen/runtime/scrape"
	"github.com/spidergen/spidergen/runtime/tool/params"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// Spider is a checked spec. Each At field in the model is a "file:line" position for the crawler's messages.
type Spider struct {
	Name, Description string
	// File is the path that was passed to Load or Parse.
	File string
	// HooksDir is the directory of the hooks package, or "" if the spec has none.
	HooksDir string
	// Backends lists, in sorted order, the optional backend packages that the crawler must link.
	Backends []string
	// NeedsBacktracking is true if a regular expression may need the engine in expr.BacktrackPkg.
	NeedsBacktracking bool

	Locale, Timezone string
	Schedule         string
	Params           []Param
	// Globals initializes the params and the top-level lets, in dependency order.
	Globals        []Binding
	AllowedDomains *expr.Term
	// SpecURLs lists the URLs that appear in the spec. Their hosts are in scope if allowed_domains is not set.
	SpecURLs *expr.Term
	Settings []Setting

	Items []*expr.StructType
	// Nested holds the struct types that are not items.
	Nested []*expr.StructType

	Start    []*Start
	Pages    []*Page
	Rules    []*Request
	Sessions []*Session
	Pipeline []*Step
	Outputs  []Output
	Expect   *Expect
	Cursors  []Cursor
	Notify   []Notification

	Middleware  []*expr.Hook
	Open, Close *expr.Hook

	root *source.Node // the YAML tree, with extends merged in
}

// Param is an entry of params.
type Param = params.Param

// Binding assigns a value to a variable.
type Binding struct {
	Var   *expr.Var
	Value *expr.Term
}

// Setting is one entry of settings. Text is its source text.
type Setting struct {
	At, Name, Text string
	Value          *expr.Term
}

// Page is a response handler.
type Page struct {
	At, Name, Description string
	// Format is the value of the parse key, else the format that the selectors imply, else "".
	Format    string
	Separator rune
	Sheet     string
	// Columns lists the columns of a CSV file or a sheet that the page reads without a fallback.
	Columns []string
	// AcceptsAnyContent is true if the page accepts a response of any content type.
	AcceptsAnyContent bool
	// CanStream is true if the page can process its document one record at a time.
	CanStream bool
	// Selectors holds the page's CSS and XPath selectors. It is nil if the page may read other parts of the
	// document.
	Selectors *expr.Selectors

	// Carried is the struct of the values that requests carry to this page.
	Carried  *expr.Var
	Lets     []Binding
	Asserts  []Assert
	Keeps    []Keep
	Save     *Save
	Emits    []*Emit
	Follows  []*Request
	Paginate []*Paging
	Hook     *PageHook
	// Sitemap is set on the pages that the compiler adds to read sitemaps.
	Sitemap *Sitemap
}

// Assert is a condition on a response.
type Assert struct {
	At            string
	That, Message *expr.Term
	Retry         bool
}

// Keep stores JSON in the session.
type Keep struct {
	Name  string
	Value *expr.Term
}

// Save writes the response body to Path. Scraped text in Path cannot escape the base directory.
type Save struct {
	At            string
	BaseDir, Path *expr.Term
}

// PageHook is a page's go key.
type PageHook struct {
	At string
	*expr.Hook
}

// Loop holds the each, for, let and when keys of an emit or a request, which apply in that order.
type Loop struct {
	Each *Range
	For  []Range
	Lets []Binding
	When *expr.Term
}

// Range is a loop over a slice or an iter.Seq.
type Range struct {
	Var  *expr.Var
	Over *expr.Term
	// Digest is the element as text. It is set if paginate compares the page with the previous one.
	Digest *expr.Term
}

// Emit produces items.
type Emit struct {
	Loop
	Record *expr.Record
	// MatchTests are all false for an empty item. The list is nil if the item cannot be empty.
	MatchTests []expr.MatchTest
}

// Target is the kind of a request's destination. Its value is the name of the page method that sends the request.
type Target string

// The targets. Each comment gives the content of Request.To.
const (
	ToURL      Target = "Visit"      // a URL
	ToAnyLink  Target = "FollowAll"  // the node whose links are all candidates
	ToLinksIn  Target = "FollowIn"   // nodes
	ToURLs     Target = "FollowURLs" // URLs
	ToForm     Target = "Submit"     // the form
	ToSeed     Target = "VisitSeed"  // nil
	ToSamePage Target = "Repeat"     // nil
)

// Request is an entry of start, follow, rules, paginate or login. The term of an absent key is nil.
type Request struct {
	Loop
	At     string
	Target Target
	To     *expr.Term
	Click  *expr.Term
	Links  *Links

	Page, OnError           *Page
	Method                  *expr.Term
	Query, Headers, Cookies []Pair
	Body                    *Body
	// With assigns the fields of the Carried struct.
	With    []expr.Assign
	Carried *expr.StructType

	// Options holds the simple options that the entry sets, such as priority and timeout.
	Options []Option
	// Session is the value of the session option, for tools that follow the routes between pages.
	Session string
	Render  *Render
}

// Option is the value of one field of scrape.Request.
type Option struct {
	GoName string
	Value  *expr.Term
}

// Pair is a query parameter, header, cookie or form field with the list of its values.
type Pair struct {
	Name, Values *expr.Term
}

// Body is a request body. Value is set for the kinds json and text, and Fields for form and multipart.
type Body struct {
	Kind   string
	Value  *expr.Term
	Fields []Pair
}

// Links is a link filter.
type Links struct {
	Allow, Deny, RestrictText   []*expr.Term
	AllowDomains, DenyDomains   *expr.Term
	DenyExtensions, Tags, Attrs []string
	Process                     *expr.Term
}

// Sitemap filters the URLs of a sitemap and routes them to Target.
type Sitemap struct {
	Target *Page
	Links  *Links
	// When is a function of the URL and its lastmod.
	When *expr.Term
}

// Paging requests the next page.
type Paging struct {
	*Request
	// Number is the page_number variable inside the paginate entry.
	Number          *expr.Var
	While           *expr.Term
	MaxPages, Total *expr.Term
	// RequiredValues holds the values that the next request requires. Pagination stops if one is missing.
	RequiredValues       []Binding
	Computed, UntilKnown bool
	// HasCursor and HasCondition are true if the request, or While, reads the response. StatesMore is true if While
	// is a flag of the response, so that a next request must exist while it is true.
	HasCursor, HasCondition, StatesMore bool
	// Rows holds the JSONPath selectors of the page's rows.
	Rows []*expr.Term
	// Digest is the response body. It is set if the page has no each and no links to compare with the previous page.
	Digest *expr.Term
}

// Start is a source of seeds.
type Start struct {
	*Request
	Queue *Queue
	Tasks *Tasks
}

// Queue is a Redis key to which other programs push seeds.
type Queue struct {
	Key  *expr.Term
	Type string
}

// Tasks is an SQL table of tasks.
type Tasks struct {
	From, Table, Batches *expr.Term
}

// Session is a pool of cookie jars with their login.
type Session struct {
	At, Name                 string
	Login                    []*Request
	Expired                  *expr.Term
	Headers                  []Pair
	Pool, Accounts, Attempts *expr.Term
}

// Step is a pipeline step for one item type. Exactly one action is set.
type Step struct {
	At string
	// Item is the current item. It is nil for a hook that accepts every item type.
	Item *expr.Var
	When *expr.Term

	Drop     *expr.Term
	Set      []expr.Assign
	Dedupe   *Dedupe
	Only     *Only
	Download *Download
	Hook     *expr.Hook

	hookPos source.Pos
}

// Dedupe drops items whose Fields duplicate those of an earlier item.
type Dedupe struct {
	Fields  []string
	Against string
}

// Only drops items that earlier runs wrote.
type Only struct {
	Changed bool
	Fields  []string
	// StoresValues is true if the spec needs the old values of the items.
	StoresValues, Removed bool
	// LeafPages names the pages that lead to no other page. It is set with Removed.
	LeafPages []string
}

// Download saves files.
type Download struct {
	Dir, URLs *expr.Term
	// URL is the variable from which Path computes a file's path.
	URL  *expr.Var
	Path *expr.Term
	// Paths is the variable that Store assigns to the item's field.
	Paths      *expr.Var
	Store      *expr.Assign
	Thumbnails []Size
	MinSize    Size
}

// Size is an image's size in pixels.
type Size struct {
	Name          string
	Width, Height int
}

// Output is a destination for items: a file or a store.
type Output struct {
	At                    string
	To, Table, BatchItems *expr.Term
	Items, Fields         []string
	Format, Mode, Body    string
}

// Expect holds the conditions for a successful crawl.
type Expect struct {
	At                                     string
	MinItems                               *expr.Term
	Filled                                 []FillRate
	MaxFailed, MaxRejected, MaxFieldErrors *Limit
	MaxDrop                                float64
	HasVaryingItemCount                    bool
	PublishesImmediately                   bool
}

// FillRate is the minimum ratio of items that must have a field.
type FillRate = scrape.FillRate

// Limit is a count, or a ratio from 0 to 1.
type Limit = scrape.Limit
