package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/runtime/value"
	"github.com/spidergen/spidergen/runtime/weburl"
)

// parseAssignments parses the values of a repeated name=value flag.
func parseAssignments(flagName string, assignments []string) (map[string]string, error) {
	values := map[string]string{}
	for _, assignment := range assignments {
		name, text, err := usage.ParseAssignment(assignment)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flagName, err)
		}
		values[name] = text
	}
	return values, nil
}

// parseURLArg parses a URL from the command line. The default scheme is https.
func parseURLArg(arg string) (weburl.URL, error) {
	url, err := weburl.Parse(arg)
	if !strings.Contains(arg, "://") && strings.IndexAny(arg, "/.") != 0 {
		url, err = weburl.Parse("https://" + arg)
	}
	if err != nil || !url.IsHTTP() {
		return url, usage.Errorf("%s is not an http or https URL", value.Quote(arg))
	}
	return url, nil
}

func rejectExtraArgs(args []string) error {
	if len(args) > 0 {
		return usage.Errorf("unexpected argument %q", args[0])
	}
	return nil
}

// readArgsOrLines returns args or, if there are none, the non-blank lines of stdin.
func readArgsOrLines(cmd *cobra.Command, args []string) ([]string, error) {
	if len(args) > 0 {
		return args, nil
	}
	text, err := io.ReadAll(newTextReader(cmd.InOrStdin()))
	var lines []string
	for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if trimmed := strings.TrimSpace(line); trimmed != "" {
			lines = append(lines, trimmed)
		}
	}
	return lines, err
}
