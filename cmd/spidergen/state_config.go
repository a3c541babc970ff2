package main

import (
	"slices"

	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/spec"
)

// loadStateConfig loads the spec argument of queue or tasks, and returns where its crawl state is stored.
func loadStateConfig(arg string, params map[string]string) (*spec.Spider, *spec.StateConfig, error) {
	spider, err := loadSpider(arg)
	if err != nil {
		return nil, nil, err
	}
	for name := range params {
		if !slices.ContainsFunc(spider.Params, func(p spec.Param) bool { return p.Name == name }) {
			return nil, nil, usage.Errorf("%s has no param %q", spider.Name, name)
		}
	}
	return spider, spider.ResolveStateConfig(params), nil
}

// setDefault sets an empty flagValue to the spec's value for key.
func setDefault(flagValue *string, read func(string) string, key string) {
	if *flagValue == "" {
		*flagValue = read(key)
	}
}
