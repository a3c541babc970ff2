package expr

import "slices"

// This file checks index and #index. A loop or a function literal gets a variable for the index only if it is read.

// readIndex returns the index of the element v in its list.
func (v *Var) readIndex() *Term {
	if v.Index == nil {
		v.Index = &Var{Name: "index", Type: intType}
	}
	return RefVar(v.Index)
}

// WithLoopElement is WithElement for an each. It also defines index, unless another variable has that name.
func (s Scope) WithLoopElement(element *Var) Scope {
	s.loopElement = element
	return s.WithElement(element)
}

// bindIndexes returns the arguments of a list function, in which a function literal that reads the index of its element
// gets it as a parameter.
func bindIndexes(args []*Term) []*Term {
	i := slices.IndexFunc(args, func(arg *Term) bool {
		return arg.Op == OpLambda && len(arg.Params) == 1 && arg.Params[0].Index != nil
	})
	if i < 0 {
		return args
	}
	return slices.Replace(slices.Clone(args), i, i+1, CallFunc(Of(Opaque), FnPkg, "WithIndex", addIndexParam(args[i])))
}

func addIndexParam(lambda *Term) *Term {
	indexed := *lambda
	indexed.Params = []*Var{lambda.Params[0].Index, lambda.Params[0]}
	return &indexed
}
