// Package notify formats and sends the messages of a spec's notify. Generated code calls it.
package notify

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/internal/monitor/stats"
	"github.com/spidergen/spidergen/runtime/internal/scraper/spider"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
)

// The events that a spec can name, and those of an entry that names none.
var (
	EventNames    = []string{spider.RunFailed, spider.RunHadGaps, spider.RunRecovered, spider.RunSucceeded}
	DefaultEvents = []string{spider.RunFailed, spider.RunHadGaps, spider.RunRecovered}
)

// maxTextLength is in bytes. Slack truncates a message after 40,000 characters, and recommends at most 4,000.
const maxTextLength = 3500

// message is the body of a request.
type message struct {
	Text     string          `json:"text"`
	Spider   string          `json:"spider"`
	Event    string          `json:"event"`
	ItemType string          `json:"item_type,omitempty"`
	Item     json.RawMessage `json:"item,omitempty"`
	Change   *change         `json:"change,omitempty"`
	Count    int             `json:"count,omitempty"`
	Summary  json.RawMessage `json:"summary,omitempty"`
}

type change struct {
	Kind string          `json:"kind"`
	Old  json.RawMessage `json:"old"`
}

func (m message) encode() []byte {
	m.Text = truncateText(m.Text, maxTextLength)
	body, _ := json.Marshal(m) // each RawMessage is valid JSON
	return body
}

func truncateText(text string, maxLength int) string {
	if len(text) <= maxLength {
		return text
	}
	return strings.ToValidUTF8(text[:maxLength], "") + "…"
}

var (
	markupEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// An @ inside a word is part of an email address, unless a name that mentions everyone follows it.
	mentionPattern = regexp.MustCompile(`(?i)(^|[^\pL\pN])@+|@(?:everyone|here)`)
)

// Escape makes text that a webhook shows literally. Slack reads mentions and links between < and >. Mattermost,
// Rocket.Chat and Discord read @channel, so a zero-width space follows the @.
func Escape(text string) string {
	return mentionPattern.ReplaceAllStringFunc(markupEscaper.Replace(text), func(mention string) string {
		return strings.ReplaceAll(mention, "@", "@\u200b")
	})
}

// Events configures a webhook that reports the results of runs.
type Events struct {
	Names []string
	Text  string // precedes the summary
}

// OnEvents returns the entry that posts the summary of a run to url.
func OnEvents(at, url string, events Events) spider.Notification {
	return spider.Notification{At: at, To: url, Send: send, DescribeRun: events.describeRun}
}

func (e Events) describeRun(events []string, summaryJSON []byte) []byte {
	index := slices.IndexFunc(events, func(event string) bool { return slices.Contains(e.Names, event) })
	var summary stats.Summary
	if index < 0 || json.Unmarshal(summaryJSON, &summary) != nil {
		return nil
	}
	outcome := summary.Outcome()
	if event := events[index]; event == spider.RunRecovered || event == spider.RunFailed {
		outcome = event
	}
	headline := fmt.Sprintf("%s: %s (exit %d): %s and %s", summary.Spider, outcome, summary.Exit,
		humanize.FormatCount(summary.Pages, "page"), humanize.FormatCount(summary.Items, "item"))
	lines := slices.Concat([]string{headline}, summary.Problems, summary.Gaps)
	text := strings.TrimSpace(e.Text + "\n" + Escape(strings.Join(lines, "\n")))
	return message{Text: text, Spider: summary.Spider, Event: events[index], Summary: summaryJSON}.encode()
}

// Items configures a webhook that reports written items.
type Items[T item.Item] struct {
	When func(*spider.Page, T) bool   // nil for every item
	Text func(*spider.Page, T) string // nil for the item's JSON
}

// OnItems returns the entry that posts items to url.
func OnItems[T item.Item](at, url string, items Items[T]) spider.Notification {
	describeItem := func(page *spider.Page, spiderName string, it item.Item) []byte {
		typed, ok := it.(T)
		if !ok || items.When != nil && !page.Check(at, "when", items.When(page, typed)) {
			return nil
		}
		row := item.RowOf(it)
		m := message{Spider: spiderName, Event: "item", ItemType: row.Type.Name, Item: row.AppendJSON(nil)}
		label := m.ItemType
		if kind := page.GetChangeKind(it); kind != "" && page.HasItemState() {
			m.Change = &change{kind, page.GetOldJSON(it).AppendJSON(nil)}
			label = kind + " " + label
		}
		if items.Text != nil {
			m.Text = strings.TrimSpace(items.Text(page, typed))
		}
		m.Text = cmp.Or(m.Text, spiderName+": "+Escape(label+" "+string(m.Item))) // Slack refuses an empty text
		return m.encode()
	}
	return spider.Notification{At: at, To: url, Send: send, DescribeItem: describeItem, DescribeRest: describeRest}
}

// describeRest lists as many of the texts of bodies as fit in one message.
func describeRest(spiderName string, count int, bodies [][]byte) []byte {
	const maxLineLength = 200
	text := fmt.Sprintf("%s: %s matched:", spiderName, humanize.FormatCount(count, "more item"))
	listedCount := 0
	for _, body := range bodies {
		var m message
		if json.Unmarshal(body, &m) != nil || len(text) > maxTextLength-2*maxLineLength {
			break
		}
		text += "\n" + truncateText(m.Text, maxLineLength)
		listedCount++
	}
	if listedCount < count {
		text += fmt.Sprintf("\nand %s more, which are in the outputs", humanize.FormatNumber(int64(count-listedCount)))
	}
	return message{Text: text, Spider: spiderName, Event: "more_items", Count: count}.encode()
}
