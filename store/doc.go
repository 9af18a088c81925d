// Package store keeps all that is durable: names, edges, per-node columns and runs.
//
// A job opens a [Store], reads it through a [Snapshot] and changes it in a [Tx].
// Other processes can [Read] it meanwhile.
//
// # Sets
//
// Everything is a set: an immutable, numbered series of compressed chunks, ended
// by an index that holds each chunk's mark (its first node id or edge key). A set
// is one Pebble table, with the keys
//
//	8 bytes  the set's number
//	4 bytes  the chunk's number
//
// Node ids are dense. Each set of names is a segment: it is sorted, and takes
// the next ids. A layer of edges, like a column, is a stack of sets. The lowest is
// the base, and an edge or a row in a higher one, an overlay, replaces that below.
// The manifest, which says what each set is, is a set too.
//
// # Commits
//
// A transaction writes its sets beside the database. Commit hands them and a new
// manifest to Pebble in one Ingest, and then renames the file HEAD, which names
// the manifest and holds its checksum. Sets that the manifest does not name are
// garbage, and are excised when no other process is reading.
package store
