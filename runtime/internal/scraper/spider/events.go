package spider

// Counter identifies an event at a spec position.
type Counter struct {
	Event Event
	At    string
}

// Event is the stored name of a counter.
type Event string

// The events. A selector that is evaluated but never matched is reported at the end of a crawl.
const (
	EventFieldError    Event = "field_errors"
	EventItemRejected  Event = "items/rejected"
	EventItemDropped   Event = "items/dropped"   // by drop or a hook
	EventItemDuplicate Event = "items/duplicate" // by dedupe
	EventItemUnchanged Event = "items/known"     // by only
	EventItemEmpty     Event = "items/empty"     // no selector matched
	EventItemRepeated  Event = "items/repeated_page"

	EventMissingURL    Event = "not_sent/no_url"
	EventMissingForm   Event = "not_sent/no_form"
	EventInvalidLink   Event = "not_sent/invalid_link"
	EventNonHTTPLink   Event = "not_sent/not_http"
	EventMediaLink     Event = "not_sent/media_extension"
	EventRepeatingLink Event = "not_sent/repeating_url"
	EventLogoutLink    Event = "not_sent/logout"
	EventNofollowLink  Event = "not_sent/nofollow"
	EventNotDocument   Event = "skipped/not_a_document"

	// These end a pagination before the site's last page. All but the first are gaps.
	EventMaxPagesReached   Event = "pagination/max_pages"
	EventNextPageNotSent   Event = "pagination/not_sent"
	EventNextPageMissing   Event = "pagination/no_cursor"
	EventCursorRepeated    Event = "pagination/repeated_cursor"
	EventTooManyEmptyPages Event = "pagination/empty_pages"

	EventFileSaved      Event = "files/saved"
	EventFileDownloaded Event = "files/downloaded"
	EventFileFresh      Event = "files/fresh"
	EventImageTooSmall  Event = "files/too_small"

	EventSelectorEvaluated Event = "selector/tried"
	EventSelectorMatched   Event = "selector/matched"
)

func (p *Page) countEvent(event Event, at string) {
	if p.result.Counts == nil {
		p.result.Counts = map[Counter]int64{}
	}
	p.result.Counts[Counter{event, at}]++
}

// CountMatches counts an evaluation of the each selector at the given position, and returns matches.
func (p *Page) CountMatches[T any](at string, matches []T) []T {
	p.countSelector(at, len(matches) > 0)
	return matches
}

func (p *Page) countSelector(at string, matched bool) {
	p.countEvent(EventSelectorEvaluated, at)
	if matched {
		p.countEvent(EventSelectorMatched, at)
	}
	if p.section == sectionBody {
		p.pagination.selectorEvaluated = true
		p.pagination.selectorMatched = p.pagination.selectorMatched || matched
	}
}
