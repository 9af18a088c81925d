// Package pipeline has one function, in one file, for each verb of the command
// line. A verb checks its options, opens the store, runs the stages, puts the
// output in place and returns a summary.
//
// The verbs share these parts:
//
//	hold.go       takes a store to change it, or opens its last commit to read it
//	engine.go     lays the graph out within the budget
//	output.go     checks where an output goes
//	selection.go  picks the nodes that have a row
//	nodetable.go  writes those rows, whose cells come from labeltable.go or numbertable.go
//	publish.go    holds a run against its gates, and keeps it
package pipeline
