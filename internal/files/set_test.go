package files_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/flinksim/flinksim/internal/files"
)

// setOf makes files that all hold content.
func setOf(content string, names ...string) (set []files.File) {
	for _, name := range names {
		set = append(set, files.File{Name: name, Data: []byte(content)})
	}
	return set
}

func replaceSet(t *testing.T, set []files.File, wantBackups ...string) {
	t.Helper()
	backups, err := files.ReplaceSet(t.Context(), ".", set, nil)
	if diff := cmp.Diff(wantBackups, backups); err != nil || diff != "" {
		t.Fatal(err, diff)
	}
}

// wantFolder compares all that the working folder holds, apart from the record.
func wantFolder(t *testing.T, want map[string]string) {
	t.Helper()
	names, err := filepath.Glob("*")
	check(t, err)
	got := map[string]string{}
	for _, name := range names {
		data, _ := os.ReadFile(name)
		got[name] = string(data)
	}
	delete(got, files.RecordName)
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestASetTakesThePlaceOfTheLast(t *testing.T) {
	t.Chdir(t.TempDir())
	replaceSet(t, setOf("1", "both", "same", "stale", "edited", "deleted"))
	check(t, errors.Join(files.Write("edited", []byte("mine"), nil), files.Create("copy", []byte("1")), os.Remove("deleted")))
	replaceSet(t, append(setOf("2", "both", "new"), setOf("1", "same")...))
	wantFolder(t, map[string]string{"both": "2", "new": "2", "same": "1", "edited": "mine", "copy": "1"})
}

func TestWorkInASetsWayIsRenamed(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, errors.Join(files.Create("a", []byte("mine")), files.Create("equal", []byte("1"))))
	replaceSet(t, setOf("1", "a", "equal"), "a.1.bak")
	check(t, files.Write("a", []byte("edited"), nil))
	replaceSet(t, setOf("2", "a"), "a.2.bak")
	wantFolder(t, map[string]string{"a": "2", "a.1.bak": "mine", "a.2.bak": "edited"})
}

func TestASetThatCannotBeWrittenWholeChangesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	replaceSet(t, setOf("1", "a", "stale"))
	check(t, files.Create("b", []byte("mine")))
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()

	_, err := files.ReplaceSet(t.Context(), ".", setOf("2", "a", "b"), []string{"b"})
	wantRefusal(t, err, "is an input")
	if _, err := files.ReplaceSet(interrupted, ".", setOf("2", "a", "b"), nil); !errors.Is(err, context.Canceled) {
		t.Errorf("interrupted: %v", err)
	}
	if _, err := files.ReplaceSet(t.Context(), ".", setOf("2", "a", "b", "b/not-a-folder"), nil); err == nil {
		t.Error("the last file was written")
	}
	wantFolder(t, map[string]string{"a": "1", "stale": "1", "b": "mine"})

	// The record is whole too.
	replaceSet(t, setOf("3", "a"))
	wantFolder(t, map[string]string{"a": "3", "b": "mine"})
}

func TestSetsWrittenAtOnceTakeTurns(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it cannot lock a folder")
	}
	t.Chdir(t.TempDir())
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for round := range 10 {
				if backups, err := files.ReplaceSet(t.Context(), ".", setOf(fmt.Sprint(writer, round), "a", "b", "c"), nil); len(backups) > 0 || err != nil {
					t.Error(backups, err)
				}
			}
		})
	}
	writers.Wait()
	last, err := os.ReadFile("a")
	check(t, err)
	wantFolder(t, map[string]string{"a": string(last), "b": string(last), "c": string(last)})
}

func TestAStaleFileThatIsAnInputStays(t *testing.T) {
	t.Chdir(t.TempDir())
	replaceSet(t, setOf("1", "input"))
	_, err := files.ReplaceSet(t.Context(), ".", setOf("2", "a"), []string{"input"})
	check(t, err)
	wantFolder(t, map[string]string{"a": "2", "input": "1"})
}

func TestASetKeepsLinks(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has none in this form")
	}
	t.Chdir(t.TempDir())
	check(t, errors.Join(files.Create("target", []byte("mine")), os.Symlink("target", "link"), os.Symlink(os.DevNull, "dropped")))
	replaceSet(t, setOf("1", "link", "dropped"), "target.1.bak")
	replaceSet(t, setOf("2", "link"))
	replaceSet(t, nil)
	wantFolder(t, map[string]string{"link": "2", "target": "2", "target.1.bak": "mine", "dropped": ""})
}
