package redis

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/spidergen/spidergen/runtime/internal/redisurl"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/tool/usage"
)

// list is an [output.List].
type list struct {
	client goredis.UniversalClient
	key    string

	expectedLength       int64 // if no consumer has removed an item
	initialEvictionCount int64
}

func openList(ctx context.Context, url, key string) (output.List, error) {
	client, err := redisurl.Open(url)
	if err != nil {
		return nil, usage.Wrap(err)
	}
	// LLEN checks the connection, and fails if key has another type.
	length, err := client.LLen(ctx, key).Result()
	if err != nil {
		_ = client.Close()
		return nil, fmt.Errorf("list %s: %w", key, err)
	}
	l := &list{client: client, key: key, expectedLength: length}
	l.initialEvictionCount = l.countEvictions(ctx)
	return l, nil
}

func (l *list) Append(ctx context.Context, values [][]byte) error {
	args := make([]any, len(values))
	for i, value := range values {
		args[i] = value
	}
	err := l.client.RPush(ctx, l.key, args...).Err()
	if err == nil {
		l.expectedLength += int64(len(values))
	} else if redisurl.IsTransient(err) {
		return output.TransientError{Err: err}
	}
	return err
}

// countEvictions returns how many keys the list's server has evicted, or 0 if its policy spares the list or an ACL
// forbids INFO.
func (l *list) countEvictions(ctx context.Context) int64 {
	var node goredis.Cmdable = l.client
	if cluster, ok := l.client.(*goredis.ClusterClient); ok {
		if master, err := cluster.MasterForKey(ctx, l.key); err == nil {
			node = master
		}
	}
	info := node.InfoMap(ctx)
	if !strings.HasPrefix(info.Item("Memory", "maxmemory_policy"), "allkeys") {
		return 0
	}
	count, _ := strconv.ParseInt(info.Item("Stats", "evicted_keys"), 10, 64)
	return count
}

// Close returns an error if Redis may have evicted the list.
func (l *list) Close() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	if l.countEvictions(ctx) > l.initialEvictionCount {
		if length := l.client.LLen(ctx, l.key).Val(); length < l.expectedLength {
			err = fmt.Errorf("list %s has %d of %d items, and Redis evicted keys during the crawl: "+
				"set its maxmemory-policy to noeviction, and crawl again", l.key, length, l.expectedLength)
		}
	}
	return errors.Join(err, l.client.Close())
}
