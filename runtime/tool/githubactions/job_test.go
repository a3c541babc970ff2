package githubactions

import (
	"io"
	"regexp"
	"strings"
	"testing"
)

func TestGuardWriterStopsCommands(t *testing.T) {
	stopAndResume := regexp.MustCompile(`^::stop-commands::(\w{20,})\n::(\w+)::\n$`)
	for _, tt := range []struct {
		writes       []string
		expectedStop bool
	}{
		{[]string{`{"a":`, `"#["}`}, false},
		{[]string{"::error::x"}, true},
		{[]string{"a ##[error]x"}, true},
		{[]string{"abc:", ":e"}, true},
		{[]string{"#", "#", "[e"}, true},
		{[]string{"abc##", "[e"}, true},
	} {
		var commands, out strings.Builder
		job := &Job{commandWriter: &commands}
		guarded := job.GuardWriter(&out)
		for _, text := range tt.writes {
			_, _ = io.WriteString(guarded, text)
		}
		job.ResumeCommands()

		if out.String() != strings.Join(tt.writes, "") {
			t.Errorf("%q: wrote %q, expected the text unchanged", tt.writes, &out)
		}
		tokens := stopAndResume.FindStringSubmatch(commands.String())
		switch {
		case tt.expectedStop && (tokens == nil || tokens[1] != tokens[2]):
			t.Errorf("%q: got the commands %q, expected a stop and a resume with one token", tt.writes, &commands)
		case !tt.expectedStop && commands.Len() > 0:
			t.Errorf("%q: got the commands %q, expected none", tt.writes, &commands)
		}
	}
}
