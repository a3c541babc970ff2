package main

import (
	"github.com/spf13/cobra"

	"github.com/spidergen/spidergen/runtime/tool/githubactions"
	"github.com/spidergen/spidergen/spec"
)

// annotateErrors reports each error at its spec line if the process runs in GitHub Actions.
func annotateErrors(cmd *cobra.Command, specErrors spec.Errors) {
	job := githubactions.DetectJob(cmd.ErrOrStderr())
	if job == nil {
		return
	}
	for _, specError := range specErrors {
		annotation := githubactions.Annotation{
			File: specError.Pos.File.Path, Line: specError.Pos.Line, Col: specError.Pos.Col,
			Title: "spidergen", Message: specError.Message,
		}
		if specError.Fix != "" {
			annotation.Message += "\nwrite: " + specError.Fix
		}
		job.Annotate(annotation)
	}
}
