package main

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

func newMan() *cobra.Command {
	return &cobra.Command{
		Use: "man FOLDER", Short: "Write a man page for each command", Args: cobra.ExactArgs(1),
		Example: "  kith man ~/.local/share/man/man1",
		RunE: func(command *cobra.Command, args []string) error {
			root := command.Root()
			root.DisableAutoGenTag = true
			err := os.MkdirAll(args[0], 0o777)
			if err == nil {
				err = doc.GenManTree(root, &doc.GenManHeader{Source: "kith " + version(), Manual: "kith manual"}, args[0])
			}
			if err != nil {
				return jobError{err}
			}
			return nil
		},
	}
}
