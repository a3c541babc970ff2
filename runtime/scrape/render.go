package scrape

import "github.com/spidergen/spidergen/runtime/internal/request"

// The parts of a [Render]. Package request documents them.
type (
	Action     = request.Action
	Capture    = request.Capture
	RenderStep = request.RenderStep
)

// The actions of a [RenderStep].
const (
	ActionClick      = request.ActionClick
	ActionEval       = request.ActionEval
	ActionFill       = request.ActionFill
	ActionPress      = request.ActionPress
	ActionScreenshot = request.ActionScreenshot
	ActionScroll     = request.ActionScroll
	ActionSelect     = request.ActionSelect
	ActionWait       = request.ActionWait
)
