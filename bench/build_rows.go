package main

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// compareCompilation times `spidergen build` of many specs, and the startup of `spidergen run`.
func compareCompilation(h *harness) []comparison {
	workspaces := h.newWorkspaces()
	specCount := h.scaleCount(1000)
	manySpecs := candidate{
		label: fmt.Sprint(specCount, " specs of 25 fields"), build: h.current, program: "spidergen",
		args: []string{"build", "."},
		prepare: func(inv *invocation) {
			parent, err := filepath.Rel(inv.dir, filepath.Join(workspaces[inv.build].specDir, "shop.yaml"))
			h.exitOnError(err)
			for i := range specCount {
				h.writeChildSpec(filepath.Join(inv.dir, fmt.Sprint("shop", i, ".yaml")), parent, "a shop")
			}
		},
	}

	param := "base=" + h.serveTree(1)
	prebuilt := candidate{
		label: "built crawler", build: h.current, program: "tiny", args: []string{"-a", param},
		prepare: func(inv *invocation) {
			inv.formatNote = func(result) string { return h.formatFileSize(inv.command[0]) }
		},
	}
	return []comparison{
		newComparison("spidergen build", 0, manySpecs),
		newComparison("a crawl of one page", 0, prebuilt,
			h.newCommandCandidate(workspaces, true, "run", "-a", param),
			h.newCommandCandidate(workspaces, false, "run", "-a", param)),
	}
}

// compareBuilds compares the build time and binary size of bookshop with those of the Colly crawler,
// and times the three commands that a user runs in sequence while writing a spec.
func compareBuilds(h *harness) []comparison {
	prepareColdBuild := func(inv *invocation, moduleDir, mainPackage string) {
		binaryPath := filepath.Join(inv.dir, "crawler")
		inv.command = []string{"go", "-C", moduleDir, "build", "-trimpath", "-o", binaryPath, mainPackage}
		inv.env = append(inv.env, "GOCACHE="+filepath.Join(inv.dir, "gocache"))
		inv.formatNote = func(result) string { return h.formatFileSize(binaryPath) }
	}
	colly := candidate{label: "tuned Colly", prepare: func(inv *invocation) {
		prepareColdBuild(inv, h.benchDir, "./peers/colly")
	}}
	bookshop := candidate{label: "bookshop", build: h.current, prepare: func(inv *invocation) {
		const mainPackage = "./generated/cmd/bookshop"
		spec, err := os.ReadFile("../specs/bookshop.yaml")
		h.exitOnError(err)
		projectDir := h.createTempDir()
		h.exitOnError(os.WriteFile(filepath.Join(projectDir, "bookshop.yaml"), spec, 0o666))
		h.runCommand(projectDir, inv.build.getPath("spidergen"), "build", "bookshop.yaml")
		h.runCommand(projectDir, "go", "list", "-deps", mainPackage) // downloads the modules, untimed
		prepareColdBuild(inv, projectDir, mainPackage)
	}}

	workspaces := h.newWorkspaces()
	startURL := h.serveTree(1)
	param := "base=" + startURL
	return []comparison{
		newComparison("go build, empty build cache", 0, colly, bookshop),
		newComparison("one spec, in sequence", 0,
			h.newCommandCandidate(workspaces, true, "parse", startURL, "-a", param),
			h.newCommandCandidate(workspaces, false, "run", "-a", param),
			h.newCommandCandidate(workspaces, false, "record", "-a", param)),
	}
}

// A workspace holds the specs and the crawler cache on which one build's commands run.
type workspace struct{ specDir, cacheDir string }

func (w workspace) getSpecPath() string { return filepath.Join(w.specDir, "edited.yaml") }

// newWorkspaces returns a workspace for each build. Its first compilation, which also compiles the
// runtime, is already done.
func (h *harness) newWorkspaces() map[*build]workspace {
	workspaces := map[*build]workspace{}
	startURL := h.serveTree(1)
	for _, b := range h.getBuilds() {
		w := workspace{specDir: h.createTempDir(), cacheDir: h.createTempDir()}
		h.exitOnError(os.CopyFS(w.specDir, os.DirFS("specs")))
		h.writeChildSpec(w.getSpecPath(), "tiny.yaml", "the first version")
		for _, command := range [][]string{{"run", w.getSpecPath()}, {"parse", w.getSpecPath(), startURL}} {
			args := append([]string{"env", "SPIDERGEN_CACHE=" + w.cacheDir, b.getPath("spidergen")}, command...)
			h.runCommand(w.specDir, append(args, "-a", "base="+startURL)...)
		}
		workspaces[b] = w
	}
	return workspaces
}

// newCommandCandidate returns `spidergen COMMAND SPEC ARGS...`. With editSpec, the spec changes before each run.
func (h *harness) newCommandCandidate(
	workspaces map[*build]workspace, editSpec bool, command string, args ...string,
) candidate {
	label := command + ", spec unchanged"
	if editSpec {
		label = command + " after an edit"
	}
	return candidate{label: label, build: h.current, program: "spidergen", prepare: func(inv *invocation) {
		w := workspaces[inv.build]
		if editSpec {
			h.writeChildSpec(w.getSpecPath(), "tiny.yaml", "version "+rand.Text())
		}
		inv.command = append(append(inv.command, command, w.getSpecPath()), args...)
		inv.env = append(inv.env, "SPIDERGEN_CACHE="+w.cacheDir)
		inv.formatNote = func(r result) string {
			if strings.Contains(r.log, "compiling") {
				return "compiles"
			}
			return "cached"
		}
	}}
}

// writeChildSpec writes a spec that differs from the spec at parentPath only by description.
func (h *harness) writeChildSpec(path, parentPath, description string) {
	spec := fmt.Appendf(nil, "extends: %s\ndescription: %s\n", parentPath, description)
	h.exitOnError(os.WriteFile(path, spec, 0o666))
}

func (h *harness) formatFileSize(path string) string {
	info, err := os.Stat(path)
	h.exitOnError(err)
	return fmt.Sprintf("binary: %.2f MB", float64(info.Size())/1e6)
}
