// Package redisstate is the state store on Redis. Each bucket is a hash.
package redisstate

import (
	"context"
	"crypto/rand"
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/spidergen/spidergen/runtime/internal/redisurl"
	"github.com/spidergen/spidergen/runtime/internal/state"
	"github.com/spidergen/spidergen/runtime/output"
)

// LockTTL is how long a lock outlasts a killed process.
const LockTTL = 15 * time.Second

const (
	// A commit is uploaded to a hash in parts of partSize bytes, which one script then applies.
	partSize  = 1 << 20
	uploadTTL = time.Hour
	// commitTimeout replaces the client's read timeout for that script, which may apply millions of writes.
	commitTimeout = 5 * time.Minute
)

var (
	//go:embed state.lua
	scriptSource string
	getScript    = sync.OnceValue(func() *redis.Script { return redis.NewScript(scriptSource) })
)

type store struct {
	client redis.UniversalClient
	prefix string
	id     string // of this handle

	lockName, owner string // lockName is empty without a lock
	stopRenewal     context.CancelFunc
	renewal         sync.WaitGroup
}

// FormatPrefix returns the start of the keys of a spider's state. Its hash tag is that of the spider's other keys.
func FormatPrefix(spider string) string { return "spidergen:{" + spider + ":items}:state:" }

// Open implements [state.Opener].
func Open(_ context.Context, url, spider string) (state.Store, error) {
	client, err := redisurl.Open(url)
	if err != nil {
		return nil, err
	}
	return &store{client: client, prefix: FormatPrefix(spider), id: rand.Text()}, nil
}

// runScript runs an operation of state.lua, which returns false if another owner has the lock.
func (s *store) runScript(ctx context.Context, client redis.Scripter, operation string, args ...any) (bool, error) {
	args = append([]any{operation, s.id, s.lockName, s.owner}, args...)
	// Neither key exists, so Cluster refuses the script while the slot migrates and its other keys may be elsewhere.
	isOwner, err := getScript().Run(ctx, client, []string{s.prefix, s.prefix + "absent"}, args...).Bool()
	return isOwner, markTransient(err)
}

func markTransient(err error) error {
	if err != nil && redisurl.IsTransient(err) {
		return output.TransientError{Err: err}
	}
	return err
}

func (s *store) Lock(ctx context.Context, name, owner string) error {
	s.lockName, s.owner = "lock:"+name, owner
	isOwner, err := s.runScript(ctx, s.client, "lock", LockTTL.Milliseconds())
	if err == nil && !isOwner {
		err = state.ErrLocked
	}
	if err != nil {
		s.lockName = ""
		return err
	}
	ctx, s.stopRenewal = context.WithCancel(context.WithoutCancel(ctx))
	s.renewal.Go(func() { s.renewLock(ctx) })
	return nil
}

func (s *store) renewLock(ctx context.Context) {
	ticks := time.Tick(LockTTL / 5)
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
			_, _ = s.runScript(ctx, s.client, "renew", LockTTL.Milliseconds()) // Commit detects a lost lock
		}
	}
}

func (s *store) Get(ctx context.Context, bucket string, keys []state.Key) ([][]byte, error) {
	if len(keys) == 0 {
		return nil, nil
	}
	fields := make([]string, len(keys))
	for i, key := range keys {
		fields[i] = string(key[:])
	}
	replies, err := s.client.HMGet(ctx, s.prefix+bucket, fields...).Result()
	if err != nil {
		return nil, markTransient(err)
	}
	values := make([][]byte, len(keys))
	for i, reply := range replies {
		if text, exists := reply.(string); exists {
			values[i] = []byte(text)
		}
	}
	return values, nil
}

func (s *store) Scan(ctx context.Context, bucket string, visit func(state.Key, []byte) error) error {
	isVisited := map[string]bool{} // HSCAN may return a field twice
	for cursor := uint64(0); ; {
		pairs, next, err := s.client.HScan(ctx, s.prefix+bucket, cursor, "", 32).Result()
		if err != nil {
			return markTransient(err)
		}
		for ; len(pairs) > 0; pairs = pairs[2:] {
			field := pairs[0]
			if len(field) != len(state.Key{}) {
				return fmt.Errorf("the hash %s has the invalid field %q", s.prefix+bucket, field)
			}
			if !isVisited[field] {
				isVisited[field] = true
				if err := visit(state.Key([]byte(field)), []byte(pairs[1])); err != nil {
					return err
				}
			}
		}
		if next == 0 {
			return nil
		}
		cursor = next
	}
}

func (s *store) Commit(ctx context.Context, batch state.Batch) error {
	uploadKey := s.prefix + "upload:" + rand.Text()
	var part []byte
	partCount := 0
	for write, err := range batch {
		if err != nil {
			return err
		}
		for _, text := range [...][]byte{[]byte(write.Bucket), write.Key[:], write.Value} {
			part = append(binary.BigEndian.AppendUint32(part, uint32(len(text))), text...)
		}
		if len(part) >= partSize {
			if err := s.uploadPart(ctx, uploadKey, partCount, part); err != nil {
				return err
			}
			part, partCount = part[:0], partCount+1
		}
	}
	var client redis.Scripter = s.client
	if single, ok := client.(*redis.Client); ok {
		client = single.WithTimeout(commitTimeout)
	}
	isOwner, err := s.runScript(ctx, client, "commit", uploadKey, partCount, part)
	if err == nil && !isOwner {
		return state.ErrLockLost
	}
	return err
}

func (s *store) uploadPart(ctx context.Context, key string, index int, part []byte) error {
	_, err := s.client.TxPipelined(ctx, func(pipeline redis.Pipeliner) error {
		pipeline.HSet(ctx, key, index, part)
		pipeline.Expire(ctx, key, uploadTTL)
		return nil
	})
	return markTransient(err)
}

func (s *store) Close() error {
	var err error
	if s.lockName != "" {
		s.stopRenewal()
		s.renewal.Wait()
		ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
		defer cancel()
		_, err = s.runScript(ctx, s.client, "unlock")
	}
	return errors.Join(err, s.client.Close())
}
