package redis_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/redisurl"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/outputtest"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
	"github.com/spidergen/spidergen/runtime/item"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/redis"
)

func TestListOutput(t *testing.T) {
	server := servers.StartRedis(t, "--appendonly", "yes", "--appendfsync", "always", "--requirepass", servers.Password)
	url := "redis://:" + servers.Password + "@" + server.Addr + "?max_retries=-1"
	client, err := redisurl.Open(url)
	assert.NoError(t, err)
	defer func() { _ = client.Close() }()
	options := outputtest.NewOptions(output.Spec{To: url}, []output.Backend{redis.Backend}, outputtest.Note)
	options.Log = outputtest.NewCallbackLogger(server.Start)
	longTimeoutSet := outputtest.OpenSet(t, options)
	options.Log, options.RetryTimeout = nil, time.Millisecond
	shortTimeoutSet := outputtest.OpenSet(t, options)
	outputtest.WriteRows(t, longTimeoutSet, []item.Row{outputtest.NewNote("1", "a")})
	server.Kill()
	_, err = shortTimeoutSet.Write(t.Context(), outputtest.NewNotes(0, 1))
	assert.ErrorContains(t, err, "still unavailable")
	outputtest.WriteRows(t, longTimeoutSet, []item.Row{outputtest.NewNote("2", "b")})
	assert.NoError(t, errors.Join(shortTimeoutSet.Close(t.Context(), sink.Failed),
		longTimeoutSet.Close(t.Context(), sink.Finished)))

	// On the Redis that stores the crawl, the commit pushes the rows and Write does not.
	options.RedisURL = strings.Replace(url, "?max_retries=-1", "/0", 1)
	set := outputtest.OpenSet(t, options)
	rows := []item.Row{outputtest.NewNote("3", "c")}
	outputtest.WriteRows(t, set, rows)
	assert.Equal(t, fmt.Sprintf("%s", set.EncodeListPushes(rows)), `[{shop:items [{"id":"3","text":"c"}]}]`)
	assert.Equal(t, fmt.Sprint(client.LRange(t.Context(), "shop:items", 0, -1).Val()),
		`[{"id":"1","text":"a"} {"id":"2","text":"b"}]`)

	assert.NoError(t, client.Set(t.Context(), "taken", "x", 0).Err())
	_, err = sink.Open(t.Context(), outputtest.NewOptions(output.Spec{To: url, Table: "taken"}, options.Backends,
		outputtest.Note))
	assert.ErrorContains(t, err, "WRONGTYPE")
}

func TestEvictedListIsAnError(t *testing.T) {
	server := servers.StartRedis(t, "--maxmemory-policy", "allkeys-random")
	client, ctx := openClient(t, server), t.Context()
	options := outputtest.NewOptions(output.Spec{To: server.URL}, []output.Backend{redis.Backend}, outputtest.Note)
	set := outputtest.OpenSet(t, options)
	outputtest.WriteRows(t, set, outputtest.NewNotes(0, 3))
	assert.NoError(t, client.ConfigSet(ctx, "maxmemory", "1").Err())
	assert.NoError(t, client.ConfigSet(ctx, "maxmemory", "0").Err())
	outputtest.WriteRows(t, set, outputtest.NewNotes(3, 5))
	assert.ErrorContains(t, set.Close(ctx, sink.Finished), "has 2 of 5 items, and Redis evicted keys")

	set = outputtest.OpenSet(t, options)
	outputtest.WriteRows(t, set, outputtest.NewNotes(0, 3))
	assert.NoError(t, client.LPop(ctx, "shop:items").Err()) // a consumer
	assert.NoError(t, set.Close(ctx, sink.Finished))
}

func BenchmarkListOutput(b *testing.B) {
	outputtest.RunBenchmark(b, output.Spec{To: servers.StartRedis(b).URL}, []output.Backend{redis.Backend}, nil)
}
