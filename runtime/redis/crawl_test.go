package redis_test

import (
	"context"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/spidergen/spidergen/runtime/engine"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/outputtest"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/redis"
)

const (
	pageCount = 300
	itemsKey  = "s:items"
)

type serverStarter func(testing.TB, ...string) *servers.RedisServer

func runOnEachServer(t *testing.T, test func(*testing.T, serverStarter)) {
	t.Run("Redis", func(t *testing.T) { test(t, servers.StartRedis) })
	t.Run("Valkey", func(t *testing.T) { test(t, servers.StartValkey) })
}

func openClient(t *testing.T, server *servers.RedisServer) *goredis.Client {
	client := goredis.NewClient(&goredis.Options{Addr: server.Addr})
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// runWorkers crawls on two workers. When the site serves its middle page, it calls disrupt. Once a worker has logged
// a warning about that, it calls restore.
func runWorkers(t *testing.T, url string, disrupt, restore func()) {
	definition := outputtest.StartSite(t, pageCount, func(page int) {
		if page == pageCount/2 {
			disrupt()
		}
	})
	hasWarning, isDone := make(chan struct{}), make(chan struct{})
	options := engine.Options{
		Backends: []output.Backend{redis.Backend}, Outputs: []output.Spec{{To: "redis:"}}, Crawl: "one",
		Settings: map[string]string{"redis_url": url}, Log: outputtest.NewCallbackLogger(func() { close(hasWarning) }),
	}
	ctx, cancel := context.WithCancel(t.Context())
	var workers sync.WaitGroup
	for range 2 {
		workers.Go(func() {
			if summary, err := engine.Run(ctx, definition, options); summary.Exit != 0 || summary.Items != pageCount {
				t.Errorf("expected exit status 0 and %d items, got %v\n%s", pageCount, err, summary)
			}
		})
	}
	go func() {
		workers.Wait()
		close(isDone)
	}()
	defer func() { <-isDone }()
	defer cancel()
	select {
	case <-hasWarning:
		restore()
		<-isDone
	case <-isDone:
		t.Fatal("the crawl ended without waiting for Redis")
	}
}

func assertEachItemOnce(t *testing.T, client *goredis.Client) {
	t.Helper()
	items := client.LRange(t.Context(), itemsKey, 0, -1).Val()
	slices.Sort(items)
	assert.Equal(t, []int{len(items), len(slices.Compact(items))}, []int{pageCount, pageCount}, "items, distinct items")
}

func TestFullRedisPausesTheCrawl(t *testing.T) {
	runOnEachServer(t, func(t *testing.T, startServer serverStarter) {
		server := startServer(t)
		client := openClient(t, server)
		limitMemory := func(size string) func() {
			return func() { assert.RequireValue(client.ConfigSet(t.Context(), "maxmemory", size).Result()) }
		}
		runWorkers(t, server.URL, limitMemory("1"), limitMemory("0"))
		assertEachItemOnce(t, client)
	})
}

// The slot migrates as with redis-cli --cluster reshard. The crawl's hash is either the first key to move, which
// sends the workers to the target node, or the last.
func TestSlotMigratesDuringACrawl(t *testing.T) {
	runOnEachServer(t, func(t *testing.T, startServer serverStarter) {
		ctx := t.Context()
		nodes := servers.StartCluster(t, startServer, 16383)
		source, target := openClient(t, nodes[0]), openClient(t, nodes[1])
		slot := int(source.ClusterKeySlot(ctx, itemsKey).Val())
		for _, movesHashFirst := range []bool{true, false} {
			setSlot := func(client *goredis.Client, state string, node *goredis.Client) {
				nodeID := node.ClusterMyID(ctx).Val()
				assert.RequireValue(client.Do(ctx, "cluster", "setslot", slot, state, nodeID).Result())
			}
			host, port, _ := net.SplitHostPort(target.Options().Addr)
			moveKeys := func(isSelected func(key string) bool) {
				for _, key := range source.ClusterGetKeysInSlot(ctx, slot, 100_000).Val() {
					if isSelected(key) {
						assert.RequireValue(source.Migrate(ctx, host, port, key, 0, time.Minute).Result())
					}
				}
			}
			startMigration := func() {
				setSlot(target, "importing", source)
				setSlot(source, "migrating", target)
				moveKeys(func(key string) bool { return strings.HasSuffix(key, ":crawl:one") == movesHashFirst })
			}
			finishMigration := func() {
				moveKeys(func(string) bool { return true })
				setSlot(target, "node", target)
				setSlot(source, "node", target)
			}
			runWorkers(t, "redis+cluster://"+nodes[0].Addr, startMigration, finishMigration)
			assertEachItemOnce(t, target)
			assert.NoError(t, target.FlushAll(ctx).Err())
			source, target = target, source
		}
	})
}
