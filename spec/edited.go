package spec

import "github.com/spidergen/spidergen/spec/source"

// LoadEdited checks the spec in file after edit has changed its YAML tree, into which all that it extends is merged.
func LoadEdited(file string, edit func(root *source.Node)) (*Spider, error) {
	return loadAndCheck(file, func(root *source.Node, errs *source.Errors) *Spider {
		edit(root)
		return checkSpec(file, root, errs)
	})
}
