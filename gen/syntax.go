package gen

import (
	"strings"
	"unicode"

	"github.com/dave/jennifer/jen"
)

// This file has constructors for Go syntax that do not depend on a spider.

// keyValue is an element of a struct literal. It is omitted if value is nil.
type keyValue struct {
	key   string
	value jen.Code
}

// maxInlineFields is the number of fields up to which structLiteral uses a single line.
const maxInlineFields = 2

func printKeyValues(fields ...keyValue) (elements []jen.Code) {
	for _, field := range fields {
		if field.value != nil {
			elements = append(elements, jen.Id(field.key).Op(":").Add(field.value))
		}
	}
	return elements
}

// structLiteral returns the braces and fields of a struct literal, without the type.
func structLiteral(fields ...keyValue) *jen.Statement {
	elements := printKeyValues(fields...)
	if len(elements) > maxInlineFields {
		return multilineLiteral(elements...)
	}
	return jen.Values(elements...)
}

// inlineStructLiteral is structLiteral on one line, whatever the number of fields.
func inlineStructLiteral(fields ...keyValue) *jen.Statement {
	return jen.Values(printKeyValues(fields...)...)
}

// multilineLiteral returns braces with one element per line.
func multilineLiteral(elements ...jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}, elements...)
}

// multilineCall returns parentheses with one argument per line.
func multilineCall(args ...jen.Code) *jen.Statement {
	return jen.Custom(jen.Options{Open: "(", Close: ")", Separator: ",", Multi: true}, args...)
}

// stringLiteral returns a string literal, which is raw if that avoids escapes.
func stringLiteral(text string) jen.Code {
	if strings.ContainsAny(text, `"\`) && !strings.Contains(text, "`") && replaceUnprintable(text) == text {
		return jen.Op("`" + text + "`")
	}
	return jen.Lit(text)
}

func printEach[T any](list []T, printElement func(T) jen.Code) []jen.Code {
	printed := make([]jen.Code, len(list))
	for i, element := range list {
		printed[i] = printElement(element)
	}
	return printed
}

func nilIfAbsent(code jen.Code) jen.Code {
	if code == nil {
		return jen.Nil()
	}
	return code
}

// The optional constructors return nil for a zero value, so that a struct literal omits the field.

func optionalString(text string) jen.Code {
	if text == "" {
		return nil
	}
	return stringLiteral(text)
}

func optionalBool(value bool) jen.Code {
	if !value {
		return nil
	}
	return jen.True()
}

func optionalInt[N int | int64](n N) jen.Code {
	if n == 0 {
		return nil
	}
	return jen.Lit(int(n))
}

func optionalStrings(list []string) jen.Code {
	if list == nil {
		return nil
	}
	return jen.Index().String().Values(printEach(list, stringLiteral)...)
}

func optionalSlice(elementType jen.Code, elements []jen.Code) jen.Code {
	if len(elements) == 0 {
		return nil
	}
	return jen.Index().Add(elementType).Add(multilineLiteral(elements...))
}

const maxCommentWidth = 110

// formatComment joins phrases, which may be arbitrary text from a spec, into a word-wrapped comment.
func formatComment(phrases ...string) string {
	var lines []string
	line := "//"
	for word := range strings.FieldsSeq(replaceUnprintable(strings.Join(phrases, " "))) {
		// gofmt would take a line that starts with +build for a build constraint.
		if len(line)+1+len(word) > maxCommentWidth && line != "//" && word[0] != '+' {
			lines = append(lines, line)
			line = "//"
		}
		line += " " + word
	}
	return strings.Join(append(lines, line), "\n")
}

// replaceUnprintable replaces line breaks and other unprintable characters with spaces.
func replaceUnprintable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text)
}
