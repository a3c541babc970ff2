package spec

import (
	"strings"

	"github.com/spidergen/spidergen/runtime/scrape/notify"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

var notifySchema = mappingSchema{"notification", []keySchema{
	{"to", textType, "The URL of the webhook."},
	{
		"events", oneOrMany(enumOf(notify.EventNames...)),
		"The results of a run to report. Default without item: failed, gaps and recovered.",
	},
	{"item", oneOrMany(textType), "The item types to report, with a message for each written item."},
	{"when", textType, "With item: a condition that must be true."},
	{"text", textType, "A template for the message."},
}}

// Notification is an entry of notify, for the results of a run or for one item type.
type Notification struct {
	At       string
	To, Text *expr.Term
	Events   []string
	// Item is the written item that When and Text read. It is nil for Events.
	Item *expr.Var
	When *expr.Term
}

func (c *checker) checkNotify() {
	for _, n := range c.root.Get("notify").Elements() {
		n = wrapInMapping(n, "to")
		if !c.checkKeys(n, notifySchema) {
			continue
		}
		if !n.Has("to") {
			c.reportMissingKey(n, "a notification needs to: the URL of a webhook")
			continue
		}
		notification := Notification{At: n.Pos.String(), To: c.checkWebhookURL(n.Get("to"))}
		if c.chooseExclusiveKey(n, "item", "events") == "item" {
			c.addItemNotifications(n, notification)
			continue
		}
		c.rejectKeys(n, "needs item", "when")
		for _, event := range n.Get("events").Elements() {
			notification.Events = append(notification.Events, c.parseChoice(event, "event", notify.EventNames))
		}
		if notification.Events == nil {
			notification.Events = notify.DefaultEvents
		}
		notification.Text = c.checkMessage(c.globalScope, n.Get("text"))
		c.spider.Notify = append(c.spider.Notify, notification)
	}
}

func (c *checker) checkWebhookURL(n *source.Node) *expr.Term {
	prefix := strings.ToLower(expr.LeadingText(n.Text))
	isHTTP := strings.HasPrefix(prefix, "http://") || strings.HasPrefix(prefix, "https://")
	if n.Is(source.Scalar) && !isHTTP && !strings.HasPrefix(n.Text, "${") {
		c.errs.Add(n.Pos, "to must be a URL that starts with https:// or http://, or a param such as ${webhook}")
	}
	return c.checkText(c.globalScope.WithSecrets(), n, "to")
}

func (c *checker) checkMessage(scope expr.Scope, n *source.Node) *expr.Term {
	if n == nil {
		return nil
	}
	return expr.WrapFieldError(scope.CheckMessage(n), n.Pos.String(), "text")
}

func (c *checker) addItemNotifications(n *source.Node, notification Notification) {
	c.rejectInQueueCrawl(n.Get("item"), "a notification")
	for _, name := range n.Get("item").Elements() {
		item := c.resolveItem(name)
		if item == nil {
			continue
		}
		s := &stepChecker{checker: c, node: n, item: item}
		s.beginStep()
		notification.Item, notification.When = s.step.Item, s.step.When
		notification.Text = c.checkMessage(s.scope, n.Get("text"))
		c.spider.Notify = append(c.spider.Notify, notification)
	}
}
