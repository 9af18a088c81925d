// Package crawl leads from crawl archives to a graph of hosts with features.
//
// # Extract
//
// Extract writes one part for each archive, whose bytes depend on that archive
// and the settings alone. A part is a table in zstd frames, with a row for each
// copy of a page, and ends in a skippable frame that says what it was made from:
//
//	[header][rows][rows]...[magic, size, footer as JSON, size]
//
// # Fold
//
// Fold folds any set of parts into hosts, with sorts that spill:
//
//  1. A revisit takes the content of its original, found by digest or by address.
//  2. Of the copies of a page, the latest counts.
//  3. The arc between two hosts weighs as many as there are pairs of linked pages.
//  4. Pages are ranked by the links between them.
//  5. For each feature a host gets its home page's value, its highest-ranked
//     page's, the mean and the deviation.
//
// Every tie is settled by the pages themselves, so the result does not depend on
// how they were spread over parts.
package crawl
