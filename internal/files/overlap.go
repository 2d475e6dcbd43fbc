package files

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Overlap reports whether files cannot be written at both paths: they are one file under any names, or one would have
// to be the other's folder. Neither needs to exist yet. A device or a pipe can take any number of outputs.
func Overlap(a, b string) bool {
	baseA, restA := locate(a)
	baseB, restB := locate(b)
	if !os.SameFile(baseA, baseB) {
		return false
	}
	if restA == "" || restB == "" {
		return baseA.Mode().IsRegular()
	}
	if runtime.GOOS == "windows" || runtime.GOOS == "darwin" {
		// Their usual file systems ignore case.
		restA, restB = strings.ToLower(restA), strings.ToLower(restB)
	}
	return strings.HasPrefix(restA+separator, restB+separator) || strings.HasPrefix(restB+separator, restA+separator)
}

const separator = string(filepath.Separator)

// locate returns the last thing on a path that exists, and the rest of the path. It follows a link to a missing file
// too, since another output may make that file.
func locate(path string) (base fs.FileInfo, rest string) {
	// Links can form a loop, and a drive can be missing.
	const mostSteps = 1000
	for range mostSteps {
		if info, err := os.Stat(cmp.Or(path, ".")); err == nil {
			return info, rest
		}
		folder, name := filepath.Split(path)
		switch target, err := os.Readlink(path); {
		case name == "":
			path = path[:max(len(path)-1, 0)] // It ends in a separator.
		case err == nil && filepath.IsAbs(target):
			path = target
		case err == nil:
			path = folder + target
		case name == "..":
			path, rest = filepath.Join(path, rest), ""
		default:
			path, rest = folder, filepath.Join(name, rest)
		}
	}
	return nil, ""
}
