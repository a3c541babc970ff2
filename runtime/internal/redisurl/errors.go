package redisurl

import (
	"errors"
	"slices"
	"strings"

	"github.com/redis/go-redis/v9"
)

// transientReplies are the prefixes of the error replies that a retry may resolve.
var transientReplies = []string{
	"LOADING", "BUSY", "MISCONF", "max number of clients", // the server
	"READONLY", "MASTERDOWN", "NOREPLICAS", // a failover
	"CLUSTERDOWN", "TRYAGAIN", "ASK", "MOVED", // a slot migration
}

// IsTransient reports whether a retry may resolve the error of a command.
func IsTransient(err error) bool {
	if _, isReply := errors.AsType[redis.Error](err); !isReply {
		return !errors.Is(err, redis.ErrClosed)
	}
	return IsOutOfMemory(err) ||
		slices.ContainsFunc(transientReplies, func(prefix string) bool { return redis.HasErrorPrefix(err, prefix) })
}

// IsOutOfMemory reports whether Redis refused a write at its maxmemory. That ends when a consumer drains a list.
func IsOutOfMemory(err error) bool {
	return err != nil && strings.Contains(err.Error(), "OOM command not allowed")
}
