// Prints phrases.txt from the CLDR data in Node.js: node phrases.js > phrases.txt
const languages = require("node:fs").readFileSync(`${__dirname}/locales.txt`, "utf8").match(/^[a-z]+(?=\t)/gm);
const units = { y: "year", M: "month", w: "week", d: "day", h: "hour", m: "minute", s: "second" };
const variants = { en: ["en-GB", "en-CA", "en-AU"], es: ["es-MX"], pt: ["pt-PT"], sr: ["sr-Latn"], zh: ["zh-Hant"] };
const base = { numberingSystem: "latn", timeZone: "UTC" };

// The words that replace the numbers from 1 up, as in "an hour ago". An empty word omits the number.
const numberWords = {
  en: ["a|an|one", ..."two three four five six seven eight nine ten eleven twelve".split(" ")],
  de: ["einem|einer"], fr: ["un|une"], es: ["un|una"], it: ["un|una"], pt: ["um|uma"], nl: ["een"],
  sv: ["en|ett"], da: ["en|et"], nb: ["en|ett"], no: ["en|ett"], ro: ["o|un"], tr: ["bir"],
  ru: [""], uk: [""], pl: [""], cs: [""], sk: [""], fi: [""],
};

// Common phrases that CLDR does not have.
const additions = {
  en: {
    "0s": "just now,right now,moments ago,a moment ago,seconds ago,a few seconds ago,few seconds ago",
    "-2D": "day before yesterday", "2D": "day after tomorrow",
    "-#h": "# hrs ago", "-#m": "# mins ago", "-#s": "# secs ago", "-#w": "# wks ago", "-#y": "# yrs ago",
    "#h": "# hour from now,# hours from now", "#d": "# day from now,# days from now",
    "#w": "# week from now,# weeks from now", "#M": "# month from now,# months from now",
    "#y": "# year from now,# years from now", "#m": "# minute from now,# minutes from now",
    "@0": "midnight", "@12": "noon,midday", "@0-11": "morning", "@12-17": "afternoon", "@18-23": "evening,tonight",
    "@21-5": "night",
  },
  de: {
    "0s": "gerade eben,soeben", "@0": "mitternacht", "@11-13": "mittag", "@4-10": "früh", "@9-11": "vormittag",
    "@13-17": "nachmittag", "@18-23": "abend", "@22-5": "nacht",
  },
  fr: { "0s": "à l instant", "@0": "minuit", "@12": "midi", "@21-5": "nuit" },
  es: { "0s": "ahora mismo,hace un momento", "@0": "medianoche", "@12": "mediodía" },
  it: { "@0": "mezzanotte", "@12": "mezzogiorno" },
  pt: {
    "-#y": "# ano atrás,# anos atrás", "-#M": "# mês atrás,# meses atrás", "-#w": "# semana atrás,# semanas atrás",
    "-#d": "# dia atrás,# dias atrás", "-#h": "# hora atrás,# horas atrás", "-#m": "# minuto atrás,# minutos atrás",
    "@0": "meia noite", "@12": "meio dia",
  },
  nl: { "@0": "middernacht" },
  ru: { "0s": "только что", "@0": "полночь", "@12": "полдень" },
  zh: {
    "0s": "刚刚,剛剛", "-3D": "大前天", "3D": "大后天,大後天", "@18-23": "晚,晚间,晚間,傍晚",
    "@4-10": "早,早上,早晨", "@11-13": "中午", "@21-5": "深夜",
  },
  ja: { "0s": "たった今", "@21-5": "深夜" },
  ko: { "0s": "방금,방금 전" },
};

const normalize = (text) => text.toLowerCase().replace(/[^\p{L}\p{M}#]+/gu, " ").trim();

// Calls add with a code such as -#d (that many days ago) or -1D (yesterday) for each relative time.
function listRelativeTimes(tag, words, add) {
  for (const style of ["long", "short", "narrow"]) {
    const numeric = new Intl.RelativeTimeFormat(tag, { ...base, style });
    const named = new Intl.RelativeTimeFormat(tag, { ...base, style, numeric: "auto" });
    for (const [code, unit] of Object.entries(units)) {
      for (const count of Array.from({ length: 26 }, (_, i) => i + 1).flatMap((n) => [-n, n])) {
        const text = numeric.format(count, unit);
        if (/[-+−]\s*\d/.test(text)) continue; // only the sign gives the direction
        add(/\d/.test(text) ? `${count < 0 ? "-" : ""}#${code}` : count + code, text.replace(/\d+/, "#"));
        for (const word of style === "long" ? words[Math.abs(count) - 1]?.split("|") ?? [] : []) {
          add(count + code, text.replace(/\d+/, word));
        }
      }
      for (const count of { d: [-2, -1, 0, 1, 2], s: [0], h: [], m: [] }[code] ?? [-1, 1]) {
        const text = named.format(count, unit);
        if (!/\d/.test(text)) add(count + code.replace("d", "D"), text);
      }
    }
  }
}

// Calls add with a code such as @18-23 (the first and the last hour) for each part of the day.
function listDayParts(tag, add) {
  const formats = [{}, { hour: "numeric", hour12: true }]
    .map((style) => new Intl.DateTimeFormat(tag, { ...base, ...style, dayPeriod: "long" }));
  for (const format of formats) {
    const names = Array.from({ length: 24 }, (_, hour) =>
      format.formatToParts(Date.UTC(2024, 0, 1, hour, 30)).find((p) => p.type === "dayPeriod")?.value ?? "");
    for (const name of new Set(names)) {
      const first = names.findIndex((n, hour) => n === name && names.at(hour - 1) !== name);
      const last = names.findIndex((n, hour) => n === name && names[(hour + 1) % 24] !== name);
      if (first < 0 || /^[ap]m$/i.test(name)) continue;
      add(`@${first}-${last}`, name);
      const noun = name.match(/\s([\p{Script=Latin}-]{4,})$/u)?.[1]; // "soir" of "du soir"
      if (noun) add(`@${first}-${last}`, noun);
    }
  }
}

console.log(`# Made by phrases.js from Unicode CLDR ${process.versions.cldr}. ` +
  `Copyright Unicode, Inc.; Unicode License v3 (https://www.unicode.org/license.txt).`);
console.log("# A language, then code=phrases: -#d is that many days ago, 1w in one week, @18-23 a part of the day.");
for (const language of languages) {
  const entries = new Map();
  const add = (code, phrase) => entries.set(code, (entries.get(code) ?? new Set()).add(normalize(phrase)));
  for (const [code, phrases] of Object.entries(additions[language] ?? {})) {
    phrases.split(",").forEach((phrase) => add(code, phrase));
  }
  for (const tag of [language, ...variants[language] ?? []]) {
    listRelativeTimes(tag, numberWords[language] ?? [], add);
    listDayParts(tag, add);
  }
  console.log([language, ...[...entries].map(([code, phrases]) => `${code}=${[...phrases].join(",")}`)].join("\t"));
}
