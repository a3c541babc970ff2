package fn

import (
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/spidergen/spidergen/runtime/jsonv"
	"github.com/spidergen/spidergen/runtime/value"
)

// maxListLength limits the lists that ranges and days() generate.
const maxListLength = 1_000_000

// End is the upper bound of an open-ended slice, as in xs[1:].
const End = math.MaxInt64

// Len is len as an int64.
func Len[T any](list []T) int64 { return int64(len(list)) }

// Index returns list[i], or nil if i is out of range. A negative i counts from the end.
func Index[T any](list []T, i int64) *T {
	if i < 0 {
		i += Len(list)
	}
	if i < 0 || i >= Len(list) {
		return nil
	}
	return new(list[i])
}

// Slice is list[from:to]. Negative bounds count from the end, and both are clamped to the list.
func Slice[T any](list []T, from, to int64) []T {
	clamp := func(i int64) int64 {
		if i < 0 {
			i += Len(list)
		}
		return min(max(i, 0), Len(list))
	}
	from, to = clamp(from), clamp(to)
	if from >= to {
		return []T{}
	}
	return list[from:to:to]
}

// First returns the first element.
func First[T any](list []T) *T { return Index(list, 0) }

// Last returns the last element.
func Last[T any](list []T) *T { return Index(list, -1) }

// Map applies f to every element. See opt.FilterMap for an f with an optional result.
func Map[T, R any](list []T, f func(T) R) []R {
	results := make([]R, len(list))
	for i, x := range list {
		results[i] = f(x)
	}
	return results
}

// Filter returns the elements that satisfy predicate.
func Filter[T any](list []T, predicate func(T) bool) []T {
	filtered := []T{}
	for _, x := range list {
		if predicate(x) {
			filtered = append(filtered, x)
		}
	}
	return filtered
}

// Find returns the first element that satisfies predicate.
func Find[T any](list []T, predicate func(T) bool) *T {
	if i := slices.IndexFunc(list, predicate); i >= 0 {
		return new(list[i])
	}
	return nil
}

// Any reports whether some element satisfies predicate.
func Any[T any](list []T, predicate func(T) bool) bool { return slices.ContainsFunc(list, predicate) }

// All reports whether every element satisfies predicate.
func All[T any](list []T, predicate func(T) bool) bool {
	return !Any(list, func(x T) bool { return !predicate(x) })
}

// Count returns the number of elements that satisfy predicate.
func Count[T any](list []T, predicate func(T) bool) int64 { return Len(Filter(list, predicate)) }

// Uniq removes duplicates, and keeps the first occurrence.
func Uniq[T comparable](list []T) []T { return UniqBy(list, func(x T) T { return x }) }

// UniqBy is Uniq for elements that are duplicates if their keys are equal.
func UniqBy[T any, K comparable](list []T, key func(T) K) []T {
	seen := make(map[K]struct{}, len(list))
	return Filter(list, func(x T) bool {
		before := len(seen)
		seen[key(x)] = struct{}{}
		return len(seen) > before
	})
}

// Sort returns a stably sorted copy of list. order is "asc", the default, or "desc".
func Sort[T any](list []T, compare func(a, b T) int, order ...string) []T {
	return SortBy(list, func(x T) *T { return &x }, compare, order...)
}

// SortBy is Sort by a key. Elements whose key is missing come last in either order.
func SortBy[T, K any](list []T, key func(T) *K, compare func(a, b K) int, order ...string) []T {
	type keyed struct {
		key     *K
		element T
	}
	direction := 1
	if firstOrDefault(order, "asc") == "desc" {
		direction = -1
	}
	entries := Map(list, func(x T) keyed { return keyed{key(x), x} })
	slices.SortStableFunc(entries, func(a, b keyed) int {
		if a.key == nil || b.key == nil {
			return CompareBools(a.key == nil, b.key == nil)
		}
		return direction * compare(*a.key, *b.key)
	})
	return Map(entries, func(entry keyed) T { return entry.element })
}

// CompareBools orders false before true.
func CompareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

// Reverse returns a reversed copy of list.
func Reverse[T any](list []T) []T {
	reversed := Concat(list)
	slices.Reverse(reversed)
	return reversed
}

// Concat concatenates lists.
func Concat[T any](lists ...[]T) []T { return Flatten(lists) }

// Flatten concatenates a list of lists.
func Flatten[T any](lists [][]T) []T {
	if joined := slices.Concat(lists...); joined != nil {
		return joined
	}
	return []T{}
}

// FlattenJSON replaces arrays by their elements, at every depth, and omits nulls.
func FlattenJSON(list []jsonv.Value) []jsonv.Value { return appendFlattened([]jsonv.Value{}, list) }

func appendFlattened(flat, list []jsonv.Value) []jsonv.Value {
	for _, v := range list {
		if v.Kind() == jsonv.ArrayKind {
			flat = appendFlattened(flat, v.Elements())
		} else if !v.IsNull() {
			flat = append(flat, v)
		}
	}
	return flat
}

// GroupBy groups elements by key, in order of first occurrence. A missing key counts as "".
func GroupBy[T any](list []T, key func(T) *string) value.Map[[]T] {
	var groups value.Map[[]T]
	for _, x := range list {
		name := ""
		if k := key(x); k != nil {
			name = *k
		}
		var group []T
		if existing := groups.Get(name); existing != nil {
			group = *existing
		}
		groups.Set(name, append(group, x))
	}
	return groups
}

// Keys lists the keys of a map in order.
func Keys[V any](m value.Map[V]) []string { return m.Keys() }

// Values lists the values of a map in order.
func Values[V any](m value.Map[V]) []V { return m.Values() }

// Range lazily yields the integers from..to, both inclusive.
func Range(from, to int64) iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for n := from; n <= to; n++ {
			// Stopping at n == to avoids an overflow if to is the largest int64.
			if !yield(n) || n == to {
				return
			}
		}
	}
}

// RangeOf is Range for optional bounds. It is empty if a bound is nil.
func RangeOf(from, to *int64) iter.Seq[int64] {
	if from == nil || to == nil {
		return Range(1, 0)
	}
	return Range(*from, *to)
}

// RangeList is Range as a list. More than maxListLength elements are an error.
func (e *Env) RangeList(from, to int64) []int64 {
	if from <= to && uint64(to-from) >= maxListLength {
		e.Fail(fmt.Errorf("%d..%d is a list of more than %d numbers, which only `for` can take", from, to, maxListLength))
		return []int64{}
	}
	return slices.AppendSeq([]int64{}, Range(from, to))
}

// ZipLists returns the pairs of the elements of a and b that have the same index. It ends with the shorter list.
func ZipLists[T any](a, b []T) [][]T {
	pairs := make([][]T, min(len(a), len(b)))
	for i := range pairs {
		pairs[i] = []T{a[i], b[i]}
	}
	return pairs
}
