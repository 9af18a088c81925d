// Package linear learns multinomial logistic regression over dense and sparse
// columns, in a [Batch] or [Online].
//
// A row is first turned into terms, without regard to any label:
//
//   - A dense number is centred and scaled by its column's mean and deviation,
//     taken with the outer hundredths drawn in.
//   - A sparse number is only scaled, by the root mean square of its column's
//     entries, so that zeros stay zeros.
//   - Beyond ±3 either grows only as its logarithm, so that no outlier rules a row.
//   - Each category, and a missing value, is a term that is 1 or 0.
//
// The logits are a bias plus a weighted sum of the terms. Sums run over the rows
// in the order of their keys' hashes, in stripes that the data alone fix.
package linear
