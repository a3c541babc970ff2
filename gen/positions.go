package gen

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/spidergen/spidergen/spec/goname"
)

// positionsDirectory has the package that names the positions in the spec. No other generated file
// contains a line number, so moving lines in a spec changes only this package.
const positionsDirectory = "internal/at"

type positionTable struct {
	importPath string
	inline     bool
	entries    []positionEntry
	// names has the variable names by subject and position.
	names      map[[2]string]string
	takenNames goname.Set
}

type positionEntry struct {
	name, file string
	line       int
	// columnSuffix is ":12" for an entry that shares its line with another one, and otherwise empty.
	columnSuffix string
}

func newPositionTable(importPath string, inline bool) positionTable {
	return positionTable{
		importPath: importPath, inline: inline, names: map[[2]string]string{}, takenNames: goname.NewSet("specpos", "init"),
	}
}

var positionPattern = regexp.MustCompile(`^(?s)(.*?):([1-9]\d{0,8})(:\d+)?$`)

// printPosition prints the variable for a "file:line" position, which is named after the subject.
func (p *printer) printPosition(position string) jen.Code {
	table := &p.positions
	match := positionPattern.FindStringSubmatch(position)
	if match == nil || table.inline {
		return optionalString(position)
	}
	name := goname.Exported(p.subject)
	key := [2]string{name, position}
	if table.names[key] == "" {
		table.names[key] = table.takenNames.Reserve(name)
		line, _ := strconv.Atoi(match[2]) // positionPattern limits it to nine digits
		table.entries = append(table.entries, positionEntry{table.names[key], match[1], line, match[3]})
	}
	return jen.Qual(table.importPath, table.names[key])
}

func (table *positionTable) printFile(specFile string) *jen.File {
	file := newFile(table.importPath, "at", specFile)
	file.PackageComment(formatComment(
		`Package at has the "file:line" positions in the spec that messages and counters refer to.`,
		"Each is relative to the previous one, so inserting a line in the spec changes one line here."))
	slices.SortStableFunc(table.entries, func(a, b positionEntry) int {
		return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line))
	})
	var cursor string
	var previous positionEntry
	for _, entry := range table.entries {
		if cursor == "" || entry.file != previous.file {
			cursor = table.takenNames.Reserve(goname.Unexported(entry.file))
			previous.line = 0
			file.Line().Var().Id(cursor).Op("=").Qual(specposPkg, "NewCursor").Call(stringLiteral(entry.file)).Line()
		}
		declaration := file.Var().Id(entry.name).Op("=").Id(cursor).Dot("Advance").Call(jen.Lit(entry.line - previous.line))
		if entry.columnSuffix != "" {
			declaration.Op("+").Lit(entry.columnSuffix)
		}
		previous = entry
	}
	return file
}
