package memory

import "container/heap"

// minHeap is a heap of T. Its push and pop avoid the allocation that container/heap makes for each value.
type minHeap[T any] struct {
	items  []T
	less   func(a, b T) bool
	onMove func(item T, index int) // may be nil
}

func (p *minHeap[T]) Len() int           { return len(p.items) }
func (p *minHeap[T]) Less(i, j int) bool { return p.less(p.items[i], p.items[j]) }
func (p *minHeap[T]) Push(any)           { panic("use push") }

func (p *minHeap[T]) Swap(i, j int) {
	p.items[i], p.items[j] = p.items[j], p.items[i]
	if p.onMove != nil {
		p.onMove(p.items[i], i)
		p.onMove(p.items[j], j)
	}
}

func (p *minHeap[T]) Pop() any {
	last := len(p.items) - 1
	clear(p.items[last:])
	p.items = p.items[:last]
	return nil
}

func (p *minHeap[T]) push(item T) {
	p.items = append(p.items, item)
	if p.onMove != nil {
		p.onMove(item, len(p.items)-1)
	}
	heap.Fix(p, len(p.items)-1)
}

func (p *minHeap[T]) pop() T {
	top := p.items[0]
	heap.Pop(p)
	return top
}
