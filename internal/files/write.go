package files

import (
	"bufio"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// CheckOutput returns an [*InputError] if path is a folder, or one of inputs under any name. [Write] does this too;
// call it to fail before long work.
func CheckOutput(path string, inputs []string) error {
	target, err := os.Stat(path)
	if err != nil {
		return nil //nolint:nilerr // Nothing is there to lose, and writing reports whatever else is wrong.
	}
	if target.IsDir() {
		return &InputError{path, errors.New("is a folder; name a file to write")}
	}
	for _, input := range inputs {
		if source, err := os.Stat(input); err == nil && os.SameFile(source, target) {
			return &InputError{path, errors.New("is an input of this command; name another file to write")}
		}
	}
	return nil
}

// Write replaces path with data in one step, making its folder if need be. On an error, whatever was at path stays.
// It refuses to replace any of inputs.
func Write(path string, data []byte, inputs []string) error {
	return Stream(path, inputs, writing(data))
}

// Stream is [Write] for output that is too large to hold. The writer is buffered.
func Stream(path string, inputs []string, write func(io.Writer) error) error {
	if err := CheckOutput(path, inputs); err != nil {
		return err
	}
	d, err := newDraft(path, write)
	defer d.discard()
	if err == nil {
		err = d.commit()
	}
	return cannotWrite(path, err)
}

// Create is [Write] for a file that must not exist yet.
func Create(path string, data []byte) error {
	if _, err := os.Lstat(path); err == nil {
		return &InputError{path, errors.New("already exists; name another file, or remove it first")}
	}
	return Write(path, data, nil)
}

// draft is new content that is on the disk beside its file. It is the zero value once a device or a pipe has taken it.
type draft struct {
	// path is the file to replace, with links followed.
	path, temporary string
}

func newDraft(path string, write func(io.Writer) error) (draft, error) {
	mode := fs.FileMode(0o666)
	if old, err := os.Stat(path); err == nil {
		if !old.Mode().IsRegular() {
			// A rename would put a file in the place of a device or a pipe.
			return draft{}, fill(path, mode, write)
		}
		mode = old.Mode().Perm()
		if path, err = filepath.EvalSymlinks(path); err != nil {
			return draft{}, err
		}
	}
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return draft{}, err
	}
	d := draft{path, filepath.Join(folder, ".flinksim-"+rand.Text())}
	return d, fill(d.temporary, mode, write)
}

func (d draft) commit() error {
	if d == (draft{}) {
		return nil
	}
	return os.Rename(d.temporary, d.path)
}

// discard removes what a draft that was not committed has left.
func (d draft) discard() { _ = os.Remove(d.temporary) }

func cannotWrite(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write %s: %w", path, withoutPath(err))
}

func writing(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func fill(path string, mode fs.FileMode, write func(io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, mode)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(file)
	return cmp.Or(write(buffered), buffered.Flush(), file.Close())
}
