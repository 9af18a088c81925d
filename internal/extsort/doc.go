// Package extsort sorts more data than fits in memory, within a given number of
// bytes and on every core. [Numbers] sorts 64-bit keys, bare or with a value;
// [Records] sorts byte strings with values. Items with equal keys come out in
// no particular order.
//
// Workers fill pages. To sort them, each page is partitioned in place by the
// leading bits in which the keys differ; a bucket is then a slice of each page.
// Buckets are gathered and radix-sorted in cache, in parallel, and one that is
// too large is partitioned again. A record stands in this as seven bytes of its
// key, and ties move on to the next seven.
//
// When the pages run out they are sorted and written, as a run of compressed
// blocks, to one file that has no name. Only the first key of each block stays
// in memory. The merge takes the blocks of all runs in the order of those keys,
// as many as fill the pages, and sorts what lies before the next block in the
// same way. So its time per key does not depend on the number of runs. Blocks
// that are used up go back to the file system at once.
package extsort
