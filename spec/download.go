package spec

import (
	"strings"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

func (s *stepChecker) checkDownload(n *source.Node) {
	if !s.checkKeys(n, downloadSchema) {
		return
	}
	if !n.Has("from") || !n.Has("dir") {
		s.reportMissingKey(n, "download needs from (the field with the URL) and dir (the output directory)")
		return
	}
	from := s.resolveField(n.Get("from"))
	if from == nil {
		return
	}
	text := expr.Of(expr.String)
	d := &Download{
		Dir: s.checkText(s.globalScope, n.Get("dir"), "dir"), URLs: expr.ConcatTexts(s.readField(from)),
		URL: &expr.Var{Name: "url", Type: text}, Paths: &expr.Var{Name: "paths", Type: expr.ListOf(text)},
	}
	isList := from.Type.Equal(d.Paths.Type)
	if !isList && from.Type.Kind != expr.String {
		s.errs.Add(n.Get("from").Pos, "%s is %s, and download needs a url or a list of them", from.Name, from.Type)
	}
	if path := n.Get("path"); path != nil {
		d.Path = expr.WrapFieldError(expr.ToOptional(s.scope.With("it", expr.RefVar(d.URL)).CheckText(path)),
			path.Pos.String(), "path")
	}
	if name := n.Get("to"); name != nil {
		if to := s.resolveField(name); to != nil {
			paths := expr.RefVar(d.Paths)
			if !isList {
				paths = expr.SelectFirst(paths)
			}
			to.SetByPipeline = to.SetByPipeline || !s.fields[to].isAssigned
			d.Store = new(s.assignField(s.scope, to, paths, name.Pos))
		}
	}
	for _, entry := range s.parseNonNullEntries(n.Get("thumbnails"), "thumbnails") {
		size := s.parseSize(entry.Value)
		size.Name = entry.Name()
		if !spiderNamePattern.MatchString(size.Name) {
			s.errs.Add(entry.Key.Pos, "a thumbnail's name is used as a directory name: use letters, digits, - and _")
		}
		d.Thumbnails = append(d.Thumbnails, size)
	}
	if minimum := n.Get("min_size"); minimum != nil {
		d.MinSize = s.parseSize(minimum)
	}
	s.step.Download = d
}

// parseSize parses 200x100, [200, 100], or 200 for a square.
func (c *checker) parseSize(n *source.Node) Size {
	sides := n.Elements()
	if n.Is(source.Scalar) {
		width, height, both := strings.Cut(n.Text, "x")
		if !both {
			height = width
		}
		sides = []*source.Node{
			{Kind: source.Scalar, Pos: n.Pos, Text: width}, {Kind: source.Scalar, Pos: n.Pos, Text: height},
		}
	}
	if len(sides) != 2 {
		c.errs.Add(n.Pos, "a size is a width and a height, such as 200x100")
		return Size{}
	}
	const longestSide = 65_535
	return Size{Width: c.parseInt(sides[0], 1, longestSide), Height: c.parseInt(sides[1], 1, longestSide)}
}
