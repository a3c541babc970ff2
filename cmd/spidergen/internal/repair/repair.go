// Package repair finds the selectors of a spec that stopped working on a site's live pages, and proposes replacements.
//
// Each selector is run on the recorded page, to learn what it matched. Every location of the live page is then weighed
// against that, selectors are generated for the best locations, and each is scored on all samples. A replacement is
// proposed only if it clearly beats every other, and the compiled spider confirms it.
package repair

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/tool/replay"
	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
)

// Input is a spider with two recordings of the same requests.
type Input struct {
	Spider *spec.Spider
	// Live has the outcomes that Spider gives for its responses.
	Recorded, Live *replay.Recording
	// Replay compiles a changed spider, and returns Live with that spider's outcomes. optionalFields lists, by item
	// type, the fields whose absence must not reject an item.
	Replay func(spider *spec.Spider, optionalFields map[string][]string) (*replay.Recording, error)
}

// Report is the result of [Propose]. Its JSON is the output of `spidergen repair --json`.
type Report struct {
	Changes    []Change     `json:"changes"`
	Unresolved []Unresolved `json:"unresolved"`
	Skipped    []Skipped    `json:"skipped"`
	// Files holds the spec files that the changes apply to.
	Files []File `json:"-"`
}

// Selector is a selector in a spec file.
type Selector struct {
	Name string `json:"name"`
	File string `json:"file"`
	Line int    `json:"line,omitzero"`
	Text string `json:"selector,omitzero"`
}

// FormatLocation returns the selector's name and position, as in "Book.price (shop.yaml:9)".
func (s Selector) FormatLocation() string {
	if s.Line == 0 {
		return s.Name
	}
	return fmt.Sprintf("%s (%s:%d)", s.Name, s.File, s.Line)
}

// Change is a verified replacement of a selector. The values are the first that each selector gives.
type Change struct {
	Selector
	Replacement string   `json:"replacement"`
	OldValue    string   `json:"old_value"`
	NewValue    string   `json:"new_value"`
	Evidence    []string `json:"evidence"`
}

// Unresolved is a part of the spec that stopped working, and that is left unchanged.
type Unresolved struct {
	Selector
	Reason string `json:"reason"`
}

// Skipped is a live response that is not the recorded page, such as a block page.
type Skipped struct {
	Sample string `json:"sample"`
	Page   string `json:"page"`
	URL    string `json:"url"`
	Reason string `json:"reason"`
}

// repairer holds the state of one call of [Propose].
type repairer struct {
	Input
	samples []*sample
	targets []*target
	// patched holds the outcomes of the spider with all proposals applied.
	patched *replay.Recording
}

// Propose compares the recordings, and returns the changes that repair the spec. It writes no file.
func Propose(in Input) (*Report, error) {
	root, err := spec.LoadMerged(in.Spider)
	if err != nil {
		return nil, err
	}
	report := &Report{}
	r := &repairer{Input: in, targets: findTargets(in.Spider, root), patched: in.Live}
	r.samples, report.Skipped = loadSamples(in.Recorded, in.Live)
	for _, t := range r.targets {
		r.resolveTarget(t)
	}
	r.rejectCollisions()
	if err := r.verifyProposals(); err != nil {
		return nil, err
	}
	for _, t := range r.targets {
		at := Selector{t.name, t.node.Pos.File.Path, t.node.Pos.Line, t.selector}
		if p := t.proposal; p != nil {
			report.Changes = append(report.Changes, Change{at, p.selector, p.oldValue, p.newValue, p.reasons})
		} else if t.doubt != "" {
			report.Unresolved = append(report.Unresolved, Unresolved{at, t.doubt})
		}
	}
	report.Unresolved = slices.Concat(report.Unresolved, r.listUnexplainedLosses(),
		r.listUncheckedPages(report.Skipped))
	report.Files, err = listEdits(r.targets...).applyToFiles()
	return report, err
}

// resolveTarget sets t.proposal or t.doubt if its selector stopped working. The enclosing selectors come first, since
// they give its scopes.
func (r *repairer) resolveTarget(t *target) {
	if t.isResolved {
		return
	}
	t.isResolved = true
	var observations []*observation
	for _, at := range t.uses {
		if at.parent != nil {
			r.resolveTarget(at.parent)
		}
		for _, s := range r.samples {
			// A selector in an expression may have a fallback, so it has failed only if the outcome shows that.
			if s.pageName != at.page || !s.isMarkup() || t.language == expr.JSONPath || at.isInsideDoubt() ||
				t.call != "" && !isAnySubjectLost(s.expected, s.current) {
				continue
			}
			if o := t.observe(s, at); o != nil && len(o.scopes) > 0 {
				observations = append(observations, o)
			}
		}
	}
	if t.language == expr.JSONPath {
		t.resolveJSONPath(r.samples)
	} else if observations != nil {
		t.resolveMarkup(observations)
		t.observations = observations
	}
}

// isInsideDoubt reports whether an enclosing selector stopped working and has no replacement.
func (u use) isInsideDoubt() bool {
	return u.parent != nil && (u.parent.doubt != "" || slices.ContainsFunc(u.parent.uses, use.isInsideDoubt))
}

func (t *target) rejectProposal(reason string) {
	t.proposal, t.doubt = nil, "the replacement "+t.proposal.describe()+" "+reason
}

// rejectCollisions rejects a proposal that gives a field the element of another field, unless they shared one before.
func (r *repairer) rejectCollisions() {
	for _, t := range r.targets {
		for _, other := range r.targets {
			if t.proposal == nil || other == t || other.doubt != "" || t.kind > allValues || other.kind > allValues ||
				other.proposal != nil && other.proposal.score < t.proposal.score-minMargin {
				continue
			}
			if t.collidesWith(other) {
				t.rejectProposal("is also the value of " + other.name)
			}
		}
	}
}

// collidesWith reports whether the two targets had different values in every sample, and now have the same match.
func (t *target) collidesWith(other *target) bool {
	isSameMatch := false
	for _, o := range t.observations {
		i := slices.IndexFunc(other.observations, func(peer *observation) bool { return peer.sample == o.sample })
		if i < 0 {
			continue
		}
		if o.oldMatches[0].value == other.observations[i].oldMatches[0].value {
			return false
		}
		own, _ := t.selectMatches(o.live, o.scopes[0].Scope, t.compileCurrentSelector())
		others, _ := other.selectMatches(o.live, other.observations[i].scopes[0].Scope, other.compileCurrentSelector())
		isSameMatch = isSameMatch || len(own) > 0 && len(others) > 0 && own[0].value == others[0].value &&
			o.live.getFeatures(own[0].Location).outermost == o.live.getFeatures(others[0].Location).outermost
	}
	return isSameMatch
}

// listUnexplainedLosses names what the patched spider still lacks although no selector is in doubt, such as a field
// whose expression or JSON-LD property gives nothing.
func (r *repairer) listUnexplainedLosses() (unresolved []Unresolved) {
	reasons := map[string]string{}
	for _, s := range r.samples {
		outcome := r.patched.Samples[s.index].Outcome
		if outcome.Error != "" && s.expected.Error == "" {
			reasons["page "+s.pageName] = "it fails on the live response: " + outcome.Error
			continue
		}
		for _, subject := range listLostSubjects(s.expected, outcome) {
			isExplained := slices.ContainsFunc(r.targets, func(t *target) bool {
				return t.doubt != "" && t.isUsedOn(s.pageName) && (t.subject == subject || t.subject == "")
			})
			if !isExplained && r.isDeclared(subject) {
				reasons[subject] = fmt.Sprintf("the live response of %s gives none, and no selector explains that",
					r.Recorded.Samples[s.index].Name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(reasons)) {
		unresolved = append(unresolved, Unresolved{Selector{Name: name, File: r.Spider.File}, reasons[name]})
	}
	return unresolved
}

// isDeclared reports whether the spec still has subject. It is false for the keys of a map, which are data.
func (r *repairer) isDeclared(subject string) bool {
	for _, item := range r.Spider.Items {
		fieldName, ok := strings.CutPrefix(subject, item.Name+".")
		if subject == item.Name || ok && item.Field(fieldName) != nil {
			return true
		}
	}
	return slices.ContainsFunc(r.Spider.Pages, func(p *spec.Page) bool {
		return formatRequestSubject(p.Name) == subject
	})
}

func (t *target) isUsedOn(page string) bool {
	return slices.ContainsFunc(t.uses, func(at use) bool { return at.page == page })
}

// listUncheckedPages names the pages all of whose samples were skipped.
func (r *repairer) listUncheckedPages(skipped []Skipped) (unresolved []Unresolved) {
	for _, p := range r.Spider.Pages {
		i := slices.IndexFunc(skipped, func(s Skipped) bool { return s.Page == p.Name })
		if i >= 0 && !slices.ContainsFunc(r.samples, func(s *sample) bool { return s.pageName == p.Name }) {
			unresolved = append(unresolved, Unresolved{
				Selector{Name: "page " + p.Name, File: r.Spider.File},
				"all its live responses were skipped, so nothing is repaired",
			})
		}
	}
	return unresolved
}
