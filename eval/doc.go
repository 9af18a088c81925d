// Package eval scores predictions against the truth.
//
// Each metric is written once, in one of two accumulators. A [Tally] takes
// rows in any order and sums integers: it gives the confusion matrix and all
// that follows from it, the log loss and the calibration error. A [Ranking]
// takes rows in falling order of score: it gives the AUC with its standard
// error, the average precision and the recall at a given precision. A [Sample]
// feeds both from memory; files of any size feed them through a sorter.
//
// No result depends on the order of the rows or on the CPU. A score that is
// undefined, such as the AUC of one class, is NaN in Go and null in JSON.
package eval
