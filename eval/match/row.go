package match

import (
	"encoding/binary"
	"math"

	"kith.example/kith.git/ingest/format"
)

// place is a file's number above a line's. Places sort as the input is read.
type place uint64

const lineBits = 40

func placeOf(file int, line int64) place { return place(file)<<lineBits | place(line) }
func (p place) file() int                { return int(p >> lineBits) }
func (p place) line() int64              { return int64(p & (1<<lineBits - 1)) }

// row is a line of the truth or of the predictions as the sorter holds it: a
// byte of flags, a spelling, a place, and any probabilities.
type row []byte

const (
	formMask    = 3 // a format.Form, or truthForm
	truthForm   = 3
	sourceShift = 2 // two bits of format.Source
	hasLabel    = 1 << 4
	isOutput    = 1 << 5 // kith wrote it, so its node is a name and never an id
	isTwin      = 1 << 6 // its node is the key with "www." before it
	headerSize  = 11
)

func appendRow(r row, flags byte, class format.Spelling, at place, p []float32) row {
	r = binary.LittleEndian.AppendUint16(append(r, flags), uint16(class))
	r = binary.LittleEndian.AppendUint64(r, uint64(at))
	for _, x := range p {
		r = binary.LittleEndian.AppendUint32(r, math.Float32bits(x))
	}
	return r
}

func (r row) form() format.Form      { return format.Form(r[0] & formMask) }
func (r row) source() format.Source  { return format.Source(r[0] >> sourceShift & 3) }
func (r row) class() format.Spelling { return format.Spelling(binary.LittleEndian.Uint16(r[1:])) }
func (r row) place() place           { return place(binary.LittleEndian.Uint64(r[3:])) }
func (r row) p(i int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(r[headerSize+4*i:]))
}
