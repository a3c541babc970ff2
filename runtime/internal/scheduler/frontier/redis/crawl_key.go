package redis

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"

	"github.com/spidergen/spidergen/runtime/internal/request"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// selectCrawlKey sets c.crawlKey from the params that were passed. It first adds to schema.Params each default that
// was edited since earlier crawls, so that this crawl does not get their `only` keys.
func (c *connection) selectCrawlKey(ctx context.Context, schema *frontier.Schema, crawlID string) error {
	params, defaults := map[string]string{}, frontier.RedactParams(schema.Defaults)
	maps.Copy(params, schema.Params)
	schema.Params = params
	for {
		c.crawlKey = buildCrawlKey(*schema, crawlID)
		if len(defaults) == 0 {
			return nil
		}
		storedSchemas, err := c.callScript(ctx, "listEarlierSchemas").StringSlice()
		if err != nil {
			return err
		}
		paramCount := len(params)
		for _, data := range storedSchemas {
			var stored frontier.Schema
			if err := json.Unmarshal([]byte(data), &stored); err != nil {
				return fmt.Errorf("redis: %s: %w", c.crawlKey, err)
			}
			for name, storedText := range stored.Defaults {
				if text, exists := defaults[name]; exists && text != storedText {
					params[name] = schema.Defaults[name]
				}
			}
		}
		if len(params) == paramCount {
			return nil
		}
	}
}

func buildCrawlKey(schema frontier.Schema, id string) string {
	params := url.Values{}
	for name, value := range schema.Params {
		params.Set(name, value)
	}
	hash := request.Hash([]byte(params.Encode()))
	return fmt.Sprintf("%s:%x%s", buildSpiderPrefix(schema.Spider), hash[:8], buildCrawlSuffix(id))
}

func buildCrawlSuffix(id string) string { return ":crawl:" + url.QueryEscape(id) }
