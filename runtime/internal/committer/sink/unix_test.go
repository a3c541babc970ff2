//go:build unix

package sink_test

import (
	"bytes"
	"crypto/rand"
	"os"
	"os/exec"
	"syscall"
	"testing"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/internal/testutil/outputtest"
	"github.com/spidergen/spidergen/runtime/item"
)

// A file size limit causes a partial write, as a full disk does. The limit applies to the whole process, including
// the test runner's log, so the test runs in a child process.
func TestFullDisk(t *testing.T) {
	const childVariable = "SINK_TEST_FULL_DISK"
	if os.Getenv(childVariable) == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestFullDisk$", "-test.v")
		child.Env = append(os.Environ(), childVariable+"=1")
		log, err := child.CombinedOutput()
		if err != nil || !bytes.Contains(log, []byte("--- PASS: TestFullDisk")) {
			t.Fatalf("child process: %v\n%s", err, log)
		}
		return
	}
	forEachFormat(t, func(t *testing.T, path string) {
		options := newNoteOptions(path, "")
		options.JobDirectory = "job"
		runJobStep(t, &options, outputtest.NewNotes(0, 2), sink.Interrupted)
		var rows []item.Row
		for range 20_000 {
			rows = append(rows, outputtest.NewNote("x", rand.Text()))
		}
		set := outputtest.OpenSet(t, options)
		var before syscall.Rlimit
		assert.NoError(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
		assert.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 200_000, Max: before.Max}))
		_, err := set.Write(t.Context(), rows)
		assert.NoError(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before))
		assert.ErrorContains(t, err, "file too large")
		_, err = set.Sync()
		assert.ErrorContains(t, err, "file too large")
		assert.NoError(t, set.Close(t.Context(), sink.Finished))
		assertIDs(t, path+".part", "0", "1")
		runJobStep(t, &options, outputtest.NewNotes(2, 3), sink.Finished)
		assertIDs(t, path, "0", "1", "2")
	})
}

func TestSymlinksPipesAndPermissionsArePreserved(t *testing.T) {
	t.Chdir(t.TempDir())
	assert.NoError(t, os.WriteFile("real.csv", nil, 0o600))
	assert.NoError(t, os.Symlink("real.csv", "link.csv"))
	outputtest.RunCrawl(t, newNoteOptions("link.csv", ""), outputtest.NewNotes(0, 1))
	assertIDs(t, "real.csv", "0")
	info, _ := os.Stat("real.csv")
	assert.Equal(t, info.Mode().Perm(), 0o600)

	assert.NoError(t, syscall.Mkfifo("pipe.csv", 0o600))
	pipeContent := make(chan []byte)
	go func() {
		text, _ := os.ReadFile("pipe.csv")
		pipeContent <- text
	}()
	outputtest.RunCrawl(t, newNoteOptions("pipe.csv", ""), []item.Row{outputtest.NewNote("1", "a")})
	assert.Equal(t, string(<-pipeContent), "id,text\n1,a\n")
}
