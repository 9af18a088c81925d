package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"kith.example/kith.git/internal/budget"
	"kith.example/kith.git/internal/fault"
	"kith.example/kith.git/internal/progress"
	"kith.example/kith.git/pipeline"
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
	log         logFormat
	metrics     string
}

// withJob gives a command its job and the flags that all jobs share.
func withJob(command *cobra.Command, role summaryRole, run job) *cobra.Command {
	o := jobOptions{log: textLog}
	flags := command.Flags()
	flags.SortFlags = false
	flags.Var(&o.memory, "memory", "peak memory of the process, as in 512MiB (default: half of the machine or container)")
	flags.IntVar(&o.threads, "threads", 0, "workers (default: one for each core)")
	flags.StringVar(&o.tempDir, "temp-dir", "", "`folder` for spills (default: the store, or else the system's)")
	flags.BoolVar(&o.json, "json", false, "print the summary as one JSON object on standard output")
	flags.BoolVarP(&o.quiet, "quiet", "q", false, "print only results and errors")
	flags.Var(&o.log, "log-format", "text, or json for one object on each line of standard error")
	flags.StringVar(&o.metrics, "metrics", "", "write a Prometheus text `file` when the job ends, even if it fails")
	flags.String("config", "", "TOML `file` with values for the flags that are not given")
	command.PreRunE = configure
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
	if err := o.checkStdout(command); err != nil {
		return err
	}
	var (
		metrics *pipeline.Metrics
		err     error
	)
	if o.metrics != "" {
		if metrics, err = pipeline.StartMetrics(o.metrics, command.Name()); err != nil {
			return err
		}
	}
	summary, err := o.work(command, run, args)
	if err == nil {
		err = o.print(command, role, summary)
	}
	if metrics != nil {
		err = errors.Join(err, metrics.Write(exitCode(command.Context(), err), summary))
	}
	return err
}

// checkStdout refuses to mix two results on standard output.
func (o *jobOptions) checkStdout(command *cobra.Command) error {
	var taken string
	if o.json {
		taken = "--json"
	}
	for _, name := range []string{"output", "save-model", "metrics", "rejects"} {
		flag := command.Flags().Lookup(name)
		if flag == nil || flag.Value.String() != "-" {
			continue
		}
		if name = "--" + name; flag.Shorthand != "" {
			name = "-" + flag.Shorthand
		}
		if taken != "" {
			return fault.Usage.Errorf("%s and %s - both need standard output; give %[2]s a file", taken, name)
		}
		taken = name + " -"
	}
	return nil
}

func (o *jobOptions) work(command *cobra.Command, run job, args []string) (fmt.Stringer, error) {
	b, err := budget.New(int64(o.memory), o.threads, o.tempDir)
	if err != nil {
		return nil, err
	}
	b.Enforce(0)
	if o.threads > 0 {
		runtime.GOMAXPROCS(b.Threads)
	}
	reporter := progress.New(os.Stderr, term.IsTerminal(int(os.Stderr.Fd())))
	if log := loggerOf(command); o.quiet {
		reporter = progress.New(io.Discard, false) // status still asks it how far the job is
	} else if log != nil {
		reporter = progress.New(logLines{log}, false)
	}
	return run(progress.With(command.Context(), reporter), b, args)
}

func (o *jobOptions) print(command *cobra.Command, role summaryRole, summary fmt.Stringer) (err error) {
	log := loggerOf(command)
	switch {
	case o.json:
		err = json.NewEncoder(os.Stdout).Encode(summary)
	case role == asResult:
		_, err = fmt.Fprint(os.Stdout, summary)
	case log == nil && !o.quiet:
		_, err = fmt.Fprint(os.Stderr, summary)
	}
	if err == nil && log != nil && !o.quiet {
		log.Info("done", "exit_code", 0, "summary", summary)
	}
	return err
}
