// Prints types.txt from the type declarations of the npm package schema-dts:
// npm install --no-save schema-dts && node types.js > types.txt
const fs = require("node:fs");
const path = require("node:path");

const directory = path.dirname(require.resolve("schema-dts"));
const declarations = fs.readFileSync(path.join(directory, "schema.d.ts"), "utf8");
const { version } = JSON.parse(fs.readFileSync(path.join(directory, "..", "package.json")));

console.log(`# Made by types.js from schema-dts ${version}. ` +
  `The vocabulary is that of https://schema.org, CC BY-SA 3.0.`);
console.log("# A type, then its direct subtypes.");
// A type is declared as the union of its own leaf and its direct subtypes.
for (const [, name, union] of declarations.matchAll(/^export type (\w+) = (.*);$/gm)) {
  const members = union.split(" | ");
  const subtypes = members.filter((member) => /^_?[A-Z\d]\w*$/.test(member) && !member.endsWith("Leaf"));
  if (members.includes(`${name}Leaf`) && subtypes.length > 0) {
    console.log([name, ...subtypes].map((type) => type.replace(/^_/, "")).join(" "));
  }
}
