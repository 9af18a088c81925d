// Package table reads and writes tables, a block of rows at a time on every core.
//
// Reading has three layers. An Input is the decoded text of one file: gzip, zstd,
// bzip2, xz and UTF-16 are undone, and Parquet is rendered as tab-separated
// lines. Its caller looks at a sample and chooses a Dialect. Read then cuts the
// text into blocks of whole rows, and workers split them into cells with Rows.
//
// A row ends at a line break outside quotes. A cell loses its padding. A cell is
// quoted if it starts with a quote and the matching quote ends it; inside, two
// quotes stand for one. Empty rows are passed over and comments are counted.
//
// A Writer picks its format from the path: TSV unless it ends in .csv, .jsonl or
// .parquet, then .gz or .zst for the text forms. Text that it writes reads back
// unchanged.
package table
