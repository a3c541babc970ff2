package memory

import (
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/testutil/frontiertest"
)

func TestConformance(t *testing.T) {
	frontiertest.RunSuite(t, func(*testing.T) frontiertest.Opener {
		return func(options frontier.Options) (frontier.Frontier, error) { return New(options), nil }
	})
}
