// Package history keeps runs in a store, opens them again, and compares their labels.
//
// A run is a [Record], which lies in the store's manifest, and these columns:
//
//	run/labels   by node: its source, then its class unless it has none
//	run/p        by node: a probability for each class
//	run/own      by node: the evidence of its label or prior
//	run/heard    by node: the evidence of its links
//	run/trace    by node: its row of the [propagate.Trace]
//	run/reach    by node: its degree and its [propagate.Reached], as varints, if the trace is a course
//	run/model    one row: its [learn.Learned], as JSON
//	run/reasons  by node: its [learn.Reason]s, each two little-endian 16-bit numbers
//	run/words    one row: the [Words] that those two are read by, as JSON
//	run/sample   by held-back label: its class, its weight, and a probability for each class
//
// Only methods that pass messages have evidence. It explains a label together
// with the links, so a run loses it once the store no longer has its inputs.
// A revised run shares the trace of the one before it, under an overlay of its own.
package history
