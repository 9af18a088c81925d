// Package learn turns a graph and its evidence into predictions: it lists the
// methods, and fits what a user did not give.
//
// The fitted model of belief propagation has three parts. Shares and matrices
// are counted from the labels and priors at the two ends of each type of link.
// Settings that no count can tell, such as how much to temper and when to stop,
// are chosen by running with some labels hidden and scoring the run on them. The
// same hidden labels then calibrate the probabilities. Where labels are too few,
// hidden priors stand in for them.
package learn
