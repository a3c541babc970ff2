// Crawlee's implementation of specs/rendered.yaml. It blocks images, as spidergen does, and keeps no state on disk.
import {writeFileSync} from 'node:fs';
import {parseArgs} from 'node:util';
import {Configuration, LogLevel, PlaywrightCrawler, log} from 'crawlee';

const text = {type: 'string'};
const {values: args} = parseArgs({
  options: {start: text, browser: text, tabs: text, output: {...text, short: 'O'}},
});
log.setLevel(LogLevel.WARNING);

const lines = [];
const crawler = new PlaywrightCrawler({
  minConcurrency: Number(args.tabs),
  maxConcurrency: Number(args.tabs),
  launchContext: {launchOptions: {executablePath: args.browser}},
  browserPoolOptions: {useFingerprints: false},
  preNavigationHooks: [async ({blockRequests}, gotoOptions) => {
    gotoOptions.waitUntil = 'domcontentloaded';
    await blockRequests({urlPatterns: ['.png']});
  }],
  async requestHandler({page, request, enqueueLinks}) {
    if (request.label !== 'product') {
      await enqueueLinks({label: 'product'});
      return;
    }
    await page.waitForSelector('.price', {state: 'attached'});
    const product = await page.evaluate(() => ({
      url: location.href,
      name: document.querySelector('h1').textContent,
      price: document.querySelector('.price').textContent,
      reviews: [...document.querySelectorAll('.review')].map(review => review.textContent),
    }));
    lines.push(JSON.stringify(product) + '\n');
  },
}, new Configuration({persistStorage: false}));

await crawler.run([args.start]);
writeFileSync(args.output, lines.join(''));
