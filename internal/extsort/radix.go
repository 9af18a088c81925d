package extsort

import (
	"math"
	"math/bits"
	"unsafe"
)

// Pair is a key with a value that travels with it.
type Pair struct{ Key, Value uint64 }

// Item is what [Numbers] sorts: a bare key, or a Pair.
type Item interface{ ~uint64 | Pair }

// keyOf returns a bare key, or the Key of a Pair, which comes first in its memory.
func keyOf[T Item](item T) uint64 { return *(*uint64)(unsafe.Pointer(&item)) }

func bounds[T Item](items []T) (least, most uint64) {
	least = math.MaxUint64
	for _, item := range items {
		least, most = min(least, keyOf(item)), max(most, keyOf(item))
	}
	return least, most
}

const (
	// digitBits is the widest digit whose counters and write streams stay in cache.
	digitBits = 11
	// fewItems is the length up to which insertion beats counting.
	fewItems = 32
)

// Sort sorts items in memory, on one core. The scratch is at least as long.
//
// Two counting passes order the items by a few more leading bits than it takes
// to tell them apart, which leaves few ties to settle.
func Sort[T Item](items, scratch []T) {
	if len(items) <= fewItems {
		insertionSort(items)
		return
	}
	least, most := bounds(items)
	if least == most {
		return
	}
	differing := bits.Len64(most - least)
	digit := uint(min(digitBits, (bits.Len(uint(len(items)))+6)/2, (differing+1)/2))
	shift := uint(max(differing-2*int(digit), 0))
	sortDigits(items, scratch[:len(items)], least, shift, digit)
	if shift == 0 {
		return
	}
	for i := 1; i < len(items); i++ {
		if keyOf(items[i]) >= keyOf(items[i-1]) {
			continue
		}
		lead := (keyOf(items[i]) - least) >> shift
		from := i - 1
		for from > 0 && (keyOf(items[from-1])-least)>>shift == lead {
			from--
		}
		for i+1 < len(items) && (keyOf(items[i+1])-least)>>shift == lead {
			i++
		}
		Sort(items[from:i+1], scratch)
	}
}

// sortDigits sorts by the two digits of key-least that lie above shift.
func sortDigits[T Item](items, scratch []T, least uint64, shift, digit uint) {
	const all = 1<<digitBits - 1
	var low, high [all + 1]uint32
	mask := uint64(1)<<digit - 1
	for _, item := range items {
		lead := (keyOf(item) - least) >> (shift & 63)
		low[lead&mask&all]++
		high[lead>>(digit&63)&all]++
	}
	startsOf(low[:mask+1])
	startsOf(high[:mask+1])
	scatter(scratch, items, low[:mask+1], least, shift)
	scatter(items, scratch, high[:mask+1], least, shift+digit)
}

// startsOf turns the sizes of buckets into their starts.
func startsOf(counts []uint32) {
	var sum uint32
	for i, n := range counts {
		counts[i] = sum
		sum += n
	}
}

// scatter moves each item to its bucket, and leaves the buckets' ends in next,
// whose length is a power of two.
func scatter[T Item](dst, src []T, next []uint32, least uint64, shift uint) {
	mask := uint64(len(next) - 1)
	_ = next[mask]
	for _, item := range src {
		slot := &next[(keyOf(item)-least)>>(shift&63)&mask]
		at := *slot
		*slot = at + 1
		dst[at] = item
	}
}

func insertionSort[T Item](items []T) {
	for i := 1; i < len(items); i++ {
		item, j := items[i], i
		for ; j > 0 && keyOf(items[j-1]) > keyOf(item); j-- {
			items[j] = items[j-1]
		}
		items[j] = item
	}
}
