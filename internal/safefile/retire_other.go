//go:build !linux

package safefile

import "os"

func retire(*os.File, int64, int64) error { return nil }
