package files

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// RecordName is the file in which [ReplaceSet] notes what it wrote.
const RecordName = ".flinksim.sha256"

// record is a line for each file of a set, as sha256sum prints it.
type record string

func recordLine(sum []byte, name string) string { return fmt.Sprintf("%x  %s\n", sum, name) }

func recordOf(set []File) record {
	var lines strings.Builder
	for _, file := range set {
		sum := sha256.Sum256(file.Data)
		lines.WriteString(recordLine(sum[:], file.Name))
	}
	return record(lines.String())
}

// readRecord returns an empty record if there is none to read, and then no file counts as ours.
func readRecord(folder string) record {
	const largest = 1 << 20
	text, _ := ReadText(filepath.Join(folder, RecordName), largest)
	return record(text)
}

func (r record) lists(name string) bool { return strings.Contains(string(r), recordLine(nil, name)) }

// matches reports whether the file at path holds what was written under name.
func (r record) matches(name, path string) bool {
	if !r.lists(name) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return err == nil && strings.Contains(string(r), recordLine(hash.Sum(nil), name))
}
