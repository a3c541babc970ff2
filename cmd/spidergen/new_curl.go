package main

import (
	"io"
	"maps"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/curl"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/yamlwriter"
	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/spec/source"
)

// composeSpecFromCurl returns the text of a spec that starts with the request of --curl, and notes for the user.
func (f *specCreationFlags) composeSpecFromCurl(cmd *cobra.Command, name string) (text string, notes []string, err error) {
	if f.curl == "-" {
		input, err := io.ReadAll(cmd.InOrStdin())
		if err != nil {
			return "", nil, err
		}
		f.curl = string(input)
	}
	command, err := curl.Parse(f.curl)
	if err != nil {
		return "", nil, usage.Errorf("--curl: %w", err)
	}
	draft, err := command.Convert(name)
	if err != nil {
		return "", nil, usage.Errorf("--curl: %w", err)
	}
	flagSettings, err := f.parseSettings()
	if err != nil {
		return "", nil, err
	}
	maps.Copy(command.Settings, flagSettings)

	root := yamlwriter.NewBlockMapping()
	yamlwriter.AddEntry(root, "params", draft.Params)
	yamlwriter.AddEntry(root, "start", draft.Start)
	if len(f.examples) > 0 {
		notes, err = f.addInferredItem(cmd, root, command.Request, command.Settings)
		if err != nil {
			return "", nil, err
		}
	} else {
		accept := command.Header.Get("Accept")
		expectsJSON := strings.Contains(accept+command.Header.Get("Content-Type"), "json")
		addStarterItem(root, expectsJSON && !strings.Contains(accept, "html"))
	}
	notes = append(notes, addSettings(root, command.Settings, draft.DefaultHeaders)...)
	return yamlwriter.Format(root), append(notes, draft.Notes...), nil
}

// addStarterItem adds an item that shows the response, for the user to replace.
func addStarterItem(root *source.Node, expectsJSON bool) {
	fields := yamlwriter.NewBlockMapping()
	if expectsJSON {
		yamlwriter.AddEntry(fields, "data", yamlwriter.NewFlowMapping("json", "$", "type", "json"))
	} else {
		// Unlike a selector, this works whatever the format of the response turns out to be.
		yamlwriter.AddEntry(fields, "text", yamlwriter.NewString("${body}"))
	}
	yamlwriter.AddEntry(root, "items", yamlwriter.AddEntry(yamlwriter.NewBlockMapping(), "Item", fields))
	page := yamlwriter.AddEntry(yamlwriter.NewBlockMapping(), "emit", yamlwriter.NewString("Item"))
	yamlwriter.AddEntry(root, "pages", yamlwriter.AddEntry(yamlwriter.NewBlockMapping(), "page", page))
}
