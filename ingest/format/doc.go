// Package format turns users' files into batches of arcs, names, labels, priors
// and features.
//
// Each method of a Reader takes sources (files, globs, folders of parts, "-"),
// parses on every core, and calls emit from workers numbered below the budget's
// Threads, in no fixed order. A batch is reused once emit returns. Its names are
// normalised. The error for bad input is that of the first bad line.
//
// The layout of a file is settled once, from its first lines: its format, its
// separator, its header and what its columns hold. What those lines leave open
// is an error that names the option which settles it. Every later line either
// fits the layout or is a bad line, and every line is counted in the Report.
package format
