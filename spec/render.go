package spec

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spidergen/spidergen/runtime/scrape"
	"github.com/spidergen/spidergen/runtime/tool/keyboard"
	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

// Render holds the options for fetching a page with a browser.
type Render struct {
	Wait     string
	Scroll   int64
	Click    []string
	Steps    []RenderStep
	Captures []Capture
}

// RenderStep is an entry of steps. The terms are the parts that each request computes.
type RenderStep struct {
	At              string
	Action          scrape.Action
	Target, Collect string
	Repeat          int64
	Optional        bool
	Value           *expr.Term
	// Path is a screenshot's path, as a function of the request's URL. It cannot lead out of Directory.
	Path, Directory *expr.Term
}

// Capture routes the responses to a rendered page's own requests to Page.
type Capture struct {
	At          string
	Allow, Deny []string
	Page        *Page
}

var renderSchema = mappingSchema{"render", []keySchema{
	{"steps", oneOrMany(refTo("render_step")), "Actions that run in order, once the page has loaded."},
	{"capture", oneOrMany(refTo("capture")), "The page's own requests whose responses go to a page of the spec."},
	{"wait", textType, "A selector to wait for, or a duration."},
	{"scroll", anyOf(numberType, boolType), "How many times to scroll to the end."},
	{"click", oneOrMany(textType), "Selectors to click, in order."},
}}

var renderActions = []keySchema{
	{"click", textType, "A selector of the element to click."},
	{"fill", textType, "A selector of the field to type value into."},
	{"select", textType, "A selector of the select element in which to choose value."},
	{"press", textType, "A key to press, such as Enter or Control+a."},
	{"wait", textType, "A selector to wait for, or a duration."},
	{"scroll", anyOf(textType, boolType), "A selector of the element to scroll to its end, or true to find it."},
	{"eval", textType, "JavaScript to run in the page. It is never a template."},
	{"screenshot", textType, "The path to write a PNG image of the page to. url is the request's URL."},
}

var renderStepSchema = mappingSchema{"render_step", slices.Concat(renderActions, []keySchema{
	{"value", anyOf(textType, numberType), "With fill: the text. With select: an option's value or label."},
	{"optional", boolType, "Skips the step if its target has not appeared once the page is idle."},
	{"repeat", numberType, "With click or scroll: repeats until nothing is left, at most this many times."},
	{"collect", textType, "With scroll: a selector of the rows to keep when a virtualized list removes them."},
})}

// actionsByStepOption lists the actions that each of a step's other keys applies to.
var actionsByStepOption = []struct {
	key     string
	actions []string
}{
	{"value", []string{"fill", "select"}},
	{"optional", []string{"click", "fill", "select", "wait", "scroll"}},
	{"repeat", []string{"click", "scroll"}},
	{"collect", []string{"scroll"}},
}

var captureSchema = mappingSchema{"capture", []keySchema{
	{"allow", oneOrMany(textType), "Patterns of which a request's URL must match one."},
	{"deny", oneOrMany(textType), "Patterns that a request's URL must not match."},
	{"page", textType, "The page that handles each response."},
}}

const (
	defaultScrollCount = 50 // for scroll: true beside steps
	maxRepeatCount     = 10_000
)

// checkRender checks the render key of r, whose carried values also go to the pages that capture names.
func (c *checker) checkRender(scope expr.Scope, n *source.Node, r *Request) *Render {
	if !n.Is(source.Mapping) {
		if c.parseBool(n) {
			return &Render{}
		}
		return nil
	}
	c.checkKeys(n, renderSchema)
	scope.RequireValue = nil // a missing value does not stop pagination
	render := &Render{Wait: c.checkWaitTarget(scope, n.Get("wait"))}
	for _, click := range n.Get("click").Elements() {
		render.Click = append(render.Click, scope.CheckElementSelector(click))
	}
	if on, isFlag := n.Get("scroll").Bool(); on {
		render.Scroll = defaultScrollCount
	} else if !isFlag {
		render.Scroll = int64(c.parseInt(n.Get("scroll"), 0, maxRepeatCount))
	}
	for _, step := range n.Get("steps").Elements() {
		render.Steps = append(render.Steps, c.checkRenderStep(scope, step))
	}
	for _, capture := range n.Get("capture").Elements() {
		render.Captures = append(render.Captures, c.checkCapture(scope, capture, r))
	}
	return render
}

var bareNumberPattern = regexp.MustCompile(`^[\d.]+$`)

func (c *checker) checkWaitTarget(scope expr.Scope, n *source.Node) string {
	if n == nil {
		return ""
	}
	duration, err := time.ParseDuration(n.Text)
	switch {
	case duration < 0:
		c.errs.Add(n.Pos, "wait is %s, expected a duration that is not negative", n.Text)
	case err != nil && bareNumberPattern.MatchString(n.Text):
		c.errs.Add(n.Pos, "a duration needs a unit, as in %ss or %[1]sms", n.Text)
	case err != nil:
		return scope.CheckWaitSelector(n)
	}
	return n.Text
}

func (c *checker) checkRenderStep(scope expr.Scope, n *source.Node) RenderStep {
	step := RenderStep{At: n.Pos.String()}
	if !n.Is(source.Mapping) {
		c.errs.Add(n.Pos, "a step must be a mapping, such as {click: button}")
		return step
	}
	c.checkKeys(n, renderStepSchema)
	actionNames := listKeyNames(renderActions)
	action := c.chooseExclusiveKey(n, actionNames...)
	if action == "" {
		c.reportMissingKey(n, "a step needs one of %s", strings.Join(actionNames, ", "))
		return step
	}
	for _, option := range actionsByStepOption {
		if !slices.Contains(option.actions, action) {
			c.rejectKeys(n, "applies only to "+strings.Join(option.actions, ", "), option.key)
		}
	}
	step.Action, step.Optional = scrape.Action(action), c.parseBool(n.Get("optional"))
	step.Repeat = int64(c.parseInt(n.Get("repeat"), 1, maxRepeatCount))
	step.Collect = scope.CheckElementSelector(n.Get("collect"))

	switch target := n.Get(action); step.Action {
	case scrape.ActionClick:
		step.Target = scope.CheckElementSelector(target)
	case scrape.ActionFill, scrape.ActionSelect:
		step.Target = scope.CheckElementSelector(target)
		step.Value = c.checkText(scope.WithSecrets(), n.Get("value"), "value")
		if step.Value == nil {
			c.reportMissingKey(n, "%s needs a value", action)
		}
	case scrape.ActionPress:
		step.Target = c.parseValidated(target, func(name string) error {
			_, _, err := keyboard.ParseKey(name)
			return err
		})
	case scrape.ActionWait:
		step.Target = c.checkWaitTarget(scope, target)
	case scrape.ActionScroll:
		if on, isFlag := target.Bool(); isFlag && !on || bareNumberPattern.MatchString(target.Text) {
			c.errs.Add(target.Pos, "in a step, scroll takes a selector or true; repeat sets the maximum count")
		} else if !on {
			step.Target = scope.CheckElementSelector(target)
		}
	case scrape.ActionEval:
		step.Target = c.parseText(target)
	case scrape.ActionScreenshot:
		c.checkScreenshot(scope, target, &step)
	}
	return step
}

func (c *checker) checkScreenshot(scope expr.Scope, n *source.Node, step *RenderStep) {
	url := &expr.Var{Name: "url", Type: expr.Of(expr.String)}
	scope = scope.With("url", expr.RefVar(url))
	path := scope.CheckText(n)
	if path.IsInvalid() {
		return
	}
	step.Path = expr.NewLambda(expr.WrapFieldError(expr.ToOptional(path), step.At, "screenshot"), url)
	step.Directory = scope.ExtractBaseDir(n)
}

func (c *checker) checkCapture(scope expr.Scope, n *source.Node, r *Request) Capture {
	capture := Capture{At: n.Pos.String()}
	if !c.checkKeys(n, captureSchema) {
		c.routeMayBeHidden = true
		return capture
	}
	checkPatterns := func(key string) (patterns []string) {
		for _, pattern := range n.Get(key).Elements() {
			scope.CheckRegex(pattern)
			patterns = append(patterns, strings.TrimSuffix(pattern.Text, "\n"))
		}
		return patterns
	}
	capture.Allow, capture.Deny = checkPatterns("allow"), checkPatterns("deny")
	name := n.Get("page")
	if capture.Allow == nil || name == nil {
		c.reportMissingKey(n, "capture needs allow, a pattern for the URLs, and page, which handles the responses")
		c.routeMayBeHidden = true
	} else if page := c.resolvePage(name); page != nil {
		capture.Page = page.Page
		c.recordErrorRoute(name.Pos, page, r.With)
	}
	return capture
}

// listCapturePages returns the pages that the request entry n captures responses for. An unknown page is nil.
func (c *checker) listCapturePages(n *source.Node) (pages []*pageDecl) {
	for _, capture := range n.Get("render").Get("capture").Elements() {
		pages = append(pages, c.findPage(cmp.Or(capture.Get("page"), &source.Node{}).Text))
	}
	return pages
}

// ToConstant returns the options for a request that a command makes outside the spec's code. It leaves out the
// screenshots, and the steps whose value is computed, whose positions it returns. r may be nil.
func (r *Render) ToConstant() (constant *scrape.Render, omittedPositions []string) {
	if r == nil {
		return nil, nil
	}
	constant = &scrape.Render{Wait: r.Wait, Scroll: r.Scroll, Click: r.Click}
	for _, step := range r.Steps {
		converted := scrape.RenderStep{
			At: step.At, Action: step.Action, Target: step.Target, Collect: step.Collect, Repeat: step.Repeat,
			Optional: step.Optional,
		}
		switch {
		case step.Path != nil:
			continue
		case step.Value != nil && step.Value.Op != expr.OpLiteral:
			omittedPositions = append(omittedPositions, step.At)
			continue
		case step.Value != nil:
			converted.Value = step.Value.Name
		}
		constant.Steps = append(constant.Steps, converted)
	}
	for _, capture := range r.Captures {
		constant.Captures = append(constant.Captures,
			scrape.Capture{At: capture.At, Allow: capture.Allow, Deny: capture.Deny, Page: capture.Page.Name})
	}
	return constant, omittedPositions
}
