// Prints locales.txt from the CLDR data in Node.js: node locales.js > locales.txt
const letters = [..."abcdefghijklmnopqrstuvwxyz"];
const pairs = letters.flatMap((a) => letters.map((b) => a + b));
const regionNames = new Intl.DisplayNames("en", { type: "region", fallback: "none" });
const regions = pairs.map((p) => p.toUpperCase()).filter((r) => regionNames.of(r));
const isSupported = (tag) => new Intl.NumberFormat(tag).resolvedOptions().locale === tag;
const base = { calendar: "gregory", numberingSystem: "latn", timeZone: "UTC" };

// Returns the decimal mark and the order of date fields, as two columns.
function formatConventions(tag) {
  const mark = new Intl.NumberFormat(tag, base).formatToParts(1.5).find((p) => p.type === "decimal");
  const parts = new Intl.DateTimeFormat(tag, base).formatToParts(0);
  const order = parts.filter((p) => ["year", "month", "day"].includes(p.type)).map((p) => p.type[0]);
  return `${mark.value}\t${order.join("")}`;
}

// Lists the spellings of one part on each date, also with the letters that a pattern attaches to it.
function listNames(tags, type, styles, dates) {
  const formats = tags.flatMap((tag) => styles.map((style) => new Intl.DateTimeFormat(tag, { ...base, ...style })));
  return dates.map((date) => {
    const found = formats.flatMap((format) => {
      const parts = format.formatToParts(date);
      const i = parts.findIndex((p) => p.type === type);
      if (i < 0 || /\d/.test(parts[i].value)) return [];
      const getAffix = (part, pattern) =>
        (type === "month" && part?.type === "literal" ? part.value.match(pattern)[0] : "");
      return [parts[i].value, getAffix(parts[i - 1], /\p{L}*$/u) + parts[i].value + getAffix(parts[i + 1], /^\p{L}*/u)];
    });
    return [...new Set(found.map((name) => name.toLowerCase().replace(/\.$/, "").replace(/\s/g, " ")))].join(",");
  }).join(";");
}

const range = (n, f) => Array.from({ length: n }, (_, i) => f(i));
const listStyles = (type) => ["long", "short"].flatMap((width) => [
  { [type]: width },
  { month: "long", [type]: width, day: "numeric", year: "numeric" },
]);

console.log(`# Made by locales.js from Unicode CLDR ${process.versions.cldr}. ` +
  `Copyright Unicode, Inc.; Unicode License v3 (https://www.unicode.org/license.txt).`);
console.log("# tag, decimal mark, order of a date, " +
  "then for a language: months, weekdays, am and pm. A region is listed where it differs.");
for (const language of [...pairs, "ast", "ceb", "ckb", "fil", "kok", "yue"].filter(isSupported)) {
  const variants = [...regions, "419", "150", "001", "Latn", "Cyrl", "Hant"]
    .map((r) => `${language}-${r}`).filter(isSupported);
  const tags = [language, ...variants];
  console.log([
    language,
    formatConventions(language),
    listNames(tags, "month", listStyles("month"), range(12, (m) => Date.UTC(2024, m, 15))),
    listNames(tags, "weekday", listStyles("weekday"), range(7, (d) => Date.UTC(2024, 0, 7 + d))),
    listNames(tags, "dayPeriod", [{ hour: "numeric", hour12: true }], range(2, (h) => Date.UTC(2024, 0, 1, 9 + 6 * h))),
  ].join("\t"));
  for (const tag of variants.filter((tag) => formatConventions(tag) !== formatConventions(language))) {
    console.log(`${tag.toLowerCase()}\t${formatConventions(tag)}`);
  }
}
