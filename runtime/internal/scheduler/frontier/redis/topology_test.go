package redis

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/scheduler/frontier"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/frontiertest"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
)

func writeTempFile(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	assert.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

// exerciseAllScripts runs every script on the server at url.
func exerciseAllScripts(t *testing.T, url string) frontiertest.Worker {
	w, client, ctx := newOpener(url).StartWorker(t, frontiertest.NewOptions()), openClient(t, url), t.Context()
	frontiertest.CrawlSyntheticSite(50, w)
	assertCrawledOnce(t, w, 50)
	assert.RequireValue(client.RPush(ctx, "shop:start_urls", "a/1", "{bad").Result())
	assert.Equal(t, assert.RequireValue(unwrapWorker(w).ConsumeSeeds(ctx, "shop:start_urls", "", parseSeed)), 2,
		"seeds")
	assert.RequireValue(unwrapWorker(w).AcquireHostSlot(ctx, "a", 1, 0))()
	w.CommitChanges(frontier.Change{
		Lease: w.LeaseRequests(1)[0].ID,
		Rows:  []frontier.Row{{Key: "shop:items", JSON: []byte("{}")}},
	})
	assert.Equal(t, client.LRange(ctx, "shop:items", 0, -1).Val(), []string{"{}"}, "items")
	assert.Equal(t, assert.RequireValue(w.Finish(ctx, 0)), 0, "exit")
	return w
}

func TestPasswordAndTLS(t *testing.T) {
	tlsServer := httptest.NewTLSServer(nil) // has a certificate for 127.0.0.1
	tlsServer.Close()
	cert := writeTempFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: tlsServer.Certificate().Raw}))
	key := writeTempFile(t, pem.EncodeToMemory(&pem.Block{
		Type:  "PRIVATE KEY",
		Bytes: assert.RequireValue(x509.MarshalPKCS8PrivateKey(tlsServer.TLS.Certificates[0].PrivateKey)),
	}))
	port := servers.FindFreePort(t)
	server := servers.StartRedis(t, "--requirepass", "plum/9", "--tls-port", port, "--tls-cert-file", cert,
		"--tls-key-file", key, "--tls-auth-clients", "no")
	tlsURL := "rediss://:plum%2F9@127.0.0.1:" + port
	exerciseAllScripts(t, tlsURL+"?ca_file="+cert)

	for url, message := range map[string]string{
		tlsURL:                         "certificate",
		"redis://:plum@" + server.Addr: "WRONGPASS",
	} {
		_, err := newOpener(url)(frontiertest.NewOptions())
		assert.ErrorContains(t, err, message)
		assert.Equal(t, strings.Contains(err.Error(), "plum"), false, "error contains the password")
	}
}

func TestSentinel(t *testing.T) {
	host, port, _ := net.SplitHostPort(servers.StartRedis(t).Addr)
	sentinel := servers.StartRedis(t, writeTempFile(t, fmt.Appendf(nil, "sentinel monitor main %s %s 1\n", host, port)),
		"--sentinel")
	exerciseAllScripts(t, "redis+sentinel://"+sentinel.Addr+"?master_name=main")
}

func TestCluster(t *testing.T) {
	ctx := t.Context()
	// Slot 8192 separates the seed queue from the crawl.
	node := servers.StartCluster(t, servers.StartRedis, 8192)[0]
	client := openClient(t, node.URL)
	assert.Equal(t, client.ClusterKeySlot(ctx, "shop:start_urls").Val() < 8192,
		client.ClusterKeySlot(ctx, "shop:items").Val() >= 8192, "the keys are on different nodes")

	w := exerciseAllScripts(t, "redis+cluster://"+node.Addr)
	_, err := w.Commit(ctx, []frontier.Change{{Rows: []frontier.Row{{Key: "elsewhere"}}}})
	assert.ErrorContains(t, err, "contain {shop:items}")
}
