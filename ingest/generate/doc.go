// Package generate makes random graphs with known classes: the models of the
// paper, and one that resembles a host graph.
//
// Nothing is stored for a node or an arc. Arc i and the class, prior and label
// of node v are functions of the seed and i or v, so any range can be made on
// its own, in any order, by any number of threads.
//
// Each class owns a range of indexes, as long as its share says, and a fixed
// permutation takes indexes to node ids. An arc draws its pair of classes and
// then an index in each. Arcs are drawn independently, so one may repeat; none
// is a loop.
package generate
