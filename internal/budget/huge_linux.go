package budget

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Huge asks for huge pages under b. A refusal only costs speed.
func Huge(b []byte) {
	const page = 2 << 20
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(b))) % page)
	if n := (len(b) - skip) / page * page; n > 0 {
		_ = unix.Madvise(b[skip:skip+n], unix.MADV_HUGEPAGE)
	}
}
