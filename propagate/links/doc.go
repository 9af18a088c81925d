// Package links computes what links alone say of each node: sums over its
// neighbours, walks with restart, counts of supporters, and clusters.
//
// # Lanes
//
// Values come in columns of any width. Each place in a row is a lane, and up to
// four lanes share a sweep where that is quicker. A lane is multiplied by a power
// of two, chosen from its largest value so that no sum passes 2^61, and summed as
// integers. So the order of the edges does not matter, and neither does the size
// of the values.
//
// # Walks
//
// With damping d and a restart vector p, a walk is the x with
//
//	x = (1-d) p + d N x
//
// where N is the adjacency matrix, normalised as the walk's Norm says.
// Self-loops are not part of it. Under Split, p is scaled to sum to one, and
// what reaches a node with no way on goes back to p. PageRank has the same p
// for every node, TrustRank has it on trusted nodes, and anti-TrustRank walks
// backwards from bad ones. Truncation at T leaves out the paths of T links or
// fewer and scales the rest back up, which is N^(T+1) x.
package links
