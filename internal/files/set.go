package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
)

// File is one of a set, named within the set's folder.
type File struct {
	Name string
	Data []byte
}

// ReplaceSet puts a set of files in the place of the last one that it wrote into folder. Any other file, and one that
// has changed since, may be somebody's work: it stays, or is renamed if it is in the way. The new paths of those are
// returned, also with an error. Nothing changes until the whole set is on the disk, and none of inputs ever does.
func ReplaceSet(ctx context.Context, folder string, set []File, inputs []string) (backups []string, err error) {
	current := recordOf(set)
	// The record comes last. If the process is killed before that, the next set takes too few files for its own.
	all := append(slices.Clone(set), File{RecordName, []byte(current)})
	for _, file := range all {
		if err := CheckOutput(filepath.Join(folder, file.Name), inputs); err != nil {
			return nil, err
		}
	}
	drafts := make([]draft, len(all))
	for i, file := range all {
		path := filepath.Join(folder, file.Name)
		drafts[i], err = newDraft(path, writing(file.Data))
		defer drafts[i].discard()
		if err != nil {
			return nil, cannotWrite(path, err)
		}
	}
	// Commands that share the folder take turns. Where a folder cannot be locked, as on Windows, they go ahead.
	lock := flock.New(folder, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	if _, _ = lock.TryLockContext(ctx, 10*time.Millisecond); ctx.Err() != nil {
		return nil, ctx.Err()
	}

	old := readRecord(folder)
	for i, file := range set {
		path := drafts[i].path
		if _, err := os.Lstat(path); err != nil || (old+current).matches(file.Name, path) {
			continue
		}
		backup, err := setAside(path)
		if err != nil {
			return backups, cannotWrite(path, err)
		}
		backups = append(backups, backup)
	}
	for _, d := range drafts {
		if err := d.commit(); err != nil {
			return backups, cannotWrite(d.path, err)
		}
	}
	return backups, removeStale(folder, old, current, inputs)
}

// setAside renames a file to the first backup name that is free.
func setAside(path string) (backup string, err error) {
	for n := 1; ; n++ {
		backup = fmt.Sprintf("%s.%d.bak", path, n)
		if _, err := os.Lstat(backup); errors.Is(err, fs.ErrNotExist) {
			return backup, os.Rename(path, backup)
		} else if err != nil {
			return "", err
		}
	}
}

// removeStale takes its names from the folder, so that a record cannot lead it elsewhere. A link is the user's own.
func removeStale(folder string, old, current record, inputs []string) error {
	entries, err := os.ReadDir(folder)
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(folder, entry.Name())
		if entry.Type().IsRegular() && !current.lists(name) && old.matches(name, path) && CheckOutput(path, inputs) == nil {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}
