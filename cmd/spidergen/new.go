package main

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/infer"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/templates"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/yamlwriter"
	"github.com/spidergen/spidergen/runtime/settings"
	"github.com/spidergen/spidergen/runtime/tool/fetchpage"
	"github.com/spidergen/spidergen/runtime/tool/humanize"
	"github.com/spidergen/spidergen/runtime/tool/usage"
	"github.com/spidergen/spidergen/runtime/value"
	"github.com/spidergen/spidergen/runtime/weburl"
	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/source"
)

// specCreationFlags are the flags of spidergen new.
type specCreationFlags struct {
	fetchFlags
	template, rows, curl string
	examples             []string
}

func newSpecCreationCommand() *cobra.Command {
	var flags specCreationFlags
	cmd := &cobra.Command{
		Use:   "new NAME (URL | --curl COMMAND)",
		Short: "Write a spec, from a template or from examples of a page's values",
		Long: `New writes specs/NAME.yaml, and never overwrites. With --example it fetches URL
and infers the selectors and types of those values, the repeating row if the
page has one, and the next page. Take all the examples from one item.

With --curl it starts from a browser's "Copy as cURL" instead of a URL. Each
credential becomes a secret param, and is not written to the file.`,
		Example: `  spidergen new books http://127.0.0.1:8700/catalogue/ -e title="Salt & Smoke" -e price=51.70
  spidergen new news http://127.0.0.1:8700/feed.xml --template xmlfeed
  spidergen new api --curl "curl 'http://127.0.0.1:8700/api/books' -H 'Accept: application/json'"`,
		Args:              cobra.RangeArgs(1, 2),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := newSpecPath(args[0])
			if err != nil {
				return err
			}
			text, notes, err := flags.composeSpec(cmd, args)
			if err != nil {
				return err
			}
			if _, err := spec.Parse(path, []byte(text)); err != nil {
				return err
			}
			if err := templates.CreateFile(path, []byte(text)); err != nil {
				return err
			}
			if _, err := fmt.Fprint(cmd.OutOrStdout(), text); err != nil {
				return err
			}
			notes = append(notes, "Run it with `spidergen run "+args[0]+"`.")
			cmd.PrintErrf("\ncreated %s\n%s\n", path, strings.Join(notes, "\n"))
			return nil
		},
	}
	cmd.Flags().StringVarP(&flags.template, "template", "t", templates.SpecNames[0],
		"the `template` to start from: "+strings.Join(templates.SpecNames, ", "))
	cmd.Flags().StringArrayVarP(&flags.examples, "example", "e", nil,
		"a value on the page, as `FIELD=VALUE`; a field given twice is a list")
	cmd.Flags().StringVar(&flags.rows, "rows", string(infer.Auto),
		"whether the page has multiple items: `auto`, yes or no")
	cmd.Flags().StringVar(&flags.curl, "curl", "", "start from this curl `COMMAND`, or with - from the one on stdin")
	cmd.MarkFlagsMutuallyExclusive("curl", "template")
	flags.register(cmd)
	flags.registerRender(cmd)
	completeTemplates := cobra.FixedCompletions(templates.SpecNames, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("template", completeTemplates))
	return cmd
}

func newSpecPath(name string) (string, error) {
	extension := filepath.Ext(name)
	if filepath.Base(name) != name || extension == ".yaml" || extension == ".yml" {
		return "", usage.Errorf("NAME must be a spider's name, such as books, not a path: the spec is written to %s",
			filepath.Join(specsDir, "NAME.yaml"))
	}
	path := filepath.Join(specsDir, name+".yaml")
	// The spec checker validates the name.
	if _, err := spec.Parse(path, []byte("{start: 'http://localhost/', pages: {page: {}}}")); err != nil {
		if specErrors, ok := errors.AsType[spec.Errors](err); ok {
			return "", usage.Errorf("%s", specErrors[0].Message)
		}
	}
	for _, candidate := range []string{path, filepath.Join(specsDir, name+".yml")} {
		if exists(candidate) {
			return "", fmt.Errorf("%s already exists; choose another name, or remove it", candidate)
		}
	}
	return path, nil
}

// composeSpec returns the text of the spec, and notes for the user.
func (f *specCreationFlags) composeSpec(cmd *cobra.Command, args []string) (text string, notes []string, err error) {
	switch {
	case cmd.Flags().Changed("curl") == (len(args) == 2):
		return "", nil, usage.Errorf("expected either a URL or --curl after NAME")
	case !slices.Contains(templates.SpecNames, f.template):
		return "", nil, usage.Errorf("unknown template %s; expected one of %s",
			value.Quote(f.template), strings.Join(templates.SpecNames, ", "))
	case !slices.Contains([]infer.Rows{infer.Auto, infer.Yes, infer.No}, infer.Rows(f.rows)):
		return "", nil, usage.Errorf("--rows is %q, expected auto, yes or no", f.rows)
	case len(f.examples) > 0 && cmd.Flags().Changed("template"):
		return "", nil, usage.Errorf("--example and --template cannot be combined")
	case len(args) == 1 && f.render:
		return "", nil, usage.Errorf("--curl and --render cannot be combined")
	case len(args) == 1:
		return f.composeSpecFromCurl(cmd, args[0])
	case len(f.examples) == 0 && (len(f.settings) > 0 || cmd.Flags().Changed("rows")):
		return "", nil, usage.Errorf("-s and --rows require --example")
	}
	url, err := parseURLArg(args[1])
	if err != nil {
		return "", nil, err
	}
	if len(f.examples) > 0 {
		text, notes, err = f.inferSpec(cmd, url)
	} else {
		text, err = templates.RenderSpec(f.template, url)
		if f.render && err == nil {
			text, err = addRenderKeys(f.template, text)
		}
	}
	if _, _, hasCredentials := url.Credentials(); hasCredentials {
		notes = append(notes, "The URL's password is in the file: move it to a secret param before you commit it.")
	}
	return text, notes, err
}

func (f *specCreationFlags) inferSpec(cmd *cobra.Command, url weburl.URL) (text string, notes []string, err error) {
	fetchSettings, err := f.parseSettings()
	if err != nil {
		return "", nil, err
	}
	root := yamlwriter.NewBlockMapping()
	base, path := splitBaseURL(url)
	params := yamlwriter.NewBlockMapping()
	yamlwriter.AddEntry(params, "base", yamlwriter.NewString(yamlwriter.EscapeTemplate(base)))
	yamlwriter.AddEntry(root, "params", params)
	start := yamlwriter.NewString("${base}" + yamlwriter.EscapeTemplate(path))
	if f.render {
		start = newRenderedStart(start)
	}
	yamlwriter.AddEntry(root, "start", start)
	notes, err = f.addInferredItem(cmd, root, fetchpage.Request{URL: url.String(), Render: f.render}, fetchSettings)
	if err != nil {
		return "", nil, err
	}
	notes = append(notes, addSettings(root, fetchSettings, nil)...)
	return yamlwriter.Format(root), notes, nil
}

// addInferredItem sends req, and adds the items and pages that give the examples.
func (f *specCreationFlags) addInferredItem(
	cmd *cobra.Command, root *source.Node, req fetchpage.Request, fetchSettings map[string]string,
) (notes []string, err error) {
	examples, err := parseExamples(f.examples)
	if err != nil {
		return nil, err
	}
	page, err := sendRequest(cmd, req, fetchSettings)
	if err != nil {
		return nil, err
	}
	fetchNextPage := func(url string) (*fetchpage.Page, error) {
		next := fetchpage.Request{URL: url, Render: req.Render}
		if parsed, err := weburl.Parse(url); err == nil && parsed.Origin() == weburl.MustParse(req.URL).Origin() {
			next.Header = req.Header // it may have credentials
		}
		return fetchpage.Send(cmd.Context(), next, fetchSettings)
	}
	draft, err := infer.Infer(page, infer.Options{Examples: examples, Rows: infer.Rows(f.rows), Fetch: fetchNextPage})
	if err != nil {
		return nil, err
	}
	draft.AddTo(root)
	return describeDraft(draft), nil
}

// addSettings adds the settings that the page is fetched with, which the crawler needs too.
func addSettings(root *source.Node, values map[string]string, defaultHeaders *source.Node) (notes []string) {
	settingsNode := yamlwriter.AddEntry(yamlwriter.NewBlockMapping(), "default_request_headers", defaultHeaders)
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if setting, _ := settings.Lookup(name); setting.Sensitive {
			notes = append(notes, name+" may hold a secret, so it is not in the file: pass it with -s.")
		} else {
			yamlwriter.AddEntry(settingsNode, name, yamlwriter.NewString(yamlwriter.EscapeTemplate(values[name])))
		}
	}
	if len(settingsNode.Entries) > 0 {
		yamlwriter.AddEntry(root, "settings", settingsNode)
	}
	return notes
}

// splitBaseURL splits url before the first slash of its path.
func splitBaseURL(url weburl.URL) (base, path string) {
	scheme, rest, _ := strings.Cut(url.String(), "://")
	authority, path, _ := strings.Cut(rest, "/")
	return scheme + "://" + authority, "/" + path
}

// describeValues returns a field's value count with its first and last value, which show a selector that is too broad.
func describeValues(field infer.FieldValues) string {
	description := "  " + field.Name + ": " + humanize.FormatCount(len(field.Values), "value")
	if len(field.Values) > 0 {
		description += ", " + value.Quote(field.Values[0])
	}
	if len(field.Values) > 1 {
		description += " to " + value.Quote(field.Values[len(field.Values)-1])
	}
	return description
}

func describeDraft(draft *infer.Draft) []string {
	summary := "The page has " + humanize.FormatCount(draft.Rows, "item")
	if draft.HasPagination() {
		summary += " and a next page"
	}
	notes := []string{summary + "."}
	for _, field := range draft.ListValues() {
		notes = append(notes, describeValues(field))
	}
	missingFields, invalidFields := draft.ListIncompleteFields()
	if len(missingFields) > 0 {
		notes = append(notes, "Some rows have no "+strings.Join(missingFields, " or ")+".")
	}
	if len(invalidFields) > 0 {
		notes = append(notes, "In some rows the text of "+strings.Join(invalidFields, " and ")+" does not match its type.")
	}
	return notes
}

func parseExamples(flags []string) (examples []infer.Example, err error) {
	for _, flag := range flags {
		name, text, _ := strings.Cut(flag, "=")
		name, text = strings.TrimSpace(name), strings.Join(strings.Fields(text), " ")
		if name == "" || text == "" {
			return nil, usage.Errorf("--example is %s, expected FIELD=VALUE", value.Quote(flag))
		}
		if i := slices.IndexFunc(examples, func(e infer.Example) bool { return e.Name == name }); i >= 0 {
			examples[i].Values = append(examples[i].Values, text)
		} else {
			examples = append(examples, infer.Example{Name: name, Values: []string{text}})
		}
	}
	return examples, nil
}
