"""Each workload in Scrapy: scrapy runspider spider.py -a workload=NAME -a base=URL -O FILE."""

from datetime import date
from email.utils import parsedate_to_datetime
from urllib.parse import urldefrag, urlsplit

import scrapy
from scrapy.linkextractors import LinkExtractor
from scrapy.utils.iterators import xmliter_lxml
from scrapy.utils.sitemap import Sitemap


def get_text(response, selector):
    return response.css(selector)[:1].xpath("normalize-space()").get()


class Bench(scrapy.Spider):
    name = "bench"
    custom_settings = {
        "CONCURRENT_REQUESTS": 32,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 32,
        "LOG_LEVEL": "ERROR",
        "TELNETCONSOLE_ENABLED": False,
    }
    link_extractor = LinkExtractor(allow=r"\.html(#.*)?$")

    async def start(self):
        self.allowed_host = urlsplit(self.base).netloc
        yield scrapy.Request(self.base, getattr(self, f"parse_{self.workload}"))

    def parse_docs(self, response):
        yield {
            "url": response.url,
            "title": get_text(response, "title"),
            "h1": get_text(response, "h1"),
            "sections": response.css("h2, h3").xpath("normalize-space()").getall(),
            "code": get_text(response, "div pre"),
        }
        for url in {urldefrag(link.url).url for link in self.link_extractor.extract_links(response)}:
            if urlsplit(url).netloc == self.allowed_host:
                yield scrapy.Request(url, self.parse_docs)

    def parse_shop(self, response):
        yield from response.follow_all(css="a.product", callback=self.parse_product)

    def parse_product(self, response):
        main = response.css("main")
        item = {
            "url": response.url,
            "name": get_text(main, "h1"),
            "tags": main.css(".tags li::text").getall(),
            "photo": response.urljoin(main.css("img.photo::attr(src)").get()),
        }
        for name in "brand sku colour material origin summary".split():
            item[name] = get_text(main, f".{name}")
        for name in "stock reviews width height depth warranty price list_price shipping rating weight".split():
            item[name] = float(main.css(f".{name}::text").re_first(r"\d+(?:\.\d+)?"))
        for name in ("added", "ships"):
            item[name] = date.fromisoformat(text(main, f".{name}"))
        for name in ("boxed", "returns"):
            item[name] = get_text(main, f".{name}") == "true"
        yield item

    def parse_api(self, response):
        page = response.json()
        for p in page["products"]:
            yield {"id": p["id"], "name": p["name"], "price": p["price"], "tags": p["tags"], "stock": p["stock"]["count"]}
        if response.url == self.base:
            yield from response.follow_all(map(str, range(2, page["pages"] + 1)), self.parse_api)

    def parse_feed(self, response):
        for entry in xmliter_lxml(response, "item"):
            published = parsedate_to_datetime(entry.xpath("pubDate/text()").get())
            yield {
                "id": int(entry.xpath("guid/text()").get()),
                "title": entry.xpath("title/text()").get(),
                "link": entry.xpath("link/text()").get(),
                "published": published.strftime("%Y-%m-%dT%H:%M:%SZ"),
                "summary": entry.xpath("description/text()").get(),
            }

    def parse_sitemaps(self, response):
        sitemap = Sitemap(response.body)
        callback = self.parse_sitemaps if sitemap.type == "sitemapindex" else self.parse_title
        for entry in sitemap:
            yield scrapy.Request(entry["loc"], callback)

    def parse_title(self, response):
        yield {"url": response.url, "title": get_text(response, "title")}
