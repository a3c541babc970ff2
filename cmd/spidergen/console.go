package main

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// printOnSuccess prints words to stderr if err is nil. It returns err.
func printOnSuccess(cmd *cobra.Command, err error, words ...any) error {
	if err == nil {
		cmd.PrintErrln(words...)
	}
	return err
}

// printTable aligns rows in columns, with each row on one line.
func printTable(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = strings.Join(strings.Fields(cell), " ")
		}
		if _, err := fmt.Fprintln(table, strings.Join(row, "\t")); err != nil {
			return err
		}
	}
	return table.Flush()
}

// newTextReader decodes r according to its byte order mark. The default is UTF-8.
func newTextReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}
