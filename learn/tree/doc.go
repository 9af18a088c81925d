// Package tree learns ensembles of decision trees: [Bagged] cost-sensitive
// trees, extremely randomised ([Extra]) trees and [Boosted] trees. It reads the
// dense columns of a matrix and ignores the sparse ones.
//
// Each column is cut into at most 63 bins, by rank or by category, and one more
// for missing values. A split is then a 64-bit set of the bins that go right,
// whatever the kind of column.
//
// One grower serves every ensemble. A row brings a weight h and a gradient g,
// and a split is chosen to maximise the sum over both sides of
//
//	|Σg|² / (Σh + λ)
//
// In a forest g is the row's weight in the place of its class, which makes this
// the Gini criterion. In boosting g and h are the first two derivatives of the
// log loss. A node's value is (Σg + λ·parent) / (Σh + λ), so small nodes stay
// close to their parents. All sums are integers.
package tree
