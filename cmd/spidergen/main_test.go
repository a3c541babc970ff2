package main

import (
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/demosite"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"spidergen": main}) }

// TestScripts runs each file in testdata/ in an empty directory, with the demo
// site at $SHOP and this checkout at $CHECKOUT.
func TestScripts(t *testing.T) {
	site := httptest.NewServer(demosite.New())
	t.Cleanup(site.Close)
	checkout, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	caches, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	buildCache, moduleCache, _ := strings.Cut(strings.TrimSpace(string(caches)), "\n")

	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, "SHOP="+site.URL, "CHECKOUT="+checkout,
				"SPIDERGEN_CACHE="+filepath.Join(env.WorkDir, ".cache"),
				"TMPDIR="+os.TempDir(), // the default is too long a path for Chromium's socket
				// With -trimpath, all script directories share compiled packages.
				"GOCACHE="+buildCache, "GOMODCACHE="+moduleCache, "GOFLAGS=-trimpath -buildvcs=false", "GOPROXY=off")
			return nil
		},
		Condition: func(name string) (bool, error) {
			if name != "checkout" {
				return false, fmt.Errorf("unknown condition %q", name)
			}
			return exists(filepath.Join(checkout, ".git")), nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"assert_exit_status": assertExitStatus, "wait_for_line": waitForLine,
		},
	})
}

// assertExitStatus implements assert_exit_status N COMMAND...: it runs COMMAND, which must exit with N.
func assertExitStatus(ts *testscript.TestScript, _ bool, args []string) {
	exitCode := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		exitCode, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if fmt.Sprint(exitCode) != args[0] {
		ts.Fatalf("exit status %d, expected %s", exitCode, args[0])
	}
}

// waitForLine implements wait_for_line FILE: it polls until a background
// process has written a line to FILE, and stores that line in $LINE.
func waitForLine(ts *testscript.TestScript, _ bool, args []string) {
	for deadline := time.Now().Add(5 * time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		text, _ := os.ReadFile(ts.MkAbs(args[0]))
		if line, _, isComplete := strings.Cut(string(text), "\n"); isComplete {
			ts.Setenv("LINE", line)
			return
		}
	}
	ts.Fatalf("nothing was written to %s", args[0])
}

func TestEveryCommandHasAnExampleAndIsDocumented(t *testing.T) {
	reference, err := os.ReadFile("../../docs/reference/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	var checkDocumented func(cmd *cobra.Command)
	checkDocumented = func(cmd *cobra.Command) {
		if !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		if !strings.Contains(string(reference), strings.TrimPrefix(cmd.CommandPath(), "spidergen ")) {
			t.Errorf("docs/reference/commands.md does not mention %s", cmd.CommandPath())
		}
		if cmd.Name() != "completion" {
			for _, child := range cmd.Commands() {
				checkDocumented(child)
			}
		}
	}
	checkDocumented(newRootCommand())
}
