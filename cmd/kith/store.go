package main

import (
	"github.com/spf13/cobra"

	"kith.example/kith.git/pipeline"
)

// storeFlag adds --store, for a command that only reads the store. A verb that
// cannot do without it says so.
func storeFlag(command *cobra.Command, dir *string) {
	command.Flags().StringVar(dir, "store", "", "the store's `folder`")
}

// storeFlags adds --store and --wait, for a command that holds the store.
func storeFlags(command *cobra.Command, o *pipeline.StoreOptions) {
	storeFlag(command, &o.Dir)
	command.Flags().BoolVar(&o.Wait, "wait", false, "wait while another job holds the store, instead of exiting with code 4")
}
