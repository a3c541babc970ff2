package curl

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

var (
	cmdLineBreak = regexp.MustCompile(`\^\n`)
	cmdEscape    = regexp.MustCompile(`(?s)\^(.)`)
)

// splitWords splits a command as bash would, and runs nothing. Its errors omit the text, which has credentials.
func splitWords(command string) ([]string, error) {
	command = strings.ReplaceAll(strings.TrimPrefix(command, "\uFEFF"), "\r\n", "\n")
	if strings.HasPrefix(strings.TrimSpace(command), `curl ^"`) || strings.Contains(command, " ^\n") {
		// Without its carets, the form for cmd.exe has bash's double quotes, in which $ and ` are literal.
		command = cmdEscape.ReplaceAllString(cmdLineBreak.ReplaceAllString(command, ""), "$1")
		command = strings.NewReplacer("$", `\$`, "`", "\\`").Replace(command)
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if parseErr, ok := errors.AsType[syntax.ParseError](err); ok {
		return nil, fmt.Errorf("the command is not valid bash, at %s: %s", parseErr.Pos, parseErr.Text)
	} else if err != nil {
		return nil, err
	}
	var call *syntax.CallExpr
	if len(file.Stmts) == 1 && !file.Stmts[0].Background && file.Stmts[0].Redirs == nil {
		call, _ = file.Stmts[0].Cmd.(*syntax.CallExpr)
	}
	if call == nil {
		return nil, errors.New("expected one curl command, with its URL in quotes")
	}
	for node := range syntax.Preorder(call) {
		switch node.(type) {
		case *syntax.ParamExp, *syntax.CmdSubst, *syntax.ProcSubst, *syntax.ArithmExp:
			return nil, fmt.Errorf("the command has a shell expansion at %s: replace it by its value", node.Pos())
		}
	}
	return expand.Fields(nil, call.Args...)
}
