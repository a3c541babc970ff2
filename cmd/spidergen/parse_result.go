package main

import (
	"github.com/spidergen/spidergen/cmd/spidergen/internal/replayclient"
	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/tool/replay"
)

// parseResult is what parse --json prints.
type parseResult struct {
	OK           bool                    `json:"ok"`
	URL          string                  `json:"url"`
	Status       int                     `json:"status"`
	Page         string                  `json:"page"`
	Failure      string                  `json:"failure,omitzero"`
	ItemCount    int                     `json:"item_count"`
	Items        []jsonv.Value           `json:"items"`
	EmptyFields  []emptyFieldResult      `json:"empty_fields"`
	RequestCount int                     `json:"request_count"`
	Requests     []replay.RequestSummary `json:"requests"`
	Notes        []string                `json:"notes"`
	Errors       []jsonError             `json:"errors"`
}

type emptyFieldResult struct {
	Field   string `json:"field"`
	At      string `json:"at"`
	Step    string `json:"step"`
	Count   int    `json:"count"`
	Message string `json:"message"`
}

func newParseResult(inspection *replay.Inspection, routes replayclient.Routes) parseResult {
	outcome := inspection.Outcome
	result := parseResult{
		OK: outcome.Error == "", URL: inspection.URL, Status: inspection.Status, Page: inspection.Page,
		Failure: inspection.Failure, ItemCount: inspection.ItemCount, Items: outcome.Items,
		RequestCount: inspection.RequestCount, Notes: listNotes(inspection),
	}
	for _, field := range inspection.EmptyFields {
		result.EmptyFields = append(result.EmptyFields,
			emptyFieldResult{field.Field, field.At, field.Step, field.Count, formatEmptyField(field)})
	}
	for _, request := range outcome.Requests {
		request.With = routes.GetCarriedValues(request)
		result.Requests = append(result.Requests, request)
	}
	if !result.OK {
		result.Errors = []jsonError{{Message: outcome.Error}}
	}
	return result
}
