package dom

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// The building blocks of generated pages. A repeated entry is chosen more often.
var (
	containerTags = strings.Fields(`div div div p p span b i em a a h1 h2 h3 pre ul dl table select form button svg x-y
		noscript template ruby object dialog font nobr datalist`)
	allowedChildren = map[string][]string{
		"ul":       {"li"},
		"dl":       {"dt", "dd"},
		"table":    {"tr", "tr", "tbody", "thead", "caption", "colgroup", "td"},
		"tbody":    {"tr"},
		"thead":    {"tr"},
		"tr":       {"td", "th"},
		"select":   {"option", "optgroup"},
		"optgroup": {"option"},
		"datalist": {"option"},
		"svg":      {"g", "use", "title", "desc", "svg"},
		"g":        {"g", "use"},
		"colgroup": {"col"},
		"ruby":     {"rt", "rp", "b"},
	}
	childlessTags   = []string{"title", "desc", "option", "col"}
	optionalEndTags = []string{"p", "li", "dt", "dd", "td", "th", "tr", "tbody", "option", "colgroup"}
	attributeLists  = []string{
		"", "", "", "", "", " class=x", ` CLASS="w x"`, " id='y'", " href=/1", ` xlink:href="#2"`, ` class="&#120;"`,
		` href="/3" id=y`, " itemscope itemtype=T", " itemprop=p", " shadowrootmode=open",
	}
	leafMarkup = []string{
		"a", "a", "\n", "x < y", "<br>", "<hr>", "<img src=1.png>", "<input id=q>", "<!-- <h1> -->",
		"<script>if (a<b) '<p>'</script>", "<textarea><b></textarea>", "<base href=/b/>", `<area href="a?b&amp;c">`,
		"<area HREF='a&copy=1&lt;'>", "<area href=\"a\r\nb\" href=2>", "<area href>",
		"<picture><source srcset=2.png><img></picture>", "<img>", "<noscript><img src=3.png></noscript>",
		"<script>a\r\nb</script>", "<style></style>",
	}
	invalidMarkup = []string{
		"</p>", "</div>", "</b>", "</a>", "</li>", "</td>", "</tr>", "</table>", "</span>", "</h2>", "</form>", "</br>",
		"</body>", "</html>", "</head>", "</svg>", "</select>", "</dd>", "</ul>",
		"<li>", "<td>", "<tr>", "<dd>", "<col>", "<option>", "<b>", "<a href=open>", "<p>", "<body class=x>",
		"<html lang=de>", "<head>", "<frameset>", "<math>", "<svg/>", "<div/>", "<script/>", "<title>", "<plaintext>",
		"<!-->", "<![CDATA[ > <b> ]]>", "</>", "</ x>", "<a/href=s>", "<a = href=e>", `</div a=">">`, "<!DOCTYPE x>",
		"<?php ?>", "<script><!--<script></script>--></script>", "<style></style1><i></style>", "<input type=hidden>",
		"<image src=i>", "<xmp><a href=no></xmp>", "<noembed><h1></noembed>", "text", "&#32;",
		"\x00", "<b\x00 class=x\x00>",
		"<title/>", "<iframe/>", "<style><![CDATA[ <script/> ]]></style>", "<!--!>", "<!-- --!>", `<a href="cut`,
	}
	headMarkup = []string{
		"<title>T &amp; t</title>", "<meta id=m>", "<script>1</script>", "<noscript><link></noscript>",
		"<noscript><img src=p></noscript>", "</head>", "\n", "<base href=h>",
	}
)

type pageGenerator struct {
	strings.Builder
	random    *rand.Rand
	errorRate float64
}

// generatePage returns a page of valid nesting, with markup errors at the probability errorRate.
func generatePage(random *rand.Rand, errorRate float64) string {
	g := &pageGenerator{random: random, errorRate: errorRate}
	g.WriteString(g.chooseOne("", "<!DOCTYPE html>", "<!doctype html>\n<!-- c -->"))
	g.WriteString(g.chooseOne("", "<html lang=en>", "<html>\n<head>", "<head>"))
	for range random.IntN(4) {
		g.WriteString(g.chooseOne(headMarkup...))
	}
	g.WriteString(g.chooseOne("", "<body>", "</head><body class=w>", "</head>\n<BODY>") + "<div>")
	g.writeChildren("div", 5)
	g.WriteString(g.chooseOne("", "</div>", "</div></body></html>\n"))
	return g.String()
}

func (g *pageGenerator) chooseOne(choices ...string) string {
	return choices[g.random.IntN(len(choices))]
}

func (g *pageGenerator) shouldMakeError() bool { return g.random.Float64() < g.errorRate }

func (g *pageGenerator) writeChildren(parent string, depth int) {
	for range g.random.IntN(5) {
		tag := g.chooseOne(containerTags...)
		switch {
		case g.shouldMakeError():
			g.WriteString(g.chooseOne(invalidMarkup...))
		case allowedChildren[parent] != nil:
			tag = g.chooseOne(allowedChildren[parent]...)
		case depth == 0 || g.random.IntN(3) == 0:
			g.WriteString(g.chooseOne(leafMarkup...))
			continue
		}
		_, _ = fmt.Fprintf(g, "<%s%s>", tag, g.chooseOne(attributeLists...))
		if depth > 0 && !slices.Contains(childlessTags, tag) {
			g.writeChildren(tag, depth-1)
		}
		omitEndTag := tag == "col" || g.shouldMakeError() ||
			slices.Contains(optionalEndTags, tag) && g.random.IntN(3) == 0
		if !omitEndTag {
			_, _ = fmt.Fprintf(g, "</%s>", tag)
		}
	}
}

// mutatePage deletes, duplicates or swaps up to three tags of page, and truncates one result in four.
func mutatePage(random *rand.Rand, page string) string {
	tokens := strings.Split(page, "<")
	for range 1 + random.IntN(3) {
		i, j := random.IntN(len(tokens)), random.IntN(len(tokens))
		switch random.IntN(3) {
		case 0:
			tokens = slices.Delete(tokens, i, i+1)
		case 1:
			tokens = slices.Insert(tokens, i, tokens[j])
		default:
			tokens[i], tokens[j] = tokens[j], tokens[i]
		}
	}
	page = strings.Join(tokens, "<")
	return page[:min(len(page), random.IntN(4*len(page)))]
}

// tagFamilies are groups of names whose parsing rules interact.
var tagFamilies = [][]string{
	strings.Fields("div p span b i a em nobr font h1 h2 pre br"),
	strings.Fields("div p b a span li ul dd dt dl button noscript address dialog h2 hr"),
	strings.Fields("table tr td th tbody thead caption colgroup col b a p form input div"),
	strings.Fields("select option optgroup input hr div b p button ruby rt rp rb rtc"),
	strings.Fields("svg math g use desc title foreignObject mi a b p div style table td font image"),
	strings.Fields("html head body title meta base link noscript script style template p noframes"),
	strings.Fields("form div span p b table td template object marquee a li"),
}

// generateRandomTags returns start tags, end tags and text in any order, from two families.
func generateRandomTags(random *rand.Rand) string {
	g := &pageGenerator{random: random}
	names := slices.Concat(tagFamilies[random.IntN(len(tagFamilies))], tagFamilies[random.IntN(len(tagFamilies))])
	random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	names = names[:3+random.IntN(8)]
	g.WriteString(g.chooseOne("", "<!doctype html>") + g.chooseOne("", "<div>", "<div><div>", "<div><section><div>"))
	var opened []string
	for range 2 + random.IntN(30) {
		switch name, choice := g.chooseOne(names...), random.IntN(20); {
		case choice < 10:
			_, _ = fmt.Fprintf(g, "<%s%s%s>", name, g.chooseOne(attributeLists...), g.chooseOne("", "", "", "", " /"))
			opened = append(opened, name)
		case choice < 14 && len(opened) > 0:
			g.WriteString("</" + opened[len(opened)-1] + ">")
			opened = opened[:len(opened)-1]
		case choice < 16:
			g.WriteString("</" + name + ">")
		case choice < 19:
			g.WriteString(g.chooseOne("a", " ", "\n", "<!--c-->", "</div>", "<h1>t</h1>", "<span class=x></span>"))
		default:
			g.WriteString(g.chooseOne(invalidMarkup...))
		}
	}
	return g.String()
}
