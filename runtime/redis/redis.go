// Package redis is the backend for distributed crawls and for redis: outputs.
package redis

import (
	"context"

	"github.com/redis/go-redis/v9/logging"

	"github.com/spidergen/spidergen/runtime/internal/redisurl"
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	redisfrontier "github.com/spidergen/spidergen/runtime/internal/scheduler/frontier/redis"
	"github.com/spidergen/spidergen/runtime/internal/state/redisstate"
	"github.com/spidergen/spidergen/runtime/output"
)

// Backend links Redis into a crawler.
var Backend = output.Backend{Name: "redis", List: openList, Frontier: driver{}, State: redisstate.Open}

// go-redis has one logger for the process, and logs every failed dial. The crawl's own log reports an outage once.
func init() { logging.Disable() }

type driver struct{}

func (driver) CheckURL(url string) error { return redisurl.Check(url) }

func (driver) Open(ctx context.Context, url string, options frontier.Options) (frontier.Distributed, error) {
	return redisfrontier.Open(ctx, url, options)
}

func (driver) HasUnfinishedCrawl(ctx context.Context, url string, options frontier.Options) bool {
	return redisfrontier.HasUnfinishedCrawl(ctx, url, options)
}
