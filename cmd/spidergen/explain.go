package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/cmd/spidergen/internal/explain"
	"github.com/spidergen/spidergen/cmd/spidergen/internal/yamlwriter"
	"github.com/spidergen/spidergen/spec"
)

func newExplainCommand() *cobra.Command {
	var mermaid bool
	cmd := &cobra.Command{
		Use:   "explain SPEC",
		Short: "Print the merged spec, its item types and its page graph",
		Long: `Explain prints a spec merged with the specs that it extends, followed by comments
that list the type of each field and the edges of the page graph. The output is
a valid spec that generates the same crawler.`,
		Example: `  spidergen explain specs/bookshop.yaml
  spidergen explain bookshop --mermaid > pages.mmd`,
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeSpecs,
		RunE: func(cmd *cobra.Command, args []string) error {
			spider, err := loadSpider(args[0])
			if err != nil {
				return err
			}
			edges := explain.BuildGraph(spider)
			if mermaid {
				_, err := io.WriteString(cmd.OutOrStdout(), explain.FormatMermaid(edges))
				return err
			}
			merged, err := spec.LoadMerged(spider)
			if err != nil {
				return err
			}
			var edgeRows [][3]string
			for _, edge := range edges {
				edgeRows = append(edgeRows, [3]string{edge.From.Name + " -> " + edge.To.Name, edge.Key, edge.At})
			}
			comments := formatCommentTable("Items", explain.DescribeItems(spider)) + formatCommentTable("Pages", edgeRows)
			_, err = io.WriteString(cmd.OutOrStdout(), yamlwriter.Format(merged)+comments)
			return err
		},
	}
	cmd.Flags().BoolVar(&mermaid, "mermaid", false, "print only the page graph, as a Mermaid flowchart")
	return cmd
}

// formatCommentTable formats rows as YAML comments.
func formatCommentTable(title string, rows [][3]string) string {
	if len(rows) == 0 {
		return ""
	}
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	oneLine := strings.NewReplacer("\n", " ", "\r", " ", "\t", " ")
	for _, row := range rows { // a Builder does not fail
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\n", oneLine.Replace(row[0]), row[1], oneLine.Replace(row[2]))
	}
	_ = table.Flush()
	var out strings.Builder
	out.WriteString("\n# " + title + "\n")
	for line := range strings.Lines(aligned.String()) {
		out.WriteString("#   " + strings.TrimRight(line, " \n") + "\n")
	}
	return out.String()
}
