//go:build linux

package main

import (
	"encoding/json"
	"fmt"
)

// suggestCase adds 50 training labels to 50, at random and as suggested, for each of ten seeds.
// The test labels score both.
func suggestCase(name, edges, train, test, method string, scores ...string) benchmark {
	run := fmt.Sprintf(`for seed in $(seq 10); do
		awk -v seed=$seed 'BEGIN { srand(seed) } { print rand() "\t" $0 }' %[2]s | sort | cut -f 2- > out.all
		head -n 50 out.all > out.start; head -n 100 out.all > out.random; tail -n +51 out.all | cut -f 1 > out.pool
		for labels in start random suggested; do
			rm -rf out; kith run --store out --edges %[1]s --labels out.$labels --method %[4]s -o out.tsv
			kith eval --json --predictions out.tsv --truth %[3]s >> out.$labels.json
			[ $labels != start ] || kith suggest --store out --nodes out.pool --top 50 --only unlabelled -o out.picks.tsv
			awk 'NR == FNR { picked[$1]; next } FNR <= 50 || $1 in picked' out.picks.tsv out.all > out.suggested
		done
	done`, edges, train, test, method)
	c := job("suggested labels, "+name+", "+method, run, "", nil)
	for _, score := range scores {
		c.targets = append(c.targets, beatsRandom(score))
	}
	return c
}

func suggestCases() (cases []benchmark) {
	const web, cora = "$DATA/webspam-small/", "$DATA/cora/"
	for _, method := range []string{"auto", "bp"} {
		cases = append(cases,
			suggestCase("webspam-small", web+"edges.tsv.gz", web+"train-1.tsv", web+"test-1.tsv", method, "accuracy", "auc"),
			suggestCase("cora", cora+"cora.cites", cora+"train.tsv", cora+"test.tsv", method, "accuracy"))
	}
	return cases
}

// scores returns one field of each JSON object in a file, and their mean.
func (b *bench) scores(file, field string) (scores []float64, mean float64, err error) {
	_, text, err := b.shell("echo [; paste -s -d , " + file + "; echo ]")
	var objects []map[string]json.RawMessage
	if err == nil {
		err = json.Unmarshal(text, &objects)
	}
	scores = make([]float64, len(objects))
	for i := 0; i < len(objects) && err == nil; i++ {
		err = json.Unmarshal(objects[i][field], &scores[i])
		mean += scores[i] / float64(len(objects))
	}
	return scores, mean, err
}

func beatsRandom(field string) target {
	return func(b *bench, _ *result) (v verdict, err error) {
		var (
			scores [3][]float64
			means  [3]float64
			wins   int
		)
		for i, labels := range []string{"start", "random", "suggested"} {
			if scores[i], means[i], err = b.scores("out."+labels+".json", field); err != nil {
				return v, err
			}
		}
		for seed, random := range scores[1] {
			if scores[2][seed] > random {
				wins++
			}
		}
		return verdict{fmt.Sprintf("%s above %.4f (is %.4f, from %.4f; better in %d seeds)", field, means[1], means[2], means[0], wins), means[2] > means[1]}, nil
	}
}
