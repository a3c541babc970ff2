package cli

import (
	"io"

	"github.com/spidergen/spidergen/runtime/internal/monitor/terminal"
	"github.com/spidergen/spidergen/runtime/tool/githubactions"
)

// streams are stdout and stderr, wrapped so that output does not corrupt the progress display on a
// terminal, and is not executed as workflow commands in GitHub Actions.
type streams struct {
	stdout, stderr io.Writer
	screen         *terminal.Screen   // nil unless stderr is a terminal
	actionsJob     *githubactions.Job // nil outside GitHub Actions
}

// open wraps stdout and stderr, and replaces any previous wrappers.
func (s *streams) open(stdout, stderr io.Writer) {
	s.screen = terminal.Open(stderr)
	if s.screen != nil {
		stdout, stderr = s.screen.WrapWriter(stdout), s.screen
	}
	s.actionsJob = githubactions.DetectJob(stderr)
	if s.actionsJob != nil {
		stdout, stderr = s.actionsJob.GuardWriter(stdout), s.actionsJob.GuardWriter(stderr)
	}
	s.stdout, s.stderr = stdout, stderr
}

// close erases the progress display and resumes workflow commands. The streams remain writable, and
// close may be called again.
func (s *streams) close() {
	if s.screen != nil {
		s.screen.Close()
	}
	if s.actionsJob != nil {
		s.actionsJob.ResumeCommands()
	}
}
