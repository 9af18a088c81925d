// Package shard lays a graph out for message passing and sweeps over it within
// a memory budget. It is the only package that maps memory.
//
// # Layout
//
// Nodes are cut into tiles of at most 65,536, so that what a kernel keeps for
// each node of a tile stays in the processor's cache. An edge has two ends. An
// end is stored as nothing but its own node's 16-bit position in its tile, and
// ends are grouped in runs that share their tile, the other end's tile and
// their type. Every run has a mirror in the other tile, which lists the other
// ends of the same edges in the same order:
//
//	tile 0:  [to 0: out][to 0: in][to 1: out][to 1: in][to 2: mutual]
//	              └── mirror ──┘       │          │
//	tile 1:                       [to 0: in ][to 0: out][to 1: ...]
//
// So message i of a run is answered by message i of its mirror, and no
// neighbour id or reverse index is needed.
//
// # Sweep
//
// Consecutive tiles form a shard: as many as one worker's window can hold. A
// shard writes its messages to one stretch of the next buffer, grouped by the
// shard that they go to, and gathers one piece of every shard's stretch from
// the current buffer. A run's messages start on a byte, so no two workers
// share one. For each tile the kernel receives every run, settles the nodes, and
// sends every run. A tile too large for a window, such as a hub's, is a shard
// of its own whose runs are streamed twice.
//
// # Memory
//
// An array is mapped whole while the budget has room. Otherwise it is a file,
// of which each worker maps the pieces that it needs and then lets them go.
// Where the kernel could not cache the files either, large pieces use direct I/O.
package shard
