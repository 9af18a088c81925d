// Package ingest turns users' files into one store transaction, and a store's
// arcs back into a file. Nothing per node or per name has to fit in memory.
//
// A job runs in four steps.
//
// Read. All that an input says about a node is a mention, and mentions are
// sorted by name. Arcs are too many for that. Those between small whole numbers
// go straight into a sorter as they are, and a bitmap notes the numbers. Other
// arcs go to a spool under the provisional ids of a dictionary. A name that is
// new to it becomes a mention, and when it is full a new epoch starts. A
// provisional id is a slot in one table, which the next step fills.
//
// Number. One walk through the names in output order gives each its id, fills
// the slots, and folds the mentions of each node into its rows. A table of names
// is joined in before that. A job that replaces the links or the names numbers
// all nodes afresh, and what the store keeps comes along as further mentions.
// Any other job appends the new names.
//
// Link. Arcs are translated through the slots, sorted, summed and written, or
// merged with the stored edges into a patch. Where the numbers in the file are
// the ids already, they are sorted just once.
//
// Derive. What follows from the inputs is brought up to date: which nodes live,
// the labels that www twins borrow, the labels that lists imply, co-citation.
// It depends on the inputs as they now stand and not on how they came, so any
// series of jobs equals one job with the final files.
//
// Start at load.go or update.go, which list their steps. Read is in graph.go,
// rows.go, features.go, names.go and lists.go; Number in number.go, rename.go and
// fold.go; Link in link.go and patch.go; Derive in unlink.go, twins.go, lists.go
// and cocitation.go.
package ingest
