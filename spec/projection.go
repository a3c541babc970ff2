package spec

import (
	"reflect"

	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/spec/expr"
)

// ComputeProjection returns the members of its JSON response that the page reads, or nil for all.
func (page *Page) ComputeProjection() jsonv.Projection {
	if page.Format != "json" || page.Hook != nil {
		return nil
	}
	return expr.ComputeProjection(page.listTerms())
}

// listTerms returns the sequence of each loop variable of the page, and all its other terms. A term may be nil.
func (page *Page) listTerms() (terms []*expr.Term, loops map[*expr.Var]*expr.Term) {
	c := &termCollector{loops: map[*expr.Var]*expr.Term{}}
	c.collectTerms(reflect.ValueOf(*page))
	return c.terms, c.loops
}

// termCollector finds the terms of one page. It uses reflection, because a term that it missed in a new field of the
// model would read a missing value.
type termCollector struct {
	terms []*expr.Term
	loops map[*expr.Var]*expr.Term
}

func (c *termCollector) collectTerms(v reflect.Value) {
	if !v.IsValid() || !v.CanInterface() { // nil, or unexported and so never printed
		return
	}
	switch part := v.Interface().(type) {
	case *expr.Term:
		c.terms = append(c.terms, part)
		return
	case Range:
		c.loops[part.Var] = part.Over
		c.terms = append(c.terms, part.Digest)
		return
	case *Page, *expr.StructType: // these have cycles, and no term of this page
		return
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		c.collectTerms(v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			c.collectTerms(v.Field(i))
		}
	case reflect.Slice, reflect.Array, reflect.Map:
		for _, element := range v.Seq2() {
			c.collectTerms(element)
		}
	}
}
