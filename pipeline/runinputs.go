package pipeline

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"kith.example/kith.git/ingest"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/table"
	"kith.example/kith.git/propagate/model"
)

// prepare checks a run's inputs against its outputs, and has them read with the
// classes of the user's model, so that any other class is named with its line.
func (o PropagateOptions) prepare(in *ingest.Inputs) error {
	sources := slices.Concat(in.Edges, in.Names, in.Labels, in.Priors, in.Features)
	for _, named := range slices.Concat(in.Lists, in.EdgeTypes) {
		_, source, _ := strings.Cut(named, "=")
		sources = append(sources, source)
	}
	if err := cmp.Or(spareInputs("-o", o.Output.Path, sources), spareInputs("--save-model", o.SaveModel, sources)); err != nil {
		return err
	}
	if o.Model.File == "" || len(in.Reading.Classes) > 0 {
		return nil
	}
	m, err := model.Load(o.Model.File)
	if err != nil {
		return err
	}
	in.Reading.Classes, in.Reading.Model = m.Classes, o.Model.File
	return nil
}

// spareInputs refuses an output that would replace one of the files to be read.
func spareInputs(flag, output string, sources []string) error {
	if target, err := os.Stat(output); err == nil && target.Mode().IsRegular() {
		for _, source := range sources {
			files, _ := table.Expand(source) // its reader reports a source that is missing
			for _, file := range files {
				if input, err := os.Stat(file); err == nil && os.SameFile(input, target) {
					return fault.Usage.Errorf("%s %s would replace an input of this run; name another file", flag, output)
				}
			}
		}
	}
	return nil
}
