// Package memory is the frontier of a crawl whose state is not persisted.
package memory

import (
	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
)

// New returns an empty frontier. It uses only options.LIFO.
func New(options frontier.Options) frontier.Frontier {
	return NewStore(NewTables(), options.LIFO, nil)
}
