package jsonv

import (
	"slices"
	"strings"
	"unsafe"
)

// This file has the rules for linked data: values from JSON-LD or microdata, which sites write in several equivalent
// shapes. They are encoded and compared as they were written, so a cycle of references is never followed.

// The flags in Value.bits.
const (
	linkedFlag    = 1 << (iota + kindBits)
	referenceFlag // an object whose members are followed by a hidden one: the node that its @id refers to
	localizedFlag // a string that was written for readers
	codeFlag      // a null in place of JavaScript that is not a literal; its text is the source
	caselessFlag  // an object whose member names also match in another letter case
)

func (v Value) hasFlag(flag uint64) bool { return v.bits&flag != 0 }

func (v Value) withFlag(flag uint64) Value {
	v.bits |= flag
	return v
}

// withoutFlags returns v as plain JSON. Its children are unchanged.
func (v Value) withoutFlags() Value { return pack(v.Kind(), v.data, v.length()) }

// LocalizedString returns a string of linked data whose numbers follow the locale, such as the text of an element.
func LocalizedString(s string) Value { return String(s).withFlag(linkedFlag | localizedFlag) }

// IsLinkedLiteral reports whether v is a string of linked data that is a number with a decimal point in every locale.
func (v Value) IsLinkedLiteral() bool {
	if v.Kind() != StringKind || !v.hasFlag(linkedFlag) || v.hasFlag(localizedFlag) {
		return false
	}
	return Number(v.text()).Kind() == NumberKind
}

// Link returns a copy of v as linked data, in which clean has been applied to each string and its property. Get,
// Index, AsText and AsList then resolve references by @id within v, and treat a list and its first element alike. All,
// Elements and Text show the data as it was written.
func Link(v Value, clean func(property, text string) string) Value {
	l := linker{clean: clean, nodes: map[string]Value{}}
	linked := l.copyValue("", v)
	for _, reference := range l.references {
		reference.Value = l.nodes[reference.Name]
	}
	return linked
}

type linker struct {
	clean      func(property, text string) string
	nodes      map[string]Value // by @id, the definition with the most members
	references []*Member        // the hidden members, each named by its @id
}

func (l *linker) copyValue(property string, v Value) Value {
	switch {
	case v.IsNull() || v.hasFlag(linkedFlag):
		return v
	case v.Kind() == StringKind:
		v = String(l.clean(property, v.text()))
	case v.Kind() == ArrayKind:
		v = ArrayOf(v.elements(), func(element Value) Value { return l.copyValue(property, element) })
	case v.Kind() == ObjectKind:
		v = l.copyObject(v)
	}
	return v.withFlag(linkedFlag)
}

func (l *linker) copyObject(v Value) Value {
	members := append(make([]Member, 0, v.length()+1), v.members()...)
	for i := range members {
		members[i].Value = l.copyValue(members[i].Name, members[i].Value)
	}
	object := wrapMembers(members).withFlag(linkedFlag)
	id := v.Get("@id").text()
	if id == "" {
		return object
	}
	if !v.isStub() && object.length() > l.nodes[id].length() {
		l.nodes[id] = object
	}
	// Sites give different things the same @id, so an object with a type and properties stands only for itself.
	if v.length() > maxSmallObject || !v.isStub() && !v.Get("@type").IsNull() {
		return object
	}
	members = append(members, Member{Name: id})
	l.references = append(l.references, &members[v.length()])
	return object.withFlag(referenceFlag)
}

// isStub reports whether the object v has no property, but only an @id and a @type.
func (v Value) isStub() bool {
	return v.Kind() == ObjectKind && !slices.ContainsFunc(v.members(), func(member Member) bool {
		return member.Name != "@id" && member.Name != "@type"
	})
}

// getTarget returns the node that v refers to, or null.
func (v Value) getTarget() Value {
	if !v.hasFlag(referenceFlag) {
		return Value{}
	}
	return unsafe.Slice((*Member)(v.data), v.length()+1)[v.length()].Value
}

// IsReference reports whether v is linked data that only refers to a node that is defined elsewhere.
func (v Value) IsReference() bool { return !v.getTarget().IsNull() && v.isStub() }

func (v Value) dereference() Value {
	if v.IsReference() {
		return v.getTarget()
	}
	return v
}

// Single returns v where one value is needed. For linked data, that is the first element of a list that is not blank,
// and the @value of an object that has one.
func (v Value) Single() Value {
	if !v.hasFlag(linkedFlag) {
		return v
	}
	if v.Kind() == ArrayKind {
		for _, element := range v.elements() {
			if single := element.Single(); !single.IsNull() && single.length() > 0 {
				return single
			}
		}
		return Value{}
	}
	if literal, ok := v.lookupMember("@value"); ok {
		return literal.Single()
	}
	return v.dereference()
}

func isURL(text string) bool { return strings.HasPrefix(text, "/") || strings.Contains(text, "://") }

func (v Value) lookupLinkedMember(name string) (Value, bool) {
	if member, ok := v.lookupMember(name); ok {
		return member.dereference(), true
	}
	switch single := v.Single(); {
	case single.Kind() != StringKind:
		member, ok := single.lookupMember(name)
		if !ok {
			member, ok = single.getTarget().lookupMember(name)
		}
		return member.dereference(), ok
	case isURL(single.text()) && (name == "url" || name == "contentUrl"),
		!isURL(single.text()) && (name == "name" || name == "text"):
		return single, true // Sites write a thing as only its URL or its name.
	}
	return Value{}, false
}

// AsList returns v where a list is needed: its Elements, in which linked data has each reference replaced by its node.
func (v Value) AsList() []Value {
	if !v.hasFlag(linkedFlag) {
		return v.Elements()
	}
	return append([]Value{}, ArrayOf(v.Elements(), Value.dereference).elements()...)
}

// Count is Len, except that an object of linked data is a list of one.
func (v Value) Count() *int64 {
	if v.hasFlag(linkedFlag) && v.Kind() == ObjectKind {
		return new(int64(1))
	}
	return v.Len()
}

// findFirstText returns the first of the named members that is neither blank nor an object, or null.
func (v Value) findFirstText(names ...string) Value {
	for _, name := range names {
		if member := v.Get(name).Single(); member.text() != "" {
			return member
		}
	}
	return Value{}
}

// AsText returns v where text is needed: its Text or, for an object of linked data, its name or URL.
func (v Value) AsText() *string {
	if v = v.Single(); v.Kind() != ObjectKind || !v.hasFlag(linkedFlag) {
		return v.Text()
	}
	names := []string{"name", "url", "text"}
	switch v.Get("@type").Single().text() {
	case "ImageObject":
		names = []string{"url", "contentUrl", "name"}
	case "HowToStep":
		names = []string{"text", "name"}
	}
	if text := v.findFirstText(names...); !text.IsNull() || v.isStub() {
		return text.Text()
	}
	return v.Text()
}

// URL returns v where a URL is needed. For an object of linked data, that is its url, or null if it has none.
func (v Value) URL() Value {
	if v = v.Single(); v.Kind() != ObjectKind || !v.hasFlag(linkedFlag) {
		return v
	}
	url := v.findFirstText("url", "contentUrl")
	if id := v.Get("@id"); url.IsNull() && isURL(id.text()) && !strings.Contains(id.text(), "#") {
		return id
	}
	return url
}
