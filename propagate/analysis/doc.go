// Package analysis predicts what message passing does on a large random graph,
// and chooses the thresholds and levels that the packed methods use.
//
// Every recursion takes the neighbourhood of a node to be a tree in which the
// number of children is Poisson. The counts of each kind of message at a node
// are then independent Poisson variables, and leaving out one edge does not
// change their law: the field behind a message is distributed as a whole
// node's field was one round before.
//
// A recursion is an endless sequence. Its item i, from zero, describes round
// i+1: the messages that nodes send after hearing i rounds, which are wrong with
// the paper's chance p_i, and the nodes once they have heard those too.
//
//	Symmetric       the one-bit recursion of section 2.4
//	Graph.Schedule  two classes, any model, messages of 1 to 8 bits (2.4, 2.5)
//	Graph.Beliefs   two classes, belief propagation (2.5)
//	Graph.Votes     any number of classes, a class as the message (4.3)
//	Graph.Nearest   the paper's approximation of that vote (4.3)
//
// A field is a log-likelihood ratio in bits, for class 1 against class 0,
// without the base rate. Results are the same on every CPU: products are
// rounded before they are added, and logarithms come from package exact.
package analysis
