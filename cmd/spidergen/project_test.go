package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// testProject is a directory in which a test runs commands. TestMain has put spidergen on PATH.
type testProject struct {
	*testing.T
	dir         string
	environment []string
}

func newTestProject(t *testing.T) testProject {
	return testProject{t, t.TempDir(), []string{
		"GOFLAGS=-trimpath -buildvcs=false", "GOPROXY=off", "SPIDERGEN_CACHE=" + t.TempDir(),
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1",
	}}
}

func (p testProject) writeFile(name, text string) {
	p.Helper()
	path := filepath.Join(p.dir, name)
	p.requireNoError(os.MkdirAll(filepath.Dir(path), 0o777))
	p.requireNoError(os.WriteFile(path, []byte(text), 0o777))
}

func (p testProject) readFile(name string) string {
	p.Helper()
	content, err := os.ReadFile(filepath.Join(p.dir, name))
	p.requireNoError(err)
	return string(content)
}

// tryCommand returns stdout and stderr together.
func (p testProject) tryCommand(name string, args ...string) (string, error) {
	command := exec.CommandContext(p.Context(), name, args...)
	command.Dir, command.Env = p.dir, append(os.Environ(), p.environment...)
	output, err := command.CombinedOutput()
	return string(output), err
}

func (p testProject) runCommand(name string, args ...string) string {
	p.Helper()
	output, err := p.tryCommand(name, args...)
	if err != nil {
		p.Fatalf("%s %q: %v\n%s", name, args, err, output)
	}
	return output
}

func (p testProject) requireNoError(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p testProject) assertContains(text string, expectedParts ...string) {
	p.Helper()
	for _, expected := range expectedParts {
		if !strings.Contains(text, expected) {
			p.Errorf("expected %q in\n%s", expected, text)
		}
	}
}

// requirePrograms skips the test if a program is not installed, and fails it in CI.
func requirePrograms(t *testing.T, names ...string) {
	for _, name := range names {
		if _, err := exec.LookPath(name); err != nil && os.Getenv("CI") == "true" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
	}
}
