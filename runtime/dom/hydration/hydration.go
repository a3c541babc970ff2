// Package hydration decodes the data that JavaScript frameworks embed in a page: that of Next.js and of Nuxt 3.
package hydration

import (
	"errors"
	"fmt"

	"github.com/spidergen/spidergen/runtime/jsonv"
)

// Reporter records the error of a field.
type Reporter interface{ Fail(error) }

// Both formats share values by references, so a small input can stand for a huge tree.
const (
	maxDepth        = 1000
	maxGrowthFactor = 100
	minSizeLimit    = 1 << 20
	maxSizeLimit    = 256 << 20
	valueSize       = 16 // bytes
)

var errTooLarge = errors.New("its references expand beyond the limit of size or depth")

// expansion limits the replacement of references by their values.
type expansion[K comparable] struct {
	remainingSize int
	depth         int
	active        map[K]bool
	err           error
}

func newExpansion[K comparable](inputSize int) expansion[K] {
	return expansion[K]{remainingSize: min(minSizeLimit+maxGrowthFactor*inputSize, maxSizeLimit), active: map[K]bool{}}
}

// countValue counts one value with the given text, and reports whether the expansion may continue.
func (e *expansion[K]) countValue(text string) bool {
	if e.remainingSize -= valueSize + len(text); e.err == nil && (e.remainingSize < 0 || e.depth > maxDepth) {
		e.err = errTooLarge
	}
	return e.err == nil
}

// followReference returns expand(), or null if key is being expanded: JSON has no cycles.
func (e *expansion[K]) followReference(key K, expand func() jsonv.Value) jsonv.Value {
	if e.active[key] {
		return jsonv.Value{}
	}
	e.active[key] = true
	defer delete(e.active, key)
	return expand()
}

// expandChildren applies expand to the elements or members of v. It returns any other value unchanged.
func (e *expansion[K]) expandChildren(v jsonv.Value, expand func(jsonv.Value) jsonv.Value) jsonv.Value {
	e.depth++
	defer func() { e.depth-- }()
	switch v.Kind() {
	case jsonv.ArrayKind:
		return jsonv.ArrayOf(v.Elements(), expand)
	case jsonv.ObjectKind:
		var members []jsonv.Member
		for name, member := range v.All() {
			if e.countValue(name) {
				members = append(members, jsonv.Member{Name: name, Value: expand(member)})
			}
		}
		return jsonv.Object(members...)
	}
	e.countValue(v.String())
	return v
}

func reportResult(page Reporter, framework string, v jsonv.Value, err error) jsonv.Value {
	if err != nil {
		page.Fail(fmt.Errorf("the page's %s data cannot be read: %w", framework, err))
		return jsonv.Value{}
	}
	return v
}
