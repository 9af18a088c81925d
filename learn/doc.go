// Package learn turns a graph and its evidence into predictions: it lists the
// methods, and fits what a user did not give.
//
// The fitted model of belief propagation has three parts. Shares and matrices
// are counted from the labels and priors at the two ends of each type of link.
// Settings that no count can tell, such as how much to temper and when to stop,
// are chosen by running with some labels hidden and scoring the run on them. The
// same hidden labels then calibrate the probabilities. Where labels are too few,
// hidden priors stand in for them.
//
// A stack is a chain of classifiers over signals: columns that sum up a node's
// features, priors, beliefs and neighbourhood. The labelled nodes of its lesson
// are dealt into folds. A node's row is computed in a view of the graph that hides
// its fold's labels and holds only opinions trained without that fold, so no label
// reaches its own row, directly or by an echo. The answer is computed in the view
// that hides nothing, by the same code that applies a saved stack.
package learn
