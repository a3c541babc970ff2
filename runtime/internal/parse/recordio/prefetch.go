package recordio

import (
	"io"
	"iter"
)

// A batch is complete at either limit, so a large record is a batch of its own.
const (
	maxBatchRecords = 256
	maxBatchBytes   = 128 << 10
)

// Prefetch yields what parse(r) yields, but runs it on another goroutine, at most one batch ahead of the loop body.
// parse must not modify a record that it has yielded. A panic in parse is raised again in the caller, and r is not
// read after the loop has ended.
func Prefetch[T any](r io.Reader, parse func(io.Reader) iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		p := &prefetcher[T]{source: r, batches: make(chan []parseResult[T]), stopped: make(chan struct{})}
		go p.produceBatches(parse)
		defer p.stopAndWait()
		for batch := range p.batches {
			for _, result := range batch {
				if !yield(result.record, result.err) {
					return
				}
			}
		}
		if p.panicValue != nil {
			panic(p.panicValue)
		}
	}
}

type parseResult[T any] struct {
	record T
	err    error
}

type prefetcher[T any] struct {
	source     io.Reader
	batches    chan []parseResult[T]
	stopped    chan struct{} // closed when the consumer's loop has ended
	batchBytes int           // read from source since the last batch
	panicValue any           // set before batches is closed
}

func (p *prefetcher[T]) produceBatches(parse func(io.Reader) iter.Seq2[T, error]) {
	var batch []parseResult[T]
	defer func() {
		p.panicValue = recover()
		p.batches <- batch
		close(p.batches)
	}()
	for record, err := range parse(p) {
		batch = append(batch, parseResult[T]{record, err})
		if len(batch) < maxBatchRecords && p.batchBytes < maxBatchBytes {
			continue
		}
		p.batches <- batch
		batch, p.batchBytes = make([]parseResult[T], 0, len(batch)), 0
		if p.isStopped() {
			return
		}
	}
}

// Read fails once the consumer has stopped, which ends a parser that finds no more records.
func (p *prefetcher[T]) Read(buffer []byte) (int, error) {
	if p.isStopped() {
		return 0, io.ErrClosedPipe
	}
	n, err := p.source.Read(buffer)
	p.batchBytes += n
	return n, err
}

func (p *prefetcher[T]) isStopped() bool {
	select {
	case <-p.stopped:
		return true
	default:
		return false
	}
}

func (p *prefetcher[T]) stopAndWait() {
	close(p.stopped)
	for range p.batches { //nolint:revive // the batches are discarded
	}
}
