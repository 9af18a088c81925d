// Package propagate passes messages over a laid-out graph.
//
// A node v has its own evidence L_v(a) for each class a: the likelihood of its
// prior, or certainty if it has a label. In each round it tells every neighbour
// w what all its other neighbours said, through the matrix beta of their link:
//
//	cavity(b)     = L_v(b) * product over u != w of m[u->v](b) ^ weight_v
//	m[v->w](a)    = sum over b of beta[a][b] * cavity(b)
//	belief_v(a)   = alpha(a) * L_v(a) * product over all u of m[u->v](a) ^ weight_v
//
// With every weight one, that is the belief propagation of sections 2.2 and 2.3
// of the paper, exact on trees. A tuned model lowers the weight of nodes with
// many links. The other codes squeeze the cavity into a few bits before they
// send it. Evidence is kept as logarithms to base 2; with two classes, as the
// one number log2 of class 1 over class 0.
//
// Every computation over the graph is a Process, run by the one loop in Iterate. Revise makes no
// sweep: it corrects the rounds of an earlier run along the links that a change reaches.
package propagate
