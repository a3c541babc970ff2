package servers

import (
	"errors"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/wait"
)

// RedisServer is a running Redis or Valkey server.
type RedisServer struct {
	Addr string
	URL  string
	// Kill terminates the server immediately, to simulate a crash.
	Kill func()

	t       testing.TB
	program string
	args    []string
}

// StartRedis starts a server without persistence, unless args enable it.
func StartRedis(t testing.TB, args ...string) *RedisServer {
	t.Helper()
	return startRedisProgram(t, "redis-server", args)
}

// StartValkey is like StartRedis, for Valkey.
func StartValkey(t testing.TB, args ...string) *RedisServer {
	t.Helper()
	return startRedisProgram(t, "valkey-server", args)
}

func startRedisProgram(t testing.TB, program string, args []string) *RedisServer {
	t.Helper()
	port := FindFreePort(t)
	s := &RedisServer{Addr: "127.0.0.1:" + port, URL: "redis://127.0.0.1:" + port, t: t, program: program}
	s.args = append(args[:len(args):len(args)], "--bind", "127.0.0.1", "--port", port, "--dir", t.TempDir(), "--save",
		"")
	s.Start()
	return s
}

// Start restarts a killed server, on the same port and with the same files.
func (s *RedisServer) Start() {
	s.t.Helper()
	s.Kill = startProcess(s.t, exec.Command(FindProgram(s.t, s.program), s.args...), newDialCheck(s.Addr))
}

// StartCluster starts a cluster of two nodes with startNode. The first node has the slots below splitSlot.
func StartCluster(t testing.TB, startNode func(testing.TB, ...string) *RedisServer, splitSlot int) [2]*RedisServer {
	t.Helper()
	var nodes [2]*RedisServer
	var clients [2]*redis.Client
	var busPort string
	for i, slots := range [2][2]int{{0, splitSlot - 1}, {splitSlot, 16383}} {
		busPort = FindFreePort(t)
		nodes[i] = startNode(t, "--cluster-enabled", "yes", "--cluster-port", busPort,
			"--cluster-allow-replica-migration", "no")
		client := redis.NewClient(&redis.Options{Addr: nodes[i].Addr})
		defer func() { _ = client.Close() }()
		assert.NoError(t, client.ClusterAddSlotsRange(t.Context(), slots[0], slots[1]).Err())
		assert.NoError(t, client.Do(t.Context(), "cluster", "set-config-epoch", i+1).Err())
		clients[i] = client
	}
	host, port, _ := net.SplitHostPort(nodes[1].Addr)
	assert.NoError(t, clients[0].Do(t.Context(), "cluster", "meet", host, port, busPort).Err())
	// Redis has no notification for this.
	retrier := wait.Retrier{Timeout: time.Minute, IsTransient: func(error) bool { return true }}
	for _, client := range clients {
		assert.NoError(t, retrier.Do(t.Context(), func() error {
			if info := client.ClusterInfo(t.Context()).Val(); !strings.Contains(info, "cluster_state:ok") {
				return errors.New("the cluster did not form: " + info)
			}
			return nil
		}))
	}
	return nodes
}
