package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/spf13/cobra"
)

// logFormat is the flag that says how standard error is written.
type logFormat string

const (
	textLog logFormat = "text"
	jsonLog logFormat = "json"
)

func (f logFormat) String() string { return string(f) }
func (*logFormat) Type() string    { return "format" }

func (f *logFormat) Set(text string) error {
	if text != string(textLog) && text != string(jsonLog) {
		return errors.New("give text or json")
	}
	*f = logFormat(text)
	return nil
}

// loggerOf returns the command's JSON log, or nil if it writes text.
func loggerOf(command *cobra.Command) *slog.Logger {
	if flag := command.Flags().Lookup("log-format"); flag == nil || flag.Value.String() != string(jsonLog) {
		return nil
	}
	return slog.New(slog.NewJSONHandler(os.Stderr, nil)).With("command", command.Name())
}

// logLines makes a record of each write, which is a line of progress or a note.
type logLines struct{ *slog.Logger }

func (l logLines) Write(line []byte) (int, error) {
	l.Info(strings.TrimSpace(string(line)))
	return len(line), nil
}

// complain tells why a command ends with an exit code, and returns that code.
func complain(command *cobra.Command, code int, why string) int {
	if log := loggerOf(command); log != nil {
		log.Error(why, "exit_code", code)
	} else {
		fmt.Fprintln(os.Stderr, "kith:", why)
	}
	return code
}
