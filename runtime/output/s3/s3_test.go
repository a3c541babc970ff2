package s3

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/outputtest"
	"github.com/spidergen/spidergen/runtime/internal/testutil/servers"
	"github.com/spidergen/spidergen/runtime/output"
	"github.com/spidergen/spidergen/runtime/output/parquet"
)

var backends = []output.Backend{Backend, parquet.Backend}

func TestMain(m *testing.M) {
	// No test may use the developer's AWS configuration, or reach a metadata service or STS.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			_ = os.Unsetenv(name)
		}
	}
	for name, value := range map[string]string{
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		if err := os.Setenv(name, value); err != nil {
			panic(err)
		}
	}
	outputtest.Main(m, backends...)
}

func buildAddress(server *servers.Store, path string) string {
	return "s3://crawler:" + servers.Password + "@" + path + "?region=us-east-1&endpoint=" + server.URL
}

func TestBucket(t *testing.T) {
	server := servers.StartS3(t)
	t.Chdir(t.TempDir())
	bucket, err := openBucket(t.Context(), buildAddress(server, "items"))
	assert.NoError(t, err)
	readContent := func(key string) string {
		var text strings.Builder
		assert.NoError(t, bucket.Download(t.Context(), key, &text))
		return text.String()
	}
	readIDs := func(accessKeys ...string) (readIDs []string) {
		for _, key := range accessKeys {
			for _, row := range outputtest.ParseRows(t, outputtest.Note, readContent(key)) {
				readIDs = append(readIDs, row.Values[0].Text())
			}
		}
		return readIDs
	}
	newOptions := func(path, mode string, batch int64) sink.Options {
		return outputtest.NewOptions(output.Spec{To: buildAddress(server, path), Mode: mode, BatchItems: batch},
			backends, outputtest.Note)
	}

	outputtest.RunCrawl(t, newOptions("items/%(name)s/a.jsonl", "", 0), outputtest.NewNotes(0, 2))
	outputtest.RunCrawl(t, newOptions("items/shop/a.jsonl", "append", 0), outputtest.NewNotes(2, 3))
	outputtest.RunCrawl(t, newOptions("items/%(batch_id)d.jsonl", "", 2), outputtest.NewNotes(3, 6))
	assert.Equal(t, fmt.Sprint(readIDs("shop/a.jsonl"), readIDs("1.jsonl"), readIDs("2.jsonl")), "[0 1 2] [3 4] [5]")
	outputtest.RunCrawl(t, newOptions("items/a.parquet", "", 0), outputtest.NewNotes(0, 2))
	assert.Equal(t, readContent("a.parquet")[:4], "PAR1")
	remainingFiles, _ := os.ReadDir(".")
	assert.Equal(t, fmt.Sprint(remainingFiles), "[]")

	set := outputtest.OpenSet(t, newOptions("items/shop/a.jsonl", "", 0))
	outputtest.WriteRows(t, set, outputtest.NewNotes(7, 8))
	assert.NoError(t, set.Close(t.Context(), sink.Failed))
	assert.Equal(t, fmt.Sprint(readIDs("shop/a.jsonl")), "[0 1 2]")

	worker := newOptions("items/worker.jsonl", "", 0)
	worker.StartTime, worker.Joinable, worker.Joined = time.Now(), true, true
	outputtest.RunCrawl(t, worker, outputtest.NewNotes(0, 1))
	outputtest.RunCrawl(t, worker, outputtest.NewNotes(1, 2))
	assert.Equal(t, fmt.Sprint(readIDs("worker.jsonl")), "[0 1]")

	_, err = sink.Open(t.Context(), newOptions("nowhere/a.jsonl", "", 0))
	assert.ErrorContains(t, err, "bucket nowhere does not exist")

	assert.NoError(t, bucket.CheckWritable(t.Context(), "1.jsonl"))
	assert.NoError(t, bucket.Copy(t.Context(), "1.jsonl", "1.jsonl.bak"))
	assert.NoError(t, bucket.Remove(t.Context(), "1.jsonl"))
	assert.Equal(t, fmt.Sprint(readIDs("1.jsonl.bak")), "[3 4]")
	assert.Equal(t, assert.RequireValue(bucket.ModTime(t.Context(), "1.jsonl")).IsZero(), true, "is removed")

	wrongSecret := newOptions("items/a.jsonl", "", 0)
	wrongSecret.Specs[0].To = strings.Replace(wrongSecret.Specs[0].To, servers.Password, "pear-tree-4", 1)
	_, err = sink.Open(t.Context(), wrongSecret)
	assert.ErrorContains(t, err, "SignatureDoesNotMatch")

	for _, mode := range []string{"overwrite", "append"} {
		outputtest.RunKillTest(t, newOptions("items/"+mode+".jsonl", mode, 0).Specs[0], backends,
			func() []string { return readIDs(mode + ".jsonl") })
	}

	options := newOptions("items/late.jsonl", "", 0)
	options.RetryTimeout = time.Millisecond
	set = outputtest.OpenSet(t, options)
	outputtest.WriteRows(t, set, outputtest.NewNotes(0, 1))
	server.Kill()
	err = set.Close(t.Context(), sink.Finished)
	assert.ErrorContains(t, err, "still unavailable")
	assert.ErrorContains(t, err, "the items are in")
	assert.Equal(t, strings.Contains(err.Error(), servers.Password), false)
}

func BenchmarkS3(b *testing.B) {
	server := servers.StartS3(b)
	b.Chdir(b.TempDir())
	spec := output.Spec{To: buildAddress(server, "items/products.jsonl")}
	for range 3 { // warm up: a new SeaweedFS delays one of its first uploads by several seconds
		outputtest.RunCrawl(b, outputtest.NewOptions(spec, backends, outputtest.Product), outputtest.NewProducts(1))
	}
	outputtest.RunBenchmark(b, spec, backends, nil)
}
