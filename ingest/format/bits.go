package format

import (
	"cmp"
	"errors"
	"io"
	"math/bits"
)

// bitReader reads WebGraph's codes for numbers from 0, highest bit first. After
// an error it returns what it can, and callers look at err once for each list.
type bitReader struct {
	source io.Reader
	buffer [32 << 10]byte
	unread []byte
	word   uint64 // the next bits at the top, zeros below
	count  uint   // how many
	err    error
}

// maxCodeBits is more than any number in a graph of 2^32 nodes takes.
const maxCodeBits = 54

var errLongCode = errors.New("a number has too many bits")

// refill brings count to 57 or more, unless the source ends.
func (r *bitReader) refill() {
	for r.count <= 56 {
		if len(r.unread) == 0 {
			n, err := io.ReadAtLeast(r.source, r.buffer[:], 1)
			if r.unread = r.buffer[:n]; err != nil {
				if !errors.Is(err, io.EOF) {
					r.fail(err)
				}
				return
			}
		}
		r.word |= uint64(r.unread[0]) << (56 - r.count)
		r.unread, r.count = r.unread[1:], r.count+8
	}
}

func (r *bitReader) fail(err error) { r.err = cmp.Or(r.err, err) }

func (r *bitReader) take(n uint) uint64 {
	if n > r.count {
		if r.refill(); n > r.count {
			r.fail(io.ErrUnexpectedEOF)
			return 0
		}
	}
	v := r.word >> (64 - n)
	r.word, r.count = r.word<<n, r.count-n
	return v
}

// unary returns the number of zeros before the next one, which may be at most limit.
func (r *bitReader) unary(limit uint64) (zeros uint64) {
	for r.word == 0 && zeros <= limit {
		zeros, r.count = zeros+uint64(r.count), 0
		if r.refill(); r.count == 0 {
			r.fail(io.ErrUnexpectedEOF)
			return 0
		}
	}
	n := uint(bits.LeadingZeros64(r.word))
	if zeros += uint64(n); zeros > limit {
		r.fail(errLongCode)
		return 0
	}
	r.word, r.count = r.word<<(n+1), r.count-n-1
	return zeros
}

func (r *bitReader) gamma() uint64 {
	n := uint(r.unary(maxCodeBits))
	return (1<<n | r.take(n)) - 1
}

// zeta reads h in unary, then a number from 2^hk up to 2^(h+1)k in minimal binary.
func (r *bitReader) zeta(k uint) uint64 {
	h := uint(r.unary(uint64(maxCodeBits/k - 1)))
	least := uint64(1) << (h * k)
	v := r.take(h*k + k - 1)
	if v < least {
		return least + v - 1
	}
	return (v<<1 | r.take(1)) - 1
}
