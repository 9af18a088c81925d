package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"kith.example/kith.git/store"
)

// release is set by scripts/release. Other builds go by what Go recorded.
var release string

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(release, info.Main.Version)
	}
	return release
}

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version of kith and of the stores that it writes", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) {
			fmt.Printf("kith %s, store format %d, %s %s/%s\n", version(), store.Format, runtime.Version(), runtime.GOOS, runtime.GOARCH)
		},
	}
}
