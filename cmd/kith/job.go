package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"kith/internal/budget"
	"kith/internal/fault"
	"kith/internal/progress"
)

// job is what a command does once its flags are parsed. What it returns is the
// summary: printed as text, or marshalled under --json.
type job func(ctx context.Context, b budget.Budget, args []string) (fmt.Stringer, error)

// jobError marks an error of a job, as opposed to one of the flag parser.
type jobError struct{ error }

// summaryRole says whether a summary is the command's result or a remark on it.
type summaryRole bool

const (
	asResult summaryRole = true  // standard output
	asRemark summaryRole = false // standard error, and nothing under --quiet
)

type jobOptions struct {
	memory      budget.Size
	threads     int
	tempDir     string
	json, quiet bool
}

// withJob gives a command its job and the flags that all jobs share.
func withJob(command *cobra.Command, role summaryRole, run job) *cobra.Command {
	var o jobOptions
	flags := command.Flags()
	flags.SortFlags = false
	flags.Var(&o.memory, "memory", "peak memory of the process, as in 512MiB (default: half of the machine or container)")
	flags.IntVar(&o.threads, "threads", 0, "workers (default: one for each core)")
	flags.StringVar(&o.tempDir, "temp-dir", "", "`folder` for spills (default: the store, or else the system's)")
	flags.BoolVar(&o.json, "json", false, "print the summary as one JSON object on standard output")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "print only results and errors")
	if command.Args == nil {
		command.Args = cobra.NoArgs
	}
	command.RunE = func(command *cobra.Command, args []string) error {
		if err := o.run(command, role, run, args); err != nil {
			return jobError{err}
		}
		return nil
	}
	return command
}

func (o *jobOptions) run(command *cobra.Command, role summaryRole, run job, args []string) error {
	if output := command.Flags().Lookup("output"); o.json && output != nil && output.Value.String() == "-" {
		return fault.Usage.Errorf("--json and -o - both need standard output; give -o a file")
	}
	b, err := budget.New(int64(o.memory), o.threads, o.tempDir)
	if err != nil {
		return err
	}
	b.Enforce(0)
	if o.threads > 0 {
		runtime.GOMAXPROCS(b.Threads)
	}
	var remarks io.Writer = os.Stderr
	if o.quiet {
		remarks = io.Discard
	}
	ctx := progress.With(command.Context(), progress.New(remarks, !o.quiet && term.IsTerminal(int(os.Stderr.Fd()))))
	summary, err := run(ctx, b, args)
	switch {
	case err != nil:
	case o.json:
		err = json.NewEncoder(os.Stdout).Encode(summary)
	case role == asResult:
		_, err = fmt.Fprint(os.Stdout, summary)
	default:
		_, err = fmt.Fprint(remarks, summary)
	}
	return err
}
