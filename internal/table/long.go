package table

import "kith.example/kith.git/internal/budget"

// longBuffers lends the buffers for long rows. A worker waits for one, so their
// memory follows the budget and not the number of workers.
type longBuffers chan []byte

func newLongBuffers(b budget.Budget) longBuffers {
	buffers := make(longBuffers, max(b.Memory/(32*MaxLine), 1))
	for range cap(buffers) {
		buffers <- nil
	}
	return buffers
}

// get returns an empty buffer with room for the longest row and the block that ends it.
func (l longBuffers) get() []byte {
	if buffer := <-l; buffer != nil {
		return buffer
	}
	return make([]byte, 0, MaxLine+blockSize)
}

// put takes back what get returned. It ignores nil.
func (l longBuffers) put(buffer []byte) {
	if buffer != nil {
		l <- buffer
	}
}
