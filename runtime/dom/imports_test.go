package dom

import (
	"os/exec"
	"strings"
	"testing"
)

// Every crawler imports dom and, through it, regex. Only packages markdown and backtrack may import these libraries.
func TestOptionalLibrariesAreNotImported(t *testing.T) {
	dependencies, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil {
		t.Fatalf("go list: %v", err)
	}
	for _, library := range []string{"html-to-markdown", "regexp2"} {
		if strings.Contains(string(dependencies), library) {
			t.Errorf("package dom depends on %s", library)
		}
	}
}
