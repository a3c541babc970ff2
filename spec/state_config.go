package spec

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// StateConfig resolves where a spider stores its seeds and its state, for the queue and tasks commands. Each method
// returns "" for a key that the spec does not set.
type StateConfig struct {
	spider *Spider
	args   map[string]string
	// Err is the first error: a required param that is not set, or a value that only a running crawler can compute.
	Err error
}

// ResolveStateConfig returns a StateConfig that takes each param from args, else from its environment variable,
// else from its default.
func (s *Spider) ResolveStateConfig(args map[string]string) *StateConfig {
	return &StateConfig{spider: s, args: args}
}

// GetTasksKey returns a key of the first tasks entry of start.
func (c *StateConfig) GetTasksKey(key string) string {
	return c.expandTemplate(c.findStartEntry("tasks", "from").Get(key))
}

// GetQueueKey returns a key of the first queue entry of start.
func (c *StateConfig) GetQueueKey(key string) string {
	n := c.findStartEntry("queue", "key").Get(key)
	if n != nil {
		if on, _ := n.Bool(); on {
			return ""
		}
	}
	return c.expandTemplate(n)
}

// GetSetting returns the text of a setting.
func (c *StateConfig) GetSetting(name string) string {
	if settings := c.spider.root.Get("settings"); settings != nil {
		for _, entry := range settings.Entries {
			if strings.EqualFold(entry.Name(), name) {
				return c.expandTemplate(entry.Value)
			}
		}
	}
	return ""
}

func (c *StateConfig) findStartEntry(kind, shorthandKey string) *source.Node {
	for _, entry := range c.spider.root.Get("start").Elements() {
		if n := entry.Get(kind); n != nil {
			return wrapInMapping(n, shorthandKey)
		}
	}
	return nil
}

func (c *StateConfig) expandTemplate(n *source.Node) string {
	if !n.Is(source.Scalar) {
		return ""
	}
	return expr.ReplaceExpressions(n.Text, func(expression string) string {
		name := strings.TrimSpace(expression)
		if i := slices.IndexFunc(c.spider.Params, func(param Param) bool { return param.Name == name }); i >= 0 {
			return c.resolveParam(c.spider.Params[i])
		}
		if let := c.spider.root.Get("let").Get(name); let.Is(source.Scalar) && expr.IsTemplate(let.Text) {
			return c.expandTemplate(let)
		}
		if name == "spider" {
			return c.spider.Name
		}
		c.Err = cmp.Or(c.Err,
			fmt.Errorf("%s: only the crawler can compute ${%s}, so set that value with its flag", n.Pos, expression))
		return ""
	})
}

func (c *StateConfig) resolveParam(param Param) string {
	text, found, err := param.Lookup(c.args)
	if found {
		return text
	}
	c.Err = cmp.Or(c.Err, err)
	if declaration := c.spider.root.Get("params").Get(param.Name); declaration != nil {
		return c.expandTemplate(expandParam(declaration).Get("default"))
	}
	return ""
}
