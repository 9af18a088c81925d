// Command kith improves a classifier's labels with the links between the things
// that it classified.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"kith.example/kith.git/internal/fault"
)

const about = `kith labels every node of a graph from its links, a few checked labels and a
classifier's guesses, on one machine, however large the graph.

Exit codes:
  0         done
  1         failure, such as a full disk or a damaged store
  2         wrong usage
  3         bad input, named as FILE:LINE: cause; nothing was changed
  4         another process holds the store
  5         a gate was missed; old outputs are untouched
  130, 143  interrupted, terminated; with --store the same command resumes`

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use: "kith", Short: "Label the nodes of a graph from its links", Long: about,
		Version: version(), SilenceErrors: true, SilenceUsage: true,
	}
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
		}
		root.AddCommand(commands...)
	}
	cobra.EnableCommandSorting = false
	group("Label a graph", newRun(), newIngest(), newUpdate(), newPropagate(), newExtract())
	group("Judge the labels", newEval(), newCompare(), newExplain(), newSuggest(), newDiff(), newReport())
	group("Measure the links", newRank(), newFeatures())
	group("Look after a store", newStatus(), newVerify(), newExport(), newLabels(), newRollback(), newPrune())
	group("Reproduce the paper", newGenerate(), newAnalyze(), newSimulate())
	root.AddCommand(newVersion(), newMan())
	return root
}

func main() { os.Exit(execute()) }

// windUp is how long a job may take to stop after a signal. A read from a pipe
// cannot be cancelled, and leaving is as safe as a crash.
var windUp = 1800 * time.Millisecond

func execute() int {
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	go func() {
		s, _ := (<-signals).(syscall.Signal)
		cancel(stopped{s})
		time.Sleep(windUp)
		os.Exit(128 + int(s))
	}()

	command, err := newRoot().ExecuteContextC(ctx)
	var failed jobError
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return complain(command, exitCode(ctx, err), context.Cause(ctx).Error())
	case errors.As(err, &failed):
		return complain(command, exitCode(ctx, failed.error), err.Error())
	default: // the parser of the command line objected
		return complain(command, int(fault.Usage), fmt.Sprintf("%v\nRun '%s --help' for usage.", err, command.CommandPath()))
	}
}

// stopped is why a signal cancels a job.
type stopped struct{ signal syscall.Signal }

func (s stopped) Error() string { return fmt.Sprint("stopped by a signal: ", s.signal) }
func (stopped) Unwrap() error   { return context.Canceled }

// exitCode returns the exit code of a job that ended with err.
func exitCode(ctx context.Context, err error) int {
	switch s, ok := errors.AsType[stopped](context.Cause(ctx)); {
	case err == nil:
		return 0
	case ok:
		return 128 + int(s.signal)
	}
	return int(fault.KindOf(err))
}
