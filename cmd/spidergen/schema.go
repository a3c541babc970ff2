package main

import (
	"bytes"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/spec"
)

func newSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of specs, for editors",
		Example: "  spidergen schema > spidergen.schema.json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			schema, err := spec.BuildJSONSchema()
			if err == nil {
				_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\n", bytes.TrimSpace(schema))
			}
			return err
		},
	}
}
