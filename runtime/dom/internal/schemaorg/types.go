// Package schemaorg has the type hierarchy of schema.org, and parses JSON-LD scripts as sites write them.
package schemaorg

import (
	_ "embed"
	"regexp"
	"slices"
	"strings"
	"sync"
)

//go:embed types.txt
var typeTable string

// parentTypes maps the lower-case name of a type to those of its direct supertypes.
var parentTypes = sync.OnceValue(func() map[string][]string {
	parents := map[string][]string{}
	for line := range strings.Lines(strings.ToLower(typeTable)) {
		if names := strings.Fields(line); names[0] != "#" {
			for _, child := range names[1:] {
				parents[child] = append(parents[child], names[0])
			}
		}
	}
	return parents
})

// TrimPrefix converts https://schema.org/Product and schema:Product to Product.
func TrimPrefix(typ string) string {
	typ = strings.Trim(typ, `"/ `)
	return typ[strings.LastIndexAny(typ, "/:#")+1:]
}

// IsSubtype reports whether typ is supertype or one of its subtypes. It ignores prefixes and letter case.
func IsSubtype(typ, supertype string) bool {
	return isSubtypeName(TrimPrefix(typ), TrimPrefix(supertype))
}

func isSubtypeName(name, supertype string) bool {
	return strings.EqualFold(name, supertype) ||
		slices.ContainsFunc(parentTypes()[strings.ToLower(name)], func(parent string) bool {
			return isSubtypeName(parent, supertype)
		})
}

var typeMember = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`@type[^:]{0,8}:\s*(\[[^\]]*|[^,}]*)`)
})

// MayDeclareType reports whether the text of an invalid script has a @type that is a subtype of typ.
func MayDeclareType(text, typ string) bool {
	isDelimiter := func(r rune) bool { return strings.ContainsRune("\"'\\&;,[ \t\r\n", r) }
	for _, match := range typeMember().FindAllStringSubmatch(text, -1) {
		for name := range strings.FieldsFuncSeq(match[1], isDelimiter) {
			if IsSubtype(name, typ) {
				return true
			}
		}
	}
	return false
}
