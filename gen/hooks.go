package gen

import (
	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec"
	"github.com/spidergen/spidergen/spec/expr"
)

// A hook may omit the context parameter and the error result. This file prints the adapters that
// give it the signature that the runtime expects.

func (p *printer) printHookName(hook *expr.Hook) jen.Code { return jen.Qual(p.hooksPath, hook.Name) }

func (p *printer) printHookCall(hook *expr.Hook, ctx jen.Code, args ...jen.Code) jen.Code {
	if hook.TakesContext {
		args = append([]jen.Code{ctx}, args...)
	}
	return jen.Add(p.printHookName(hook)).Call(args...)
}

// printAdapterBody prints statements that make call, and return otherResults followed by an error.
func printAdapterBody(hook *expr.Hook, call jen.Code, otherResults ...jen.Code) []jen.Code {
	if hook.ReturnsError {
		return []jen.Code{jen.Return(append(otherResults, call)...)}
	}
	return []jen.Code{call, jen.Return(append(otherResults, jen.Nil())...)}
}

func (p *printer) printPageHookCall(pageHook *spec.PageHook) jen.Code {
	defer p.extendSubject("hook")()
	hook := pageHook.Hook
	function := p.printHookName(hook)
	if hook.TakesContext || !hook.ReturnsError {
		body := printAdapterBody(hook, p.printHookCall(hook, callPage("Context"), jen.Id("page")))
		function = jen.Func().Params(jen.Id("page").Op("*").Qual(expr.CrawlPkg, "Page")).Error().Block(body...)
	}
	return jen.Qual(scrapePkg, "RunHook").Call(jen.Id("page"), p.printPosition(pageHook.At), function)
}

// printLifecycleHook prints an Open or Close hook, or nothing for nil.
func (p *printer) printLifecycleHook(hook *expr.Hook) jen.Code {
	switch {
	case hook == nil:
		return nil
	case hook.ReturnsError && hook.TakesContext:
		return p.printHookName(hook)
	}
	body := printAdapterBody(hook, p.printHookCall(hook, jen.Id("ctx")))
	return jen.Func().Params(contextParameter()).Error().Block(body...)
}

func (p *printer) printStepHook(hook *expr.Hook, item *expr.Var) jen.Code {
	if hook.ReturnsError && hook.TakesContext && hook.ReturnsKeep() && hook.Item != "" {
		return p.printHookName(hook)
	}
	call := p.printHookCall(hook, jen.Id("ctx"), p.printVariable(item))
	var body []jen.Code
	switch {
	case hook.ReturnsKeep() && hook.ReturnsError:
		body = []jen.Code{jen.Return(call)}
	case hook.ReturnsKeep():
		body = []jen.Code{jen.Return(call, jen.Nil())}
	default:
		body = printAdapterBody(hook, call, jen.True())
	}
	return jen.Func().Params(contextParameter(), p.printParameter(item)).Params(jen.Bool(), jen.Error()).Block(body...)
}
