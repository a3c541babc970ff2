package frontier

import (
	"log/slog"
	"time"
)

// Options configure how a frontier is opened.
type Options struct {
	Schema      Schema
	LIFO        bool // lease the newest request first among equal priorities
	RetryFailed bool // continue the stored crawl, and requeue its failed requests

	CrawlID     string // Redis: a finished crawl with this ID is joined, not restarted
	PersistSeen bool   // Redis: requests seen in earlier crawls remain duplicates, except seeds
	// Redis: if set, a finished crawl is joined only if it started at or after this time, whatever CrawlID is.
	JoinSince time.Time

	Log *slog.Logger // nil to discard
}

// Logger returns Log, or a logger that discards everything.
func (o Options) Logger() *slog.Logger {
	if o.Log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return o.Log
}
