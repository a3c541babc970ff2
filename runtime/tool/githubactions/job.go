// Package githubactions writes annotations and job summaries for GitHub Actions.
package githubactions

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spidergen/spidergen/runtime/internal/monitor/terminal"
)

// Job is the workflow job in which this process runs.
type Job struct {
	commandWriter io.Writer
	workspaceDir  string
	summaryPath   string

	mu          sync.Mutex
	resumeToken string // not empty while workflow commands are stopped
}

// DetectJob returns nil outside GitHub Actions. Workflow commands go to stderr, because stdout is for data.
func DetectJob(stderr io.Writer) *Job {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	return &Job{
		commandWriter: stderr,
		workspaceDir:  os.Getenv("GITHUB_WORKSPACE"),
		summaryPath:   os.Getenv("GITHUB_STEP_SUMMARY"),
	}
}

// Annotation is a message on the page of the workflow run and, if File is set, at that source line.
type Annotation struct {
	Warning        bool // false for an error
	File           string
	Line, Col      int
	Title, Message string
}

var (
	messageEscaper  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	propertyEscaper = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// Annotate writes the workflow command for a.
func (j *Job) Annotate(a Annotation) {
	j.ResumeCommands()
	command := "error"
	if a.Warning {
		command = "warning"
	}
	var properties string
	if a.File != "" {
		properties = fmt.Sprintf("file=%s,line=%d,", propertyEscaper.Replace(j.toWorkspacePath(a.File)), a.Line)
		if a.Col > 0 {
			properties += fmt.Sprintf("col=%d,", a.Col)
		}
	}
	properties += "title=" + propertyEscaper.Replace(a.Title)
	lines := strings.Split(a.Message, "\n")
	for i, line := range lines {
		lines[i] = terminal.EscapeControl(line)
	}
	message := messageEscaper.Replace(strings.Join(lines, "\n"))
	_, _ = fmt.Fprintf(j.commandWriter, "::%s %s::%s\n", command, properties, message)
}

// toWorkspacePath makes path relative to the repository root, which may not be the working directory.
func (j *Job) toWorkspacePath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		if relative, err := filepath.Rel(j.workspaceDir, absolute); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
	}
	return filepath.ToSlash(path)
}

// GuardWriter returns a writer that passes untrusted text to w unchanged. Before any text that could be
// a workflow command, it stops the runner's command processing until [Job.ResumeCommands].
func (j *Job) GuardWriter(w io.Writer) io.Writer { return &guardedWriter{job: j, out: w} }

// overlapSize is the number of bytes of a command prefix that can precede a write: len("##[") - 1.
const overlapSize = 2

type guardedWriter struct {
	job  *Job
	out  io.Writer
	tail []byte // the last overlapSize bytes written
}

func (w *guardedWriter) Write(p []byte) (int, error) {
	w.stopCommandsIfNeeded(p)
	return w.out.Write(p)
}

func (w *guardedWriter) stopCommandsIfNeeded(p []byte) {
	j := w.job
	j.mu.Lock()
	defer j.mu.Unlock()
	boundary := append(w.tail, p[:min(overlapSize, len(p))]...)
	if j.resumeToken == "" && (hasCommandPrefix(boundary) || hasCommandPrefix(p)) {
		j.resumeToken = rand.Text()
		_, _ = fmt.Fprintf(j.commandWriter, "::stop-commands::%s\n", j.resumeToken)
	}
	recent := boundary
	if len(p) > overlapSize {
		recent = p
	}
	w.tail = bytes.Clone(recent[max(0, len(recent)-overlapSize):])
}

// hasCommandPrefix also detects the legacy syntax "##[", which the runner accepts anywhere in a line.
func hasCommandPrefix(text []byte) bool {
	return bytes.Contains(text, []byte("::")) || bytes.Contains(text, []byte("##["))
}

// ResumeCommands re-enables workflow commands, if a writer from [Job.GuardWriter] stopped them.
func (j *Job) ResumeCommands() {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.resumeToken != "" {
		_, _ = fmt.Fprintf(j.commandWriter, "::%s::\n", j.resumeToken)
		j.resumeToken = ""
	}
}
