package spec

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spidergen/spidergen/spec/source"
)

var publishModes = []string{"on_success", "immediately"}

func (c *checker) checkExpect() {
	n := c.root.Get("expect")
	if n == nil || !c.checkKeys(n, expectSchema) {
		return
	}
	c.spider.Expect = &Expect{
		At: n.Pos.String(), MinItems: c.checkCount(c.globalScope, n.Get("min_items"), "min_items"),
		MaxFailed: c.parseLimit(n.Get("max_failed")), MaxRejected: c.parseLimit(n.Get("max_rejected")),
		MaxFieldErrors: c.parseLimit(n.Get("max_field_errors")),
	}
	c.spider.Expect.PublishesImmediately = c.parseChoice(n.Get("publish"), "publish", publishModes) == "immediately"
	if maxDrop := n.Get("max_drop"); maxDrop != nil {
		c.rejectInQueueCrawl(maxDrop, "max_drop")
		errorCount := len(*c.errs)
		c.spider.Expect.MaxDrop = c.parseRatio(maxDrop)
		c.spider.Expect.HasVaryingItemCount = c.stopsAtKnown() || c.root.Has("cursors") || c.startsFrom("tasks")
		if c.spider.Expect.MaxDrop == 0 && len(*c.errs) == errorCount {
			c.errs.Add(maxDrop.Pos, "max_drop must be more than 0%%")
		}
	}
	var (
		names  []string
		fields []FillRate
	)
	for _, item := range c.items {
		for _, field := range item.Fields {
			names = append(names, item.Name+"."+field.Name)
			fields = append(fields, FillRate{Item: item.Name, Field: field.Name})
		}
	}
	for _, entry := range c.parseNonNullEntries(n.Get("filled"), "filled") {
		name := entry.Name()
		if len(c.items) == 1 && c.items[0].Field(name) != nil {
			name = c.items[0].Name + "." + name
		}
		i := slices.Index(names, name)
		if i < 0 {
			c.errs.AddUnknown(entry.Key.Pos, "field", name, names)
			continue
		}
		filled := fields[i]
		filled.At = entry.Key.Pos.String()
		filled.Fraction = c.parseRatio(entry.Value)
		c.spider.Expect.Filled = append(c.spider.Expect.Filled, filled)
	}
}

// parseLimit parses a count, or a ratio such as 1% or 0.01.
func (c *checker) parseLimit(n *source.Node) *Limit {
	switch {
	case n == nil:
		return nil
	case strings.ContainsAny(n.Text, "%."):
		return &Limit{Fraction: c.parseRatio(n)}
	}
	return &Limit{Count: int64(c.parseInt(n, 0, math.MaxInt32))}
}

// parseRatio parses a ratio such as 99% or 0.99.
func (c *checker) parseRatio(n *source.Node) float64 {
	text := c.parseText(n)
	if percent, ok := strings.CutSuffix(text, "%"); ok {
		// An exponent makes 99.9% parse to the same float as 0.999. A division would not.
		text = strings.TrimSpace(percent) + "e-2"
	}
	share, err := strconv.ParseFloat(text, 64)
	if valid := err == nil && share >= 0 && share <= 1; !valid && n.Is(source.Scalar) {
		c.errs.Add(n.Pos, "%q is not a percentage from 0%% to 100%%", n.Text)
	}
	return share
}
