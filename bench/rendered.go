package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

// renderedTabCount is the concurrency of both crawlers: spidergen's default.
const renderedTabCount = 4

// renderedPage is empty until its script has fetched the product.
const renderedPage = `<!doctype html><title>Shop</title><link rel="stylesheet" href="/style/0">
<main>Loading...</main><script src="/script/0"></script>`

const renderedScript = `(async () => {
	const add = (parent, tag, properties) => Object.assign(parent.appendChild(document.createElement(tag)), properties);
	const product = await (await fetch(location.pathname.replace('product', 'data'))).json();
	const main = document.querySelector('main');
	main.replaceChildren();
	add(main, 'h1', {textContent: product.name});
	add(main, 'img', {src: '/photo.png'});
	add(main, 'p', {className: 'price', textContent: product.price});
	for (const review of product.reviews) add(main, 'p', {className: 'review', textContent: review});
})()`

// compareRendering crawls a client-rendered shop with spidergen and with Crawlee, on the same Chromium.
func compareRendering(h *harness) []comparison {
	browserPath, err := exec.LookPath("chromium")
	h.exitOnError(err)
	pageCount, tabCount := h.scaleCount(200), strconv.Itoa(renderedTabCount)
	startURL := h.serveRenderedShop(pageCount)
	spidergen := h.newSpidergenCandidate("spidergen", "rendered", startURL,
		"-s", "browser_path="+browserPath, "-s", "browser_tabs="+tabCount)
	crawlee := candidate{
		label: "Crawlee's PlaywrightCrawler", program: "node", startURL: startURL,
		args: []string{h.installCrawlee(), "--start", startURL, "--browser", browserPath, "--tabs", tabCount},
	}
	return []comparison{newComparison(fmt.Sprint(pageCount, " pages"), pageCount, spidergen, crawlee)}
}

// installCrawlee installs the peer's npm packages in the cache directory, and returns the path of its script.
func (h *harness) installCrawlee() string {
	directory := filepath.Join(h.benchDir, ".cache", "crawlee")
	h.exitOnError(os.MkdirAll(directory, 0o777))
	h.runCommand("peers/crawlee", "cp", "package.json", "crawl.js", directory)
	h.runCommand(directory, "npm", "install", "--ignore-scripts", "--no-audit", "--no-fund")
	return filepath.Join(directory, "crawl.js")
}

func (h *harness) serveRenderedShop(pageCount int) string {
	reviews := formatRange(`"Review %d: it arrived on time, and works as described.",`, 1, 30)
	return h.serveSite("127.0.0.1", func(name string, n int) (string, []byte) {
		switch name {
		case "index":
			return htmlType, formatRange(`<a href="/product/%d">product</a>`, 0, pageCount)
		case "product":
			return htmlType, []byte(renderedPage)
		case "script":
			return "text/javascript", []byte(renderedScript)
		case "style":
			return "text/css", []byte("main { max-width: 40rem } .review { border-top: 1px solid }")
		case "data":
			return "application/json",
				fmt.Appendf(nil, `{"name":"Product %d","price":"%[1]d.99","reviews":[%s"Last."]}`, n, reviews)
		}
		return "", nil
	}) + "/index/0"
}
