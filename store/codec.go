package store

import (
	"sync"

	"github.com/klauspost/compress/zstd"

	"kith.example/kith.git/internal/curve"
)

// pool recycles buffers between chunks.
type pool[T any] struct{ pool sync.Pool }

func (p *pool[T]) get() *T {
	if v, ok := p.pool.Get().(*T); ok {
		return v
	}
	return new(T)
}

func (p *pool[T]) put(v *T) { p.pool.Put(v) }

// codec is the scratch space for encoding or decoding one chunk.
type codec struct {
	plain, chunk []byte
	gaps         []curve.Key
	weights      []curve.Weight // of the arcs, in units
	encoder      *zstd.Encoder
	decoder      *zstd.Decoder
}

var codecs pool[codec]

// compress appends plain to dst as a zstd frame.
func (c *codec) compress(dst, plain []byte) []byte {
	if c.encoder == nil { // the options are valid
		c.encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithWindowSize(chunkBytes), zstd.WithLowerEncoderMem(true), zstd.WithEncoderCRC(false), zstd.WithAllLitEntropyCompression(true))
	}
	return c.encoder.EncodeAll(plain, dst)
}

// compressFloats is compress for numbers whose digits may be noise. If a sample does not
// shrink by half, the frame holds them as they are, which is many times faster both ways.
func (c *codec) compressFloats(dst, plain []byte) []byte {
	const sample, block = 4 << 10, 128 << 10
	if len(plain) < 2*sample || len(c.compress(dst, plain[len(plain)-sample:]))-len(dst) < sample/2 {
		return c.compress(dst, plain)
	}
	dst, _ = (&zstd.Header{SingleSegment: true, FrameContentSize: uint64(len(plain))}).AppendTo(dst) // it has no way to fail
	for len(plain) > 0 {
		// A raw block starts with its size, two bits of zero, and whether it is the last (RFC 8878, 3.1.1.2).
		n := min(len(plain), block)
		head := n << 3
		if n == len(plain) {
			head |= 1
		}
		dst, plain = append(append(dst, byte(head), byte(head>>8), byte(head>>16)), plain[:n]...), plain[n:]
	}
	return dst
}

// expand is the inverse of compress. It reuses the memory of buffer.
func (c *codec) expand(buffer, frame []byte) ([]byte, error) {
	if c.decoder == nil {
		c.decoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	}
	return c.decoder.DecodeAll(frame, buffer[:0])
}
