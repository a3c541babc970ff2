package outputtest

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/spidergen/spidergen/runtime/internal/committer/sink"
	"github.com/spidergen/spidergen/runtime/internal/testutil/assert"
	"github.com/spidergen/spidergen/runtime/output"
)

const (
	jobVariable  = "OUTPUTTEST_JOB"
	jobNoteCount = 280
	jobBatchSize = 7
)

// jobState is the persistent state of a job. It replaces the frontier in these tests.
type jobState struct {
	Spec       output.Spec
	NextID     int
	Checkpoint []byte
}

func (j jobState) commit(dir string) error {
	text, err := json.Marshal(j)
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "state.new"), text, 0o666)
	}
	if err != nil {
		return err
	}
	return os.Rename(filepath.Join(dir, "state.new"), filepath.Join(dir, "state"))
}

// Main is the TestMain of a package that calls [RunKillTest].
func Main(m *testing.M, backends ...output.Backend) {
	dir := os.Getenv(jobVariable)
	if dir == "" {
		m.Run()
	} else if err := runJob(context.Background(), dir, backends); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runJob uses a set as the engine does, and prints a line before each step.
func runJob(ctx context.Context, dir string, backends []output.Backend) error {
	var job jobState
	text, err := os.ReadFile(filepath.Join(dir, "state"))
	if err == nil {
		err = json.Unmarshal(text, &job)
	}
	if err != nil {
		return err
	}
	options := NewOptions(job.Spec, backends, Note)
	options.JobDirectory, options.Checkpoint = dir, job.Checkpoint
	fmt.Println("open")
	set, err := sink.Open(ctx, options)
	for err == nil {
		job.Checkpoint, err = set.Sync()
		if err == nil {
			err = job.commit(dir)
		}
		fmt.Println("committed")
		if err == nil && job.NextID == jobNoteCount {
			return set.Close(ctx, sink.Finished)
		}
		if err == nil {
			_, err = set.Write(ctx, NewNotes(job.NextID, job.NextID+jobBatchSize))
			job.NextID += jobBatchSize
		}
	}
	return err
}

// RunKillTest runs a job that writes notes, kills it at 20 pseudorandom times, and then runs it to completion
// twice. readIDs must then return each id exactly once, including, in append mode, those of an earlier crawl.
func RunKillTest(t *testing.T, spec output.Spec, backends []output.Backend, readIDs func() []string) {
	t.Helper()
	dir, total := t.TempDir(), jobNoteCount
	if spec.Mode == "append" {
		total += 3
	}
	RunCrawl(t, NewOptions(spec, backends, Note), NewNotes(jobNoteCount, jobNoteCount+3))
	assert.NoError(t, jobState{Spec: spec}.commit(dir))
	random := rand.New(rand.NewPCG(1, 2))
	for run := range 22 {
		program, err := os.Executable()
		assert.NoError(t, err)
		child := exec.Command(program)
		var stderr strings.Builder
		child.Env, child.Stderr = append(os.Environ(), jobVariable+"="+dir), &stderr
		stdout, err := child.StdoutPipe()
		assert.NoError(t, err)
		assert.NoError(t, child.Start())
		lines := bufio.NewScanner(stdout)
		for remainingSteps := 1 + random.IntN(4); lines.Scan(); {
			remainingSteps--
			if remainingSteps == 0 && run < 20 {
				time.Sleep(time.Duration(random.IntN(1500)) * time.Microsecond)
				_ = child.Process.Kill()
			}
		}
		if err := child.Wait(); stderr.Len() > 0 || err != nil && run >= 20 {
			t.Fatalf("run %d: %v: %s", run, err, &stderr)
		}
	}
	actual, expected := readIDs(), make([]string, total)
	for i := range expected {
		expected[i] = strconv.Itoa(i)
	}
	slices.Sort(actual)
	slices.Sort(expected)
	assert.Equal(t, actual, expected)
}
