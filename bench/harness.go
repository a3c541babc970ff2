package main

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

const serverStartTimeout = 10 * time.Second

// harness owns the binaries, servers and temporary files of one benchmark run. At the first error it
// cleans them up and exits.
type harness struct {
	options
	ctx      context.Context
	benchDir string
	tempRoot string // removed by close
	toolDir  string // the binaries of measure and of the peers
	current  *build
	baseline *build // nil without -baseline

	cleanups []func()
}

// A build is one spidergen binary, with the crawlers that it generates from specs/.
type build struct {
	// binDir holds spidergen, library, extract, and a crawler for each spec. Its subdirectory redis holds the
	// crawlers that link the Redis backend.
	binDir string
}

func (b *build) getPath(program string) string { return filepath.Join(b.binDir, program) }

func newHarness(ctx context.Context, o options) *harness {
	h := &harness{ctx: ctx, options: o}
	if _, err := exec.LookPath("scrapy"); err != nil {
		h.useScrapy = false
	}
	var err error
	h.benchDir, err = os.Getwd()
	h.exitOnError(err)
	h.tempRoot, err = os.MkdirTemp("", "spidergen-bench")
	h.exitOnError(err)
	h.addCleanup(func() { _ = os.RemoveAll(h.tempRoot) })

	h.toolDir = h.createTempDir()
	h.runCommand(".", "go", "build", "-trimpath", "-o", h.toolDir+"/", "./measure", "./peers/...")
	h.runCommand("..", "go", "build", "-trimpath", "-o", h.toolDir+"/", "./cmd/spidergen")
	h.current = h.buildCrawlers(h.getToolPath("spidergen"))
	if h.baselinePath != "" {
		h.baseline = h.buildCrawlers(h.baselinePath)
	}
	return h
}

// buildCrawlers builds the crawlers as a user does, in a project of their own.
func (h *harness) buildCrawlers(spidergenPath string) *build {
	b := &build{binDir: h.createTempDir()}
	h.exitOnError(os.Symlink(spidergenPath, b.getPath("spidergen")))
	projectDir := h.createTempDir()
	h.exitOnError(os.CopyFS(filepath.Join(projectDir, "specs"), os.DirFS("specs")))
	h.exitOnError(os.CopyFS(projectDir, os.DirFS("testdata")))
	h.runCommand(projectDir, spidergenPath, "build", "specs/")
	h.runCommand(projectDir, "go", "build", "-trimpath", "-o", b.binDir+"/", "./generated/cmd/...", "./library",
		"./extract")

	// A baseline that links Redis into every crawler rejects --with redis, and leaves the project unchanged.
	output, err := h.newCommand(projectDir, spidergenPath, "build", "--with", "redis", "specs/").CombinedOutput()
	if err != nil && spidergenPath != h.baselinePath {
		h.exitOnError(fmt.Errorf("spidergen build --with redis: %w\n%s", err, output))
	}
	h.runCommand(projectDir, "go", "build", "-trimpath", "-o", b.getPath("redis")+"/",
		"./generated/cmd/docs", "./generated/cmd/tiny")
	return b
}

// getBuilds returns the current build, and the baseline if there is one.
func (h *harness) getBuilds() []*build {
	if h.baseline == nil {
		return []*build{h.current}
	}
	return []*build{h.current, h.baseline}
}

func (h *harness) addCleanup(cleanup func()) { h.cleanups = append(h.cleanups, cleanup) }

func (h *harness) close() {
	for _, cleanup := range slices.Backward(h.cleanups) {
		cleanup()
	}
}

func (h *harness) exitOnError(err error) {
	if err != nil {
		h.close()
		log.Fatal(err)
	}
}

func (h *harness) getToolPath(name string) string { return filepath.Join(h.toolDir, name) }

func (h *harness) createTempDir() string {
	dir, err := os.MkdirTemp(h.tempRoot, "")
	h.exitOnError(err)
	return dir
}

// scaleCount multiplies fullCount by -scale. The result is at least 10.
func (h *harness) scaleCount(fullCount int) int { return max(10, int(float64(fullCount)*h.scale)) }

// newCommand prepares a process that an interrupt terminates, together with its children.
func (h *harness) newCommand(dir string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(h.ctx, args[0], args[1:]...)
	cmd.Dir = dir
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	return cmd
}

// runCommand returns the combined stdout and stderr of the command.
func (h *harness) runCommand(dir string, args ...string) string {
	output, err := h.newCommand(dir, args...).CombinedOutput()
	if err != nil {
		h.exitOnError(fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, output))
	}
	return string(output)
}

func (h *harness) findFreePort() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	h.exitOnError(err)
	h.exitOnError(listener.Close())
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// startServer starts a server program, and waits until it listens on port.
func (h *harness) startServer(port string, args ...string) {
	cmd := h.newCommand(h.createTempDir(), args...)
	cmd.Stderr = os.Stderr
	h.exitOnError(cmd.Start())
	h.addCleanup(func() {
		_ = cmd.Cancel()
		_ = cmd.Wait()
	})
	deadline := time.Now().Add(serverStartTimeout)
	for {
		conn, err := net.Dial("tcp", "127.0.0.1:"+port)
		if err == nil {
			h.exitOnError(conn.Close())
			return
		}
		if time.Now().After(deadline) {
			h.exitOnError(fmt.Errorf("%s is not listening after %v: %w", args[0], serverStartTimeout, err))
		}
		time.Sleep(10 * time.Millisecond)
	}
}
