// Package pipeline has one function for each verb of the command line. A verb
// locks the store, runs the stages, publishes the output and returns a summary.
package pipeline
