//go:build linux

package main

import "fmt"

// formatCases read and write large generated files.
func formatCases() []benchmark {
	const (
		some   = "{2e6}" // arcs, in the formats that have no target
		byLine = `$1 != last { printf "%s%s", end, $1 lead; end = "\n"; last = $1 } { printf " %s%s", $2, links }`
	)
	parts := func(extension string) benchmark {
		return input(extension, "mkdir "+extension+"; for i in 1 2 3 4 5 6 7 8; do kith generate --nodes {4e6} --arcs {5e6} --seed $i -o "+extension+"/$i."+extension+"; done")
	}
	awk := func(file, program string) benchmark { return input(file, "awk "+program+" {sorted.tsv} > "+file) }
	cases := []benchmark{
		parts("tsv"), parts("tsv.zst"), parts("tsv.gz"), parts("parquet"),
		input("hosts.tsv", "kith generate --host-names --nodes {4e6} --arcs {40e6} -o hosts.tsv"),
		ingest("text parts", "{tsv}/*", "", arcs),
		ingest("zstd parts", "{tsv.zst}/*", "", arcs, plusY(0.5, "text parts")),
		ingest("gzip parts", "{tsv.gz}/*", "", arcs, plusY(0.8, "text parts")),
		ingest("Parquet parts", "{parquet}/*", "", arcs, plusY(0.5, "text parts")),
		ingest("host names", "{hosts.tsv}", "", arcs, inY(6)),

		input("some", "kith generate --nodes {2e5} --arcs "+some+" --out some"),
		input("some.kith", "kith run --store some.kith --edges {some}/edges.tsv --priors {some}/priors.tsv --rounds 2 -o out.tsv"+paperModel),
		input("sorted.tsv", "kith export --store {some.kith} -o sorted.tsv"),
		input("e.jsonl", "kith generate --nodes {2e5} --arcs "+some+" -o e.jsonl"),
		input("e.tsv.xz", "xz -0 -c {sorted.tsv} > e.tsv.xz"),
		input("e.tsv.bz2", "bzip2 -c {sorted.tsv} > e.tsv.bz2"),
		awk("quoted.csv", `'{ print "\"" $1 "\",\"" $2 "\",2\r" }'`),
		awk("e.mtx", `-v n=$(wc -l < {sorted.tsv}) 'NR == 1 { print "%%MatrixMarket matrix coordinate pattern general\n{2e5} {2e5} " n } { print $1 + 1, $2 + 1 }'`),
		awk("e.konect", `'NR == 1 { print "% asym unweighted" } { print $1 + 1, $2 + 1 }'`),
		awk("e.adjacency", `-v last=-1 '`+byLine+`'`),
		awk("e.webspam", `-v last=-1 -v lead=' ->' -v links=:2 '`+byLine+`'`),
		awk("urls.tsv", `'{ print "http://h" $1 ".example/" NR "\thttps://h" $2 ".example/a/b?c" }'`),
		awk("names.tsv", `'BEGIN { for (i = 0; i < {2e5}; i++) print i "\texample.h" i; exit }'`),
		awk("features.csv", `'BEGIN { print "node,a,b,c,d"; for (i = 0; i < {2e5}; i++) print i "," rand() "," rand() "," rand() "," rand(); exit }'`),
		awk("features.svm", `'BEGIN { for (i = 0; i < {2e5}; i++) print i, 1 + i%97 ":" rand(), 100 + i%89 ":1", 200 + i%83 ":2"; exit }'`),
		ingest("text, 2M arcs", "{some}/edges.tsv", "", some),
		ingest("quoted CSV with weights", "{quoted.csv}", "", some),
		ingest("JSON Lines", "{e.jsonl}", "", some),
		ingest("xz", "{e.tsv.xz}", "", some),
		ingest("bzip2", "{e.tsv.bz2}", "", some),
		ingest("Matrix Market", "{e.mtx}", "", some),
		ingest("KONECT", "{e.konect}", "", some),
		ingest("adjacency lists", "{e.adjacency}", "--format adjacency", some),
		ingest("WEBSPAM's host graph", "{e.webspam}", "", some),
		ingest("URLs folded into hosts", "{urls.tsv}", "--level host", some),
		ingest("ids with reversed names", "{sorted.tsv}", "--names {names.tsv} --reversed-names", some),
		job("features, CSV", "kith ingest --store out --features {features.csv}", "{2e5}", reading("{features.csv}")),
		job("features, LIBSVM", "kith ingest --store out --features {features.svm}", "{2e5}", reading("{features.svm}")),
	}
	for _, extension := range []string{"tsv", "csv", "jsonl", "parquet", "tsv.gz", "tsv.zst"} {
		cases = append(cases, job("labels out as "+extension, "kith labels --store {some.kith} -o out."+extension, "{2e5}", writing))
	}
	return cases
}

func realFileCases() []benchmark {
	const cnr, cnrArcs = "$DATA/cnr-2000/cnr-2000", 3_216_152
	const uk2007 = "$DATA/webspam-uk2007/"
	return []benchmark{
		input("bv", "mkdir bv; for i in $(seq 10); do cp "+cnr+".graph bv/$i.graph; cp "+cnr+".properties bv/$i.properties; done"),
		ingest("BV, cnr-2000", cnr+".graph", "", fmt.Sprint(cnrArcs), bytesPerArc(0.7)),
		// The target is that of decoding alone, which the command line cannot time.
		ingest("BV, ten copies, sorted and stored too", "{bv}/*.graph", "", fmt.Sprint(10*cnrArcs), inY(10*cnrArcs/30e6)),
		ingest("WebGraph's text, cnr-2000", cnr+".graph-txt.gz", "", fmt.Sprint(cnrArcs)),
		ingest("SNAP, Wiki-Vote", "$DATA/edge-lists/Wiki-Vote.txt", "", "103689"),
		ingest("Matrix Market, web-spam", "$DATA/edge-lists/web-spam.mtx", "", "37375"),
		ingest("host names, ukwa-1996", "$DATA/ukwa-1996/host-links.tsv.gz", "", "184433"),
		ingest("CSV, tolokers", "$DATA/tolokers/edges.csv.gz", "--undirected --features $DATA/tolokers/features.csv", "519000"),
		job("ARFF and names, UK2007", "kith ingest --store out --names "+uk2007+"*hostnames.txt.gz --features \""+uk2007+"*.arff\" --labels "+uk2007+"*SET1-labels.txt", "114529", nil),
		input("cnr", "kith ingest --store cnr --edges "+cnr+".graph"),
		job("rank, cnr-2000", "kith rank --store {cnr} -o out.tsv", fmt.Sprint(cnrArcs), nil),
		job("features, cnr-2000", "kith features --store {cnr} -o out.tsv", fmt.Sprint(cnrArcs), nil),
	}
}
