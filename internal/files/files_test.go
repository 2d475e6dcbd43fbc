package files_test

import (
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/flinksim/flinksim/internal/files"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := files.ReadText(path, 100); string(got) != want || err != nil {
		t.Errorf("%s holds %q, %v; want %q", path, got, err, want)
	}
}

func wantRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if _, ok := errors.AsType[*files.InputError](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an InputError with %q", err, want)
	}
}

func TestReadText(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, saved := range []string{"aé", "\xef\xbb\xbfaé", "\xff\xfea\x00\xe9\x00", "\xfe\xff\x00a\x00\xe9"} {
		check(t, os.WriteFile("f", []byte(saved), 0o666))
		wantContent(t, "f", "aé")
	}
	_, err := files.ReadText("f", 6)
	check(t, err)
	_, err = files.ReadText("f", 5)
	wantRefusal(t, err, "f: larger than the limit of 5 B")
	_, err = files.ReadText("absent", 5)
	wantRefusal(t, err, "absent: ")
}

func TestAFailedWriteLeavesTheOldFileAlone(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, files.Write("out/f", []byte("old"), nil))
	full := errors.New("disk full")
	err := files.Stream("out/f", nil, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<16))
		return full
	})
	if entries, _ := os.ReadDir("out"); !errors.Is(err, full) || len(entries) != 1 {
		t.Errorf("error %v, files %v", err, entries)
	}
	wantContent(t, "out/f", "old")
	check(t, files.Write("out/f", []byte("new"), []string{"other"}))
	wantContent(t, "out/f", "new")
}

func TestInputsAreNeverReplaced(t *testing.T) {
	t.Chdir(t.TempDir())
	check(t, files.Create("in", []byte("mine")))
	check(t, os.Link("in", "alias"))
	wantRefusal(t, files.Write("./in", nil, []string{"in"}), "is an input")
	wantRefusal(t, files.Write("alias", nil, []string{"in"}), "is an input")
	wantRefusal(t, files.Write(".", nil, nil), "is a folder")
	wantRefusal(t, files.Create("in", nil), "already exists")
	wantContent(t, "in", "mine")
}

func TestWriteKeepsLinksAndPermissions(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it has neither in this form")
	}
	t.Chdir(t.TempDir())
	check(t, os.WriteFile("private", nil, 0o600))
	check(t, os.Symlink("private", "link"))
	check(t, files.Write("link", []byte("new"), nil))
	wantContent(t, "private", "new")
	if info, _ := os.Stat("private"); info.Mode().Perm() != 0o600 {
		t.Errorf("mode %v", info.Mode())
	}
}

func TestOverlap(t *testing.T) {
	folder := t.TempDir()
	t.Chdir(folder)
	check(t, files.Write("old/f", nil, nil))
	want := map[[2]string]bool{
		{"a", "./a"}: true, {"new/a", folder + "/new/a"}: true, {"new", "new/deep/a"}: true, {"new/../old/f", "old/f"}: true,
		{"old/f", "old/f/a"}: true, {"a", "A"}: runtime.GOOS == "windows" || runtime.GOOS == "darwin",
		{"a", "ab"}: false, {"new/a", "new/b"}: false, {"old/a", "a"}: false, {"old/f", "old/a"}: false, {os.DevNull, os.DevNull}: false,
	}
	if runtime.GOOS != "windows" {
		check(t, errors.Join(os.Symlink("old", "alias"), os.Symlink("../new", "old/ahead"), os.Symlink("loop", "loop")))
		want[[2]string{"alias/a", "old/a"}], want[[2]string{"alias/ahead/a", "new/a"}], want[[2]string{"loop", "a"}] = true, true, false
	}
	for paths, overlap := range want {
		if files.Overlap(paths[0], paths[1]) != overlap || files.Overlap(paths[1], paths[0]) != overlap {
			t.Errorf("%q: want %v", paths, overlap)
		}
	}
}
