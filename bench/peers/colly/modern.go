package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"regexp"
	"slices"
	"strings"

	"github.com/PuerkitoBio/goquery"
	"github.com/andybalholm/cascadia"
	"github.com/gocolly/colly/v2"
	"golang.org/x/net/html"
)

var encodedFields = flag.String("fields", "", "the fields of the workload modern, as JSON")

type field struct {
	Name, CSS, JSONLDType string
	IsList                bool
	matcher               goquery.Matcher
	attr                  string // "" for the element's text
}

// registerModern compiles each selector once, which OnHTML does not, and parses with scripting disabled as spidergen
// does.
func registerModern(c *crawler) {
	var fields []field
	exitOnError(json.Unmarshal([]byte(*encodedFields), &fields))
	for i, f := range fields {
		css, attr, _ := strings.Cut(strings.TrimSuffix(f.CSS, ")"), "::attr(")
		switch {
		case f.JSONLDType != "":
			css = `script[type*="ld+json"], [itemscope][itemtype$="/` + f.JSONLDType + `"]`
		case attr != "":
			css += "[" + attr + "]"
		default:
			css = f.CSS
		}
		fields[i].matcher, fields[i].attr = cascadia.MustCompile(css), attr
		if f.CSS != "" && !f.IsList {
			fields[i].matcher = goquery.SingleMatcher(fields[i].matcher)
		}
	}
	c.OnResponse(func(r *colly.Response) {
		root, err := html.ParseWithOptions(bytes.NewReader(r.Body), html.ParseOptionEnableScripting(false))
		exitOnError(err)
		document := goquery.NewDocumentFromNode(root)
		if r.Request.URL.String() == c.startURL {
			for _, link := range document.Find("a").EachIter() {
				c.visitOnce(r.Request.AbsoluteURL(link.AttrOr("href", "")))
			}
			return
		}
		if bytes.Contains(r.Body, []byte("<template")) {
			document.Find("template:not([shadowrootmode]):not([shadowroot])").Empty()
		}
		item := map[string]any{"url": r.Request.URL.String()}
		for _, f := range fields {
			item[f.Name] = f.extractValue(document.FindMatcher(f.matcher))
		}
		c.writeItem(item)
	})
}

func (f *field) extractValue(matches *goquery.Selection) any {
	if f.JSONLDType != "" {
		return slices.ContainsFunc(matches.Nodes, func(n *html.Node) bool {
			return n.Data != "script" || n.FirstChild != nil && scriptHasType(n.FirstChild.Data, f.JSONLDType)
		})
	}
	texts := []string{}
	for _, match := range matches.EachIter() {
		var text strings.Builder
		if f.attr != "" {
			text.WriteString(match.AttrOr(f.attr, ""))
		} else {
			writeVisibleText(&text, match.Nodes[0])
		}
		texts = append(texts, strings.TrimSpace(text.String()))
	}
	switch {
	case f.IsList:
		return texts
	case len(texts) == 0:
		return nil
	}
	return texts[0]
}

// scriptHasType searches the text of a script that is not valid JSON.
func scriptHasType(script, typeName string) bool {
	var data any
	if json.Unmarshal([]byte(script), &data) != nil {
		return strings.Contains(script, `"`+typeName+`"`)
	}
	return hasType(data, typeName)
}

func hasType(data any, typeName string) bool {
	switch data := data.(type) {
	case []any:
		return slices.ContainsFunc(data, func(element any) bool { return hasType(element, typeName) })
	case map[string]any:
		types, isList := data["@type"].([]any)
		if !isList {
			types = []any{data["@type"]}
		}
		for _, t := range types {
			if name, _ := t.(string); strings.EqualFold(name[strings.LastIndexByte(name, '/')+1:], typeName) {
				return true
			}
		}
		for _, member := range data {
			if hasType(member, typeName) {
				return true
			}
		}
	}
	return false
}

var (
	unrenderedTags = strings.Fields("audio canvas desc iframe metadata noscript script style title video")
	hiddenStyle    = regexp.MustCompile(`(?i)display\s*:\s*none`)
)

// writeVisibleText leaves out the descendants that a browser does not display, as spidergen does.
func writeVisibleText(text *strings.Builder, parent *html.Node) {
	isHidden := func(a html.Attribute) bool {
		return a.Key == "hidden" || a.Key == "style" && hiddenStyle.MatchString(a.Val)
	}
	for n := range parent.ChildNodes() {
		switch {
		case n.Type == html.TextNode:
			text.WriteString(n.Data)
		case !slices.Contains(unrenderedTags, n.Data) && !slices.ContainsFunc(n.Attr, isHidden):
			writeVisibleText(text, n)
		}
	}
}
