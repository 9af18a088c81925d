//go:build !amd64 || purego

package vec

const useAVX2 = false

// Without assembly these are never reached; they let the callers compile.
var (
	prefetchAVX2     func(first *byte, n int)
	sumAVX2          func(dst, a, b *float32, n int)
	takeRowsAVX2     func(dst *float32, sums *int64, n, width int)
	bestTwoAVX2      func(leaders *float64, scores *float32, starts *uint8, n, width int)
	rowChancesAVX2   func(out, in *float32, at *uint16, n, width int, fields, weights, matrix *float32)
	distanceAVX2     func(lanes, a, b *float32, n int)
	dotAVX2          func(lanes *uint64, a, b *uint32, n int)
	subtractAVX2     func(x *float32, counts *uint32, n int, row *float32)
	subtractRowsAVX2 func(x *float32, counts *uint32, n, width int, row *float32)
	exp2AVX2         func(x *float32, n int)
	log2AVX2         func(dst, x *float32, n int, gain, floor float32)
	relayAVX2        func(out, in *float32, at *uint16, n int, senders, link *float32)
	accumulateAVX2   func(sums *int64, at *uint16, in *float32, n int)
	addRowsAVX2      func(sums *int64, at *uint16, in *float32, n, width int)
	oddsAVX2         func(dst, in *float32, at *uint16, n, width int, fields, weights *float32)
	normaliseAVX2    func(x *float32, n, width int)
	lowerAVX2        func(x *float32, n, width int)
	unpackAVX2       func(dst *uint8, packed *byte, n, size int, masks *uint64)
	packAVX2         func(packed *byte, symbols *uint8, n, size int, masks *uint64)
	mixAVX2          func(dst, x *float32, n, width int, matrix *float32)
	countAVX2        func(tally *uint8, at *uint16, in *byte, words int)
	chooseAVX2       func(out, in *byte, at *uint16, n int, choices *uint8)
	decodeAVX2       func(dst *float32, packed *byte, groups, size int, values *float32)
	quantizeAVX2     func(symbols *uint8, in *float32, at *uint16, n int, senders, cuts *float32)
)
