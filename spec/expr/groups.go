package expr

import "github.com/spidergen/spidergen/spec/source"

// CheckGroups checks an each with split_at. It returns the list of groups, and the scope to use inside each.
func (s Scope) CheckGroups(each, splitAt *source.Node) (*Term, Scope) {
	members := s.CheckEach(each)
	start := s.checkInnerSelector(splitAt)
	if !members.IsInvalid() && !members.Type.Equal(nodesType) {
		s.Errors.Add(splitAt.Pos, "split_at groups HTML or XML nodes, but each gives a %s", members.Type)
		members = NewInvalid()
	}
	if s.Doc != nil {
		s.Doc.RecordFullRead()
	}
	s.inGroup = true
	return CallFunc(nodesType, DomPkg, "SplitAt", members, start), s
}

// CheckGroupRows is CheckRows for an each with split_at. It also returns the scope to use inside each.
func (s Scope) CheckGroupRows(each, splitAt *source.Node) (*Term, *Var, Scope) {
	groups, inner := s.CheckGroups(each, splitAt)
	return countRows(groups, each), newElementVar(groups, "group"), inner
}
