package engine

import (
	"context"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"time"

	"github.com/spidergen/spidergen/runtime/crawl"
	"github.com/spidergen/spidergen/runtime/internal/downloader/httpclient"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
)

// Options configure a run. The zero value runs the spider as its spec says, and logs nothing.
type Options struct {
	Params   map[string]string // as -a
	Settings map[string]string // as -s; jobdir, redis_url and state_url are --job, --redis and --state
	Outputs  []output.Spec     // as -o and -O
	// Stdout, if set, gets the items as JSON Lines when there is no output.
	Stdout io.Writer
	Log    *slog.Logger

	// Backends and Browser add to those that the spec names, such as sqlite.Backend, redis.Backend and
	// browser.Backend.
	Backends []output.Backend
	Browser  httpclient.Browser

	Crawl       string // as --crawl
	RetryFailed bool   // as --retry-failed
	Limit       int64  // as --limit: stop after this many items
	AcceptDrop  bool   // as --accept-drop
	NewState    bool   // as --new-state

	// NewCycle makes a new crawl set its done and failed tasks back to waiting, as --every does.
	NewCycle bool
	// Since, if set, decides whether a finished crawl on Redis is joined. One that started at or after
	// Since is joined, and an older one is replaced by a new crawl.
	Since time.Time

	// Fetch, if set, is the last middleware, after the spec's own. It may answer without calling next.
	Fetch crawl.Middleware
	// Resolve and Dial replace the system's resolver and dialer.
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	// Started, if set, is the value of now() in params and start requests.
	Started time.Time

	deliverItem func(context.Context, item.Item) error
}
