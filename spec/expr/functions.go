package expr

import (
	"sync"

	"github.com/expr-lang/expr/ast"

	"github.com/spidergen/spidergen/runtime/fn"
)

var (
	builtinsOnce sync.Once
	builtinTable map[string]builtin
)

// getBuiltins returns the built-in functions. A package-level map would be an initialization cycle, because they
// check nested calls.
func getBuiltins() map[string]builtin {
	builtinsOnce.Do(func() { builtinTable = newBuiltins() })
	return builtinTable
}

func newBuiltins() map[string]builtin {
	const pure, fails = false, true
	text := stringType
	maybeText := stringType.AsOptional()
	texts := ListOf(stringType)
	days := ListOf(Of(Date))
	return map[string]builtin{
		"css":    {1, 2, newSelectorCheck(CSS)},
		"xpath":  {1, 2, newSelectorCheck(XPath)},
		"json":   {1, 2, newSelectorCheck(JSONPath)},
		"re":     {1, 2, (*call).checkRe},
		"reAll":  {1, 2, (*call).checkRe},
		"exists": {1, 1, (*call).checkExists},
		"header": {1, 1, newResponseCheck("Header")},
		"cookie": {1, 1, newResponseCheck("Cookie")},
		"link":   {1, 1, newResponseCheck("Link")},
		"jsonld": {1, 2, (*call).checkJSONLD},
		"table":  {1, 3, (*call).checkTable},

		"article":  {0, 1, (*call).checkArticle},
		"chunks":   {2, 2, (*call).checkChunks},
		"nextData": {0, 0, (*call).checkNextData},
		"nuxtData": {0, 0, (*call).checkNuxtData},

		"trim":       defineBuiltin("Trim", text, pure, 1, String, String),
		"trimPrefix": defineBuiltin("TrimPrefix", text, pure, 2, String, String),
		"trimSuffix": defineBuiltin("TrimSuffix", text, pure, 2, String, String),
		"upper":      defineBuiltin("Upper", text, pure, 1, String),
		"lower":      defineBuiltin("Lower", text, pure, 1, String),
		"title":      defineBuiltin("Title", text, pure, 1, String),
		"split":      defineBuiltin("Split", texts, pure, 2, String, String, Int),
		"replace":    defineBuiltin("Replace", maybeText, fails, 3, String, String, String, Int),
		"indexOf":    defineBuiltin("IndexOf", intType, pure, 2, String, String),
		"unescape":   defineBuiltin("Unescape", text, pure, 1, String),
		"unaccent":   defineBuiltin("Unaccent", text, pure, 1, String),
		"text":       {1, 1, (*call).checkText},
		"join":       {1, 2, (*call).checkJoin},
		"pad":        {2, 3, (*call).checkPad},
		"reReplace":  {3, 3, (*call).checkReReplace},
		"reSplit":    {2, 2, (*call).checkReSplit},
		"sha1":       {1, 1, newEncodingCheck("SHA1")},
		"sha256":     {1, 1, newEncodingCheck("SHA256")},
		"md5":        {1, 1, newEncodingCheck("MD5")},
		"hmac":       {2, 3, (*call).checkHMAC},
		"hex":        {1, 1, (*call).checkHex},

		"len":     {1, 1, (*call).checkLen},
		"first":   {1, 1, newElementCheck("First")},
		"last":    {1, 1, newElementCheck("Last")},
		"map":     {2, 2, (*call).checkMap},
		"filter":  {2, 2, (*call).checkFilter},
		"find":    {2, 2, (*call).checkFind},
		"any":     {2, 2, newQuantifierCheck("Any")},
		"all":     {2, 2, newQuantifierCheck("All")},
		"count":   {1, 2, (*call).checkCount},
		"uniq":    {1, 1, (*call).checkUniq},
		"sort":    {1, 2, (*call).checkSort},
		"sortBy":  {2, 3, (*call).checkSortBy},
		"reverse": {1, 1, (*call).checkReverse},
		"flatten": {1, 1, (*call).checkFlatten},
		"concat":  {1, unlimitedArgs, (*call).checkConcat},
		"groupBy": {2, 2, (*call).checkGroupBy},
		"keys":    {1, 1, (*call).checkKeysOrValues},
		"values":  {1, 1, (*call).checkKeysOrValues},
		"merge":   {2, unlimitedArgs, (*call).checkMerge},
		"omit":    {2, unlimitedArgs, (*call).checkOmit},
		"zip":     {2, 2, (*call).checkZip},

		"min":   {1, unlimitedArgs, newMinMaxCheck("Min")},
		"max":   {1, unlimitedArgs, newMinMaxCheck("Max")},
		"sum":   {1, 2, (*call).checkSum},
		"abs":   {1, 1, (*call).checkAbs},
		"round": {1, 2, (*call).checkRound},
		"ceil":  {1, 1, newRoundingCheck("Ceil")},
		"floor": {1, 1, newRoundingCheck("Floor")},

		"int":        {1, 1, (*call).checkInt},
		"float":      {1, 1, (*call).checkConversion},
		"decimal":    {1, 1, (*call).checkConversion},
		"string":     {1, 1, (*call).checkString},
		"date":       {1, 2, (*call).checkDateOrTime},
		"datetime":   {1, 2, (*call).checkDateOrTime},
		"toJSON":     {1, 1, func(c *call) *Term { return formatJSON(c.checkArg(0)) }},
		"fromJSON":   defineBuiltin("FromJSON", jsonType, fails, 1, String),
		"toBase64":   {1, 1, newEncodingCheck("ToBase64")},
		"fromBase64": defineBuiltin("FromBase64", maybeText, fails, 1, String),

		"now":       {0, 0, func(*call) *Term { return CallPageMethod(Of(Time), "Now") }},
		"today":     {0, 0, func(*call) *Term { return CallPageMethod(Of(Date), "Today") }},
		"duration":  {1, 1, (*call).checkDuration},
		"addDays":   {2, 2, newDateShiftCheck("AddDays")},
		"addMonths": {2, 2, newDateShiftCheck("AddMonths")},
		"strftime":  {2, 2, (*call).checkStrftime},
		"days":      defineBuiltin("Days", days, fails, 2, Date, Date, Int),
		"months":    defineBuiltin("Months", days, pure, 2, Date, Date),

		"absURL":     {1, 1, (*call).checkAbsURL},
		"queryParam": defineBuiltin("QueryParam", maybeText, pure, 2, String, String),
		"segment":    {1, 1, (*call).checkSegment},
		"raw": {1, 1, func(c *call) *Term {
			return c.reportError("raw(...) must enclose a whole value in a url, as in ${raw(path)}")
		}},

		"lines": {1, 1, newFileReadCheck("ReadLines", stringType)},
		"csv":   {1, 1, newFileReadCheck("ReadCSV", jsonType)},
	}
}

// checkInput returns the input of a selecting function: the first of two arguments, or nil for the current node.
func (c *call) checkInput() *Term {
	if len(c.args) == 2 {
		return c.checkArg(0)
	}
	return nil
}

func (c *call) lastIndex() int { return len(c.args) - 1 }

func newSelectorCheck(language Language) func(*call) *Term {
	return func(c *call) *Term {
		text, ok := c.expectStringLiteral(c.lastIndex(), "a selector")
		if !ok {
			return NewInvalid()
		}
		return c.applySelector(newSelector(text, c.pos(c.args[c.lastIndex()]), language), c.checkInput())
	}
}

func (c *call) checkRe() *Term {
	pattern, _ := c.checkPattern(c.args[c.lastIndex()])
	found := c.applyPattern(pattern, c.checkInput(), c.pos(c.node))
	if c.name == "reAll" {
		return asList(found)
	}
	return firstMatch(found)
}

func (c *call) checkExists() *Term {
	t := c.checkArg(0)
	switch {
	case t.Op == OpLiteral && t.Type.Kind == String:
		return c.reportError("a string always exists; for a selector, write exists(css(%q))", t.Name)
	case t.isSelectorCall("All"):
		return CallMethod(boolType, t.Args[0], "Exists", t.Args[1])
	case isPlainList(t):
		return applyOperator(boolType, ">", CallFunc(Of(GoInt), "", "len", OrZero(t)), newIntLiteral(0))
	}
	return Not(newMissingTest(t))
}

func newResponseCheck(method string) func(*call) *Term {
	return func(c *call) *Term {
		if c.Doc == nil {
			return c.reportError("there is no response here for %s to read", c.name)
		}
		if method == "Link" {
			c.Doc.ReadCount++
		}
		return lift1(c.expectArg(0, stringType), func(name *Term) *Term {
			return CallPageMethod(stringType.AsOptional(), method, name)
		})
	}
}

func (c *call) checkJoin() *Term {
	args := []*Term{c.applyToList(func(list *Term) *Term { return c.convertToTexts(list, c.pos(c.args[0])) })}
	if len(c.args) == 2 {
		args = append(args, c.expectArg(1, stringType))
	}
	return lift(func(args ...*Term) *Term {
		return markVariadic(CallFunc(stringType, FnPkg, "Join", args...))
	}, args...)
}

func (c *call) checkPad() *Term {
	args := []*Term{c.convertToText(c.checkArg(0), c.pos(c.args[0])), c.expectArg(1, intType)}
	if len(c.args) == 3 {
		args = append(args, c.expectArg(2, stringType))
	}
	return lift(func(args ...*Term) *Term {
		return markVariadic(callFallible(stringType.AsOptional(), "Pad", args...))
	}, args...)
}

func (c *call) checkReReplace() *Term {
	pattern, compiled := c.checkPattern(c.args[1])
	replacement := c.expectArg(2, stringType)
	if compiled != nil && replacement.Op == OpLiteral {
		if err := compiled.CheckReplacement(replacement.Name); err != nil {
			return c.reportErrorAt(c.args[2], "%v", err)
		}
	}
	return lift(func(args ...*Term) *Term {
		return callFallible(stringType.AsOptional(), "ReReplace", args...)
	}, c.expectArg(0, stringType), pattern, replacement)
}

func (c *call) checkReSplit() *Term {
	pattern, _ := c.checkPattern(c.args[1])
	return lift(func(args ...*Term) *Term {
		return callFallible(ListOf(stringType), "ReSplit", args...)
	}, c.expectArg(0, stringType), pattern)
}

// newEncodingCheck returns the checker of a function that hashes or encodes its argument's text.
func newEncodingCheck(goName string) func(*call) *Term {
	return func(c *call) *Term {
		return lift1(c.convertToText(c.checkArg(0), c.pos(c.args[0])), func(text *Term) *Term {
			return CallFunc(stringType, FnPkg, goName, text)
		})
	}
}

func (c *call) checkConversion() *Term {
	return c.Convert(c.checkArg(0), Target{Name: c.name}, c.pos(c.args[0]))
}

// checkInt truncates a number, as the Expr language does. Text must contain an integer.
func (c *call) checkInt() *Term {
	switch t := firstMatch(c.checkArg(0)); t.Type.Kind {
	case Float, Decimal:
		return roundToInt(t, "Truncate")
	case JSON:
		return callFallible(intType.AsOptional(), "TruncateOf", t)
	}
	return c.checkConversion()
}

func (c *call) checkString() *Term {
	if t := firstMatch(c.checkArg(0)); t.Type.Elem != nil || t.Type.Kind == Struct {
		return formatJSON(t)
	}
	return c.checkConversion()
}

func formatJSON(t *Term) *Term {
	return lift1(toOptionalJSON(toJSON(t)), func(v *Term) *Term { return CallFunc(stringType, FnPkg, "ToJSON", v) })
}

func (c *call) checkDateOrTime() *Term {
	target := Target{Name: c.name}
	if len(c.args) == 2 {
		formats := c.args[1:]
		if list, ok := formats[0].(*ast.ArrayNode); ok {
			formats = list.Nodes
		}
		inner := call{c.expression, c.node, c.name, formats, map[int]*Term{}}
		for i := range formats {
			format, ok := inner.expectStringLiteral(i, "a format")
			if !ok {
				return NewInvalid()
			}
			if err := fn.CheckFormat(format); err != nil {
				return c.reportErrorAt(formats[i], "%v", err)
			}
			target.Formats = append(target.Formats, format)
		}
	}
	t := c.checkArg(0)
	converted := c.Convert(t, target, c.pos(c.args[0]))
	switch {
	case t.Op != OpLiteral || t.Type.Kind != String:
		return converted
	case !c.canParse(t.Name, target):
		return c.reportErrorAt(c.args[0], "%q is not a %s", t.Name, c.name)
	}
	return markInfallible(converted)
}

func (c *call) checkDuration() *Term {
	if t := c.checkArg(0); t.Op == OpLiteral && t.Type.Kind == String &&
		fn.NewEnv(c.ParseOptions, nil).Duration(t.Name) == nil {
		return c.reportErrorAt(c.args[0], "%q is not a duration such as 90s, 1h30m or 7d", t.Name)
	}
	return c.checkConversion()
}

func newDateShiftCheck(goName string) func(*call) *Term {
	return func(c *call) *Term {
		t, method := c.checkArg(0), goName+"ToTime"
		if t.Type.Kind != Time {
			t, method = c.expectAt(t, Of(Date), c.args[0]), goName
		}
		return lift(func(args ...*Term) *Term {
			return callFallible(t.Type.AsOptional(), method, args...)
		}, t, c.expectArg(1, intType))
	}
}

func (c *call) checkStrftime() *Term {
	format := c.expectArg(1, stringType)
	if format.Op == OpLiteral {
		if err := fn.CheckStrftime(format.Name); err != nil {
			return c.reportErrorAt(c.args[1], "%v", err)
		}
	}
	return lift(func(args ...*Term) *Term {
		return callFallible(stringType.AsOptional(), "Strftime", args...)
	}, c.expectArg(0, Of(Time)), format)
}

func (c *call) checkAbsURL() *Term {
	ref := firstMatch(c.checkArg(0))
	if ref.Type.Kind != JSON {
		ref = c.expectArg(0, stringType)
	}
	return c.Convert(ref, Target{Name: "url"}, c.pos(c.args[0]))
}

func (c *call) checkSegment() *Term {
	return lift1(c.convertToText(c.checkArg(0), c.pos(c.args[0])), func(text *Term) *Term {
		return CallFunc(stringType, URLPkg, "EscapeSegment", text)
	})
}

// newFileReadCheck returns the checker of a function that reads a file one record at a time.
func newFileReadCheck(method string, record Type) func(*call) *Term {
	return func(c *call) *Term {
		if !c.AllowFiles {
			return c.reportError("%s reads a file, which is allowed only in for", c.name)
		}
		path := c.expectArg(0, stringType)
		if !path.IsInvalid() && !path.isConstant() && c.Doc != nil {
			return c.reportErrorAt(c.args[0],
				"a scraped value must not choose a file to read; the path must be a literal or a param")
		}
		records := CallPageMethod(Of(Opaque), method, OrZero(path))
		list := CallFunc(ListOf(record), OptPkg, "EmptyIfNil", CallFunc(ListOf(record), "slices", "Collect", records))
		list.iterator = records
		return list
	}
}
