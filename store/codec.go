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

// expand is the inverse of compress. It reuses the memory of buffer.
func (c *codec) expand(buffer, frame []byte) ([]byte, error) {
	if c.decoder == nil {
		c.decoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	}
	return c.decoder.DecodeAll(frame, buffer[:0])
}
