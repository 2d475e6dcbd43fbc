package importer

import (
	"strings"
	"testing"
)

func TestAnyEditBreaksTheSeal(t *testing.T) {
	file := string(sealed([]byte("capacity = 100\n")))
	for text, want := range map[string]bool{
		file: true, strings.Replace(file, "100", "200", 1): false, file + "[[fault]]\n": false, "capacity = 100\n": false,
	} {
		if Unedited([]byte(text)) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
