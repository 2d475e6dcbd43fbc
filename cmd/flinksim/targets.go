package main

import (
	"os"
	"path/filepath"

	"github.com/flinksim/flinksim/internal/files"
	"github.com/flinksim/flinksim/internal/report"
)

// target is a file that a command may write, and the flag that puts it there.
type target struct{ flag, path string }

// checkTargets refuses, before long work, outputs that would replace one of inputs or each other. fileFlags are the
// command's flags that name a file to write.
func (o output) checkTargets(inputs []string, fileFlags ...string) error {
	var targets []target
	for _, flag := range fileFlags {
		if !o.c.IsSet(flag) {
			continue
		}
		path := o.c.String(flag)
		if path == "" {
			return badInputf("--%s needs the name of a file", flag)
		}
		if err := files.CheckOutput(path, inputs); err != nil {
			return err
		}
		targets = append(targets, target{flag, path})
	}
	named := len(targets)
	targets = append(targets, o.reportTargets(targets)...)
	for i, a := range targets {
		if o.printsTo(a.path) {
			return badInputf("standard output and --%s both go to %s; redirect the output to another file", a.flag, a.path)
		}
		for _, b := range targets[:min(i, named)] {
			if files.Overlap(a.path, b.path) {
				return badInputf("--%s and --%s both need %s; give each its own file", b.flag, a.flag, b.path)
			}
		}
	}
	return nil
}

// reportTargets are the report's files that could be another output. Its plots have no names before the work is done,
// so it claims every name of their kind.
func (o output) reportTargets(others []target) (targets []target) {
	if o.folder == "" {
		return nil
	}
	names := []string{report.PageName, files.RecordName}
	for _, other := range others {
		names = append(names, filepath.Base(other.path))
	}
	entries, _ := os.ReadDir(o.folder) // It need not exist yet.
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	for _, name := range names {
		if report.MayWrite(name) {
			targets = append(targets, target{o.folderFlag, filepath.Join(o.folder, name)})
		}
	}
	return targets
}

// printsTo reports whether standard output is redirected to the file at path.
func (o output) printsTo(path string) bool {
	stdout, ok := o.c.Root().Writer.(*checkedWriter).to.(*os.File)
	if !ok {
		return false
	}
	// Where either cannot be had, SameFile is false.
	printed, _ := stdout.Stat()
	written, _ := os.Stat(path)
	return os.SameFile(printed, written) && written.Mode().IsRegular()
}
