package parser

import (
	"strings"

	"golang.org/x/net/html"
)

const (
	spareNodes, maxChunkNodes    = 2, 256
	minChunkBytes, maxChunkBytes = 32, 4096
)

// treeAllocator allocates the nodes and the text of a tree in chunks. One reachable node keeps its whole chunk alive,
// and all that the chunk points to, so two trees never share a chunk.
type treeAllocator struct {
	nodes                []html.Node // the current chunk; its length is the number of nodes in use
	text                 strings.Builder
	nodeCount, byteCount int // of the current tree
	// The size of the previous tree predicts that of the current one.
	previousNodeCount, previousByteCount int
}

func (a *treeAllocator) startTree() {
	*a = treeAllocator{previousNodeCount: a.nodeCount, previousByteCount: a.byteCount}
}

func (a *treeAllocator) newNode(nodeType html.NodeType, data string) *html.Node {
	if len(a.nodes) == cap(a.nodes) {
		a.nodes = make([]html.Node, 0, min(max(a.previousNodeCount+spareNodes, a.nodeCount), maxChunkNodes))
	}
	a.nodes = a.nodes[:len(a.nodes)+1]
	n := &a.nodes[len(a.nodes)-1]
	a.nodeCount++
	n.Type, n.Data = nodeType, data
	return n
}

// freeNode makes n available again if it is the newest node. Nothing may refer to n.
func (a *treeAllocator) freeNode(n *html.Node) {
	if last := len(a.nodes) - 1; last >= 0 && n == &a.nodes[last] {
		*n = html.Node{}
		a.nodes = a.nodes[:last]
		a.nodeCount--
	}
}

func (a *treeAllocator) newString(text []byte) string {
	if len(text) > maxChunkBytes/4 {
		return string(text)
	}
	if a.text.Cap()-a.text.Len() < len(text) {
		a.text.Reset()
		a.text.Grow(min(max(a.previousByteCount, a.byteCount, len(text), minChunkBytes), maxChunkBytes))
	}
	a.byteCount += len(text)
	a.text.Write(text)
	return a.text.String()[a.text.Len()-len(text):]
}

// nameCache returns the same string for a repeated name. A collision costs one allocation.
type nameCache [256]string

func (c *nameCache) intern(name []byte) string {
	var hash uint8
	for _, b := range name {
		hash = hash*31 + b
	}
	if c[hash] != string(name) {
		c[hash] = string(name)
	}
	return c[hash]
}
