// Package markdown converts HTML to Markdown. It is separate from package dom so that only the crawlers that use
// Markdown compile and link the converter.
package markdown

import (
	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"

	"github.com/spidergen/spidergen/runtime/dom"
)

// Convert returns node as CommonMark with tables. [dom.Node.CloneAsHTML] says how XML and text nodes are read.
func Convert(node dom.Node) string {
	text, err := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip)),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(table.WithHeaderPromotion(true), table.WithNewlineBehavior(table.NewlineBehaviorPreserve)),
	)).ConvertNode(prepareTree(node.CloneAsHTML())) // ConvertNode modifies the tree.
	if err != nil { // Only an invalid plugin configuration causes an error.
		return node.Lines()
	}
	return string(text)
}
