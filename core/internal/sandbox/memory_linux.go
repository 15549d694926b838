package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Memory is counted as it is used, and not limited with setrlimit. Node, Go and Java reserve far more than they ever
// touch, and the kernel's limits apply to what one process reserves.

// usesMoreMemory reports whether the given processes, as folders of /proc, together use more than limit bytes. Files
// that they have mapped do not count, since the kernel can take those pages back.
func usesMoreMemory(processes []string, limit int64) bool {
	var total int64
	resident := make([]int64, len(processes))
	for i, dir := range processes {
		resident[i] = residentBytes(dir)
		total += resident[i]
	}
	// That total counts a page once for each process that shares it, as forked ones do. Shares are slower to read.
	for i := 0; i < len(processes) && total > limit; i++ {
		if share, ok := sumFields(processes[i]+"/smaps_rollup", "Pss_Anon", "Pss_Shmem", "SwapPss"); ok {
			total -= max(resident[i]-share, 0)
		}
	}
	return total > limit
}

// residentBytes returns the memory that a process uses, in RAM or swapped out.
func residentBytes(process string) int64 {
	fields := []string{"RssAnon", "RssShmem", "VmSwap"}
	if bytes, ok := sumFields(process+"/status", fields...); ok {
		return bytes
	}
	// Once the first thread has ended, only the others tell.
	threads, _ := filepath.Glob(process + "/task/*/status") // the pattern is well formed
	for _, status := range threads {
		if bytes, ok := sumFields(status, fields...); ok {
			return bytes
		}
	}
	return 0
}

// sumFields adds up the named lines of a file of /proc, which read "Name: 12 kB", and reports whether it has any.
func sumFields(file string, names ...string) (bytes int64, found bool) {
	text, _ := os.ReadFile(file) // the process may have ended
	for line := range strings.Lines(string(text)) {
		if name, value, _ := strings.Cut(line, ":"); slices.Contains(names, name) {
			kilobytes, _ := strconv.ParseInt(strings.Trim(value, " \tkB\n"), 10, 64)
			bytes, found = bytes+kilobytes<<10, true
		}
	}
	return bytes, found
}

// volunteerForOOMKill makes the kernel end this process and its children first, should the machine run out of memory
// between two counts.
func volunteerForOOMKill() error {
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0) // some containers forbid it
	return nil
}
