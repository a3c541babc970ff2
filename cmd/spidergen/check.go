package main

import (
	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/runtime/tool/humanize"
)

func newCheckCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "check [SPEC|DIR]...",
		Short:             "Report every error in specs, and write nothing",
		Example:           "  spidergen check specs/",
		ValidArgsFunction: completeSpecs,
		RunE: func(cmd *cobra.Command, args []string) error {
			spiders, err := loadSpiders(resolveSpecPaths(args))
			if err == nil && isJSONRequested(cmd) {
				result := checkResult{OK: true}
				for _, spider := range spiders {
					result.Spiders = append(result.Spiders, spider.Name)
				}
				return printJSON(cmd, result)
			}
			return printOnSuccess(cmd, err, humanize.FormatCount(len(spiders), "spider"), "with no errors")
		},
	}
	registerJSONFlag(cmd)
	return cmd
}

type checkResult struct {
	OK      bool        `json:"ok"`
	Spiders []string    `json:"spiders"`
	Errors  []jsonError `json:"errors"`
}
