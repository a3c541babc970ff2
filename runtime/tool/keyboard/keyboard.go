// Package keyboard parses the key names of the press step, for both the compiler and the browser.
package keyboard

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spidergen/spidergen/runtime/tool/suggest"
)

// Modifiers is a set of modifier keys, with the bits of the DevTools protocol.
type Modifiers int64

// The modifier keys.
const (
	Alt Modifiers = 1 << iota
	Control
	Meta
	Shift
)

var modifiersByName = map[string]Modifiers{"Alt": Alt, "Control": Control, "Meta": Meta, "Shift": Shift}

// runesByName maps the names of KeyboardEvent.key to the runes by which chromedp's package kb identifies the keys.
var runesByName = map[string]rune{
	"Enter": '\r', "Tab": '\t', "Escape": '\u001b', "Backspace": '\b', "Delete": '\u007f', "Space": ' ',
	"ArrowDown": '\u0301', "ArrowLeft": '\u0302', "ArrowRight": '\u0303', "ArrowUp": '\u0304',
	"End": '\u0305', "Home": '\u0306', "PageDown": '\u0307', "PageUp": '\u0308',
}

// ParseKey parses a key name or a printable ASCII character, with any modifiers before it, as in "Control+Enter".
func ParseKey(text string) (key rune, modifiers Modifiers, err error) {
	name := text
	for {
		prefix, rest, isCombination := strings.Cut(name, "+")
		if !isCombination || prefix == "" {
			break
		}
		if modifiersByName[prefix] == 0 {
			return 0, 0, fmt.Errorf("unknown modifier key %q; expected Alt, Control, Meta or Shift", prefix)
		}
		name, modifiers = rest, modifiers|modifiersByName[prefix]
	}
	if len(name) == 1 && IsPrintable(rune(name[0])) {
		return rune(name[0]), modifiers, nil
	}
	if key, isKnown := runesByName[name]; isKnown {
		return key, modifiers, nil
	}
	names := slices.Sorted(maps.Keys(runesByName))
	hint := suggest.FormatHint(name, names)
	if hint == "" {
		hint = "; expected one ASCII character, or one of " + strings.Join(names, ", ")
	}
	return 0, 0, fmt.Errorf("unknown key name %q%s", name, hint)
}

// IsPrintable reports whether a key of a US keyboard types the character.
func IsPrintable(character rune) bool { return character >= ' ' && character <= '~' }
