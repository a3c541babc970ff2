package spec

import (
	"maps"
	"slices"

	"github.com/spidergen/spidergen/spec/expr"
	"github.com/spidergen/spidergen/spec/source"
)

func (c *checker) checkHooks() {
	if dir := c.root.Get("hooks"); dir != nil && c.errs.CheckScalar(dir) {
		c.spider.HooksDir = resolveSpecPath(dir)
		pkg, err := expr.LoadHooks(c.spider.HooksDir)
		if err != nil {
			c.errs.Add(dir.Pos, "%v", err)
			c.globalScope.HooksFailed = true
		}
		c.globalScope.Hooks = pkg.Hooks
		// The checker cannot see those patterns, so any of them may need backtracking.
		c.globalScope.NeedsBacktracking = c.globalScope.NeedsBacktracking || pkg.MayCompilePatterns
		c.spider.Open = c.checkHookRole(pkg.Hooks["Open"], expr.LifecycleRole, dir.Pos)
		c.spider.Close = c.checkHookRole(pkg.Hooks["Close"], expr.LifecycleRole, dir.Pos)
	}
	for _, name := range c.root.Get("middleware").Elements() {
		c.spider.Middleware = append(c.spider.Middleware, c.resolveHook(name, expr.MiddlewareRole))
	}
}

// resolveHook returns the hook that n names, or nil if it is unknown or its signature does not match role.
func (c *checker) resolveHook(n *source.Node, role expr.Role) *expr.Hook {
	name := c.parseText(n)
	hook := c.globalScope.Hooks[name]
	switch {
	case hook != nil || c.globalScope.HooksFailed || !n.Is(source.Scalar):
	case c.spider.HooksDir == "":
		c.errs.Add(n.Pos, "%s is a hook, so the spec needs hooks: the directory of its Go package", name)
	default:
		c.errs.AddUnknown(n.Pos, "hook", name, slices.Sorted(maps.Keys(c.globalScope.Hooks)))
	}
	return c.checkHookRole(hook, role, n.Pos)
}

func (c *checker) checkHookRole(hook *expr.Hook, role expr.Role, at source.Pos) *expr.Hook {
	if hook == nil {
		return nil
	}
	if err := hook.CheckRole(role); err != nil {
		c.errs.Add(at, "%v", err)
		return nil
	}
	return hook
}

// CheckItemsImportPath returns [Errors] if a pipeline hook takes an item type from a package other than
// itemsPath, the import path of the spider's generated items package.
func (s *Spider) CheckItemsImportPath(itemsPath string) error {
	var errs Errors
	for _, step := range s.Pipeline {
		if hook := step.Hook; hook != nil && hook.Item != "" && hook.ItemPkg != itemsPath {
			errs.Add(step.hookPos, "the hook %s takes *%s.%s, expected *%s.%[3]s",
				hook.Name, hook.ItemPkg, hook.Item, itemsPath)
		}
	}
	return errs.Err()
}
