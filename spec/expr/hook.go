package expr

import (
	"errors"
	"fmt"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Hook is an exported function of a spec's Go package. Its signature is parsed without type checking, because the
// package may import item types that are generated only after the spec is checked.
type Hook struct {
	Name         string
	TakesContext bool
	ReturnsError bool
	// Item and ItemPkg are the Go name and the import path of the item type that a pipeline hook takes.
	// They are empty for a hook that takes any item.
	Item, ItemPkg string

	// params and results exclude the context and the error. Each type is qualified by its full import path.
	params, results []string
	isGeneric       bool
	// signature is the signature as written, with its position, for error messages.
	signature string
}

// ReturnsKeep reports whether a pipeline hook returns a bool that keeps or drops the item.
func (h *Hook) ReturnsKeep() bool { return len(h.results) > 0 }

// HookPackage is the Go package that a spec's hooks key names.
type HookPackage struct {
	Hooks map[string]*Hook // its exported functions
	// MayCompilePatterns is true if it imports a runtime package that compiles regular expressions.
	MayCompilePatterns bool
}

// LoadHooks reads the Go package in dir.
func LoadHooks(dir string) (HookPackage, error) {
	if _, err := os.Stat(dir); err != nil {
		return HookPackage{}, err
	}
	pkg, err := build.ImportDir(dir, 0)
	if err != nil {
		return HookPackage{}, err
	}
	if pkg.Name == "main" {
		return HookPackage{}, fmt.Errorf("the hooks in %s are package main, which cannot be imported; "+
			"rename it to package hooks", dir)
	}
	hooks, files := map[string]*Hook{}, token.NewFileSet()
	for _, name := range append(pkg.GoFiles, pkg.CgoFiles...) {
		file, err := parser.ParseFile(files, filepath.Join(dir, name), nil, parser.SkipObjectResolution)
		if err != nil {
			return HookPackage{}, err
		}
		for _, decl := range file.Decls {
			if f, ok := decl.(*ast.FuncDecl); ok && f.Recv == nil && f.Name.IsExported() {
				hooks[f.Name.Name] = newHook(f, listImports(file), files.Position(f.Pos()))
			}
		}
	}
	return HookPackage{hooks, slices.Contains(pkg.Imports, RegexPkg) || slices.Contains(pkg.Imports, DomPkg)}, nil
}

func listImports(file *ast.File) map[string]string {
	imports := map[string]string{}
	for _, spec := range file.Imports {
		// Unquote cannot fail: the parser has validated the literal.
		importPath, _ := strconv.Unquote(spec.Path.Value)
		if spec.Name != nil {
			imports[spec.Name.Name] = importPath
		} else {
			imports[path.Base(importPath)] = importPath
		}
	}
	return imports
}

func newHook(f *ast.FuncDecl, imports map[string]string, at token.Position) *Hook {
	h := &Hook{
		Name: f.Name.Name, isGeneric: f.Type.TypeParams != nil,
		params: listQualifiedTypes(f.Type.Params, imports), results: listQualifiedTypes(f.Type.Results, imports),
		signature: fmt.Sprintf("%s%s (%s:%d)", f.Name.Name, strings.TrimPrefix(types.ExprString(f.Type), "func"),
			at.Filename, at.Line),
	}
	h.TakesContext = len(h.params) > 0 && h.params[0] == "context.Context"
	if h.TakesContext {
		h.params = h.params[1:]
	}
	h.ReturnsError = len(h.results) > 0 && h.results[len(h.results)-1] == "error"
	if h.ReturnsError {
		h.results = h.results[:len(h.results)-1]
	}
	if len(h.params) == 1 && strings.HasPrefix(h.params[0], "*") {
		if pkg, typeName, _ := strings.CutLast(h.params[0][1:], "."); path.Base(pkg) == "items" {
			h.Item = typeName
			h.ItemPkg = pkg
		}
	}
	return h
}

func listQualifiedTypes(fields *ast.FieldList, imports map[string]string) []string {
	if fields == nil {
		return nil
	}
	var qualified []string
	for _, field := range fields.List {
		for range max(1, len(field.Names)) {
			qualified = append(qualified, qualifyType(field.Type, imports))
		}
	}
	return qualified
}

func qualifyType(typ ast.Expr, imports map[string]string) string {
	switch typ := typ.(type) {
	case *ast.StarExpr:
		return "*" + qualifyType(typ.X, imports)
	case *ast.ArrayType:
		if typ.Len == nil {
			return "[]" + qualifyType(typ.Elt, imports)
		}
	case *ast.MapType:
		return "map[" + qualifyType(typ.Key, imports) + "]" + qualifyType(typ.Value, imports)
	case *ast.SelectorExpr:
		return imports[types.ExprString(typ.X)] + "." + typ.Sel.Name
	}
	return strings.ReplaceAll(types.ExprString(typ), "interface{}", "any")
}

// Role is a use of a hook outside an expression.
type Role int

// The roles.
const (
	PageRole Role = iota
	PipelineRole
	MiddlewareRole
	LifecycleRole
)

// CheckRole returns an error if the hook's signature does not match role.
func (h *Hook) CheckRole(role Role) error {
	params := strings.Join(h.params, ",")
	results := strings.Join(h.results, ",")
	var matches bool
	var expected string
	switch role {
	case PageRole:
		matches = params == "*"+CrawlPkg+".Page" && results == ""
		expected = "a page's hook is func(*crawl.Page) error"
	case PipelineRole:
		matches = (h.Item != "" || params == Runtime+"item.Item") && (results == "" || results == "bool")
		expected = "a pipeline's hook is func(*items.Name) (keep bool, err error), where each result is optional"
	case MiddlewareRole:
		matches = params == "*"+CrawlPkg+".Outgoing,"+CrawlPkg+".Next" && results == "*"+CrawlPkg+".Response" &&
			h.TakesContext && h.ReturnsError
		expected = "middleware is func(context.Context, *crawl.Outgoing, crawl.Next) (*crawl.Response, error)"
	case LifecycleRole:
		matches = params == "" && results == ""
		expected = "Open and Close are func(context.Context) error"
	}
	if !matches || h.isGeneric {
		return errors.New(expected + ", but this is " + h.signature)
	}
	return nil
}
