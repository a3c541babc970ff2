package spec

import (
	"slices"
	"strings"
)

// DescribeCarriedValues lists the names and types of the values that requests pass to p. Jobs
// store the result, to detect queued requests that are incompatible with a changed spec.
func (p *Page) DescribeCarriedValues() string {
	var values []string
	for _, field := range p.Carried.Type.Struct.Fields {
		values = append(values, field.Name+" "+field.Type.String())
	}
	slices.Sort(values)
	return strings.Join(values, ", ")
}
