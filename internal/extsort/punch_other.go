//go:build !linux

package extsort

import "os"

// Punch would free the disk under a stretch of a file. Here the space comes
// back when the file is closed.
func Punch(*os.File, int64, int64) {}
