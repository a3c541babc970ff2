// Package opt computes with optional values. A nil pointer is a missing value.
package opt

import "strings"

// Map returns f(*x), or nil if x is nil.
func Map[T, R any](x *T, f func(T) R) *R {
	if x == nil {
		return nil
	}
	return new(f(*x))
}

// FlatMap returns f(*x), or the zero value of R if x is nil. R is usually a pointer.
func FlatMap[T, R any](x *T, f func(T) R) R {
	if x == nil {
		var zero R
		return zero
	}
	return f(*x)
}

// Map2 returns f(*a, *b), or nil if a or b is nil.
func Map2[A, B, R any](a *A, b *B, f func(A, B) R) *R {
	if a == nil || b == nil {
		return nil
	}
	return new(f(*a, *b))
}

// FlatMap2 returns f(*a, *b), or the zero value of R if a or b is nil.
func FlatMap2[A, B, R any](a *A, b *B, f func(A, B) R) R {
	if a == nil || b == nil {
		var zero R
		return zero
	}
	return f(*a, *b)
}

// ValueOr returns *x, or fallback if x is nil.
func ValueOr[T any](x *T, fallback T) T {
	if x == nil {
		return fallback
	}
	return *x
}

// ValueOrZero returns *x, or the zero value of T if x is nil.
func ValueOrZero[T any](x *T) T {
	var zero T
	return ValueOr(x, zero)
}

// OrElse returns x if it is not nil. Only otherwise does it call fallback.
func OrElse[T any](x *T, fallback func() *T) *T {
	if x != nil {
		return x
	}
	return fallback()
}

// EqualValue reports whether x is not nil and *x equals value.
func EqualValue[T comparable](x *T, value T) bool {
	return x != nil && *x == value
}

// Equal reports whether a and b are both nil, or point to equal values.
func Equal[T comparable](a, b *T) bool {
	return EqualFunc(a, b, func(a, b T) bool { return a == b })
}

// EqualFunc is [Equal] for types that == does not compare by value.
func EqualFunc[T any](a, b *T, equal func(a, b T) bool) bool {
	if a == nil || b == nil {
		return a == b
	}
	return equal(*a, *b)
}

// NonBlank returns text, or nil if it is empty or only white space.
func NonBlank(text *string) *string {
	if text == nil || strings.TrimSpace(*text) == "" {
		return nil
	}
	return text
}

// NonEmpty returns a pointer to list, or nil if list is empty.
func NonEmpty[T any](list []T) *[]T {
	if len(list) == 0 {
		return nil
	}
	return &list
}

// CollectPresent returns the values of the non-nil pointers. The result is never nil.
func CollectPresent[T any](values ...*T) []T {
	return FilterMap(values, func(x *T) *T { return x })
}

// FilterMap applies f to each element of list and omits the nil results. The result is never nil.
func FilterMap[T, R any](list []T, f func(T) *R) []R {
	results := make([]R, 0, len(list))
	for _, element := range list {
		if result := f(element); result != nil {
			results = append(results, *result)
		}
	}
	return results
}

// EmptyIfNil replaces a nil list, which an output would write as null, with an empty list.
func EmptyIfNil[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}

// Result holds the return values of a call that can fail.
type Result[T any] struct {
	value T
	err   error
}

// Try captures the return values of a call: Try(f(x)).
func Try[T any](value T, err error) Result[T] { return Result[T]{value, err} }

// OrReport returns the value. If the call failed, it passes the error to report and returns nil.
func (r Result[T]) OrReport(report func(error)) *T {
	if r.err != nil {
		report(r.err)
		return nil
	}
	return &r.value
}
