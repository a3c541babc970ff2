package spec

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/settings"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

func (c *checker) checkSettings() {
	validated := settings.Default()
	for _, entry := range c.parseNonNullEntries(c.root.Get("settings"), "settings") {
		definition, err := settings.Lookup(entry.Name())
		if err != nil {
			c.errs.Add(entry.Key.Pos, "%v", err)
			continue
		}
		setting := Setting{At: entry.Key.Pos.String(), Name: definition.Name, Text: formatSetting(entry.Value)}
		if slices.ContainsFunc(c.spider.Settings, func(s Setting) bool { return s.Name == setting.Name }) {
			c.errs.Add(entry.Key.Pos, "%s is set twice", setting.Name)
		}
		if expr.HasTemplate(entry.Value) {
			setting.Value = expr.WrapFieldError(c.globalScope.WithSecrets().CheckSetting(entry.Value), setting.At,
				setting.Name)
		} else if entry.Value.Kind != source.Invalid {
			setting.Value = expr.NewString(strings.ReplaceAll(setting.Text, "$${", "${"))
			if err := validated.Set(setting.Name, setting.Text); err != nil {
				c.errs.Add(entry.Value.Pos, "%v", err)
			}
		}
		if setting.Name == "state_url" {
			c.addStateBackends(entry.Value)
		}
		if setting.Name == "redis_url" {
			c.spider.Backends = append(c.spider.Backends, "redis")
		}
		c.spider.Settings = append(c.spider.Settings, setting)
	}
}

// formatSetting formats a value in the syntax of the -s flag: a list or a mapping as JSON.
func formatSetting(n *source.Node) string {
	if n.Kind == source.Scalar {
		return n.Text
	}
	// Marshal cannot fail on strings, slices and maps.
	text, _ := json.Marshal(convertSettingToJSON(n))
	return string(text)
}

func convertSettingToJSON(n *source.Node) any {
	switch n.Kind {
	case source.List:
		list := []any{}
		for _, item := range n.Items {
			list = append(list, convertSettingToJSON(item))
		}
		return list
	case source.Mapping:
		object := map[string]any{}
		for _, entry := range n.Entries {
			object[entry.Name()] = convertSettingToJSON(entry.Value)
		}
		return object
	case source.Null:
		return nil
	}
	return n.Text
}
