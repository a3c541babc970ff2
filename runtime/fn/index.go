package fn

import "iter"

// Enumerate yields each element of sequence with its index.
func Enumerate[T any](sequence iter.Seq[T]) iter.Seq2[int64, T] {
	return func(yield func(int64, T) bool) {
		var index int64
		for element := range sequence {
			if !yield(index, element) {
				return
			}
			index++
		}
	}
}

// WithIndex adapts f to a function such as Map or Filter, which visits each element of one list once, in order.
func WithIndex[T, R any](f func(index int64, element T) R) func(T) R {
	index := int64(-1)
	return func(element T) R {
		index++
		return f(index, element)
	}
}

func ignoreIndex[T, R any](f func(T) R) func(int64, T) R {
	return func(_ int64, element T) R { return f(element) }
}
