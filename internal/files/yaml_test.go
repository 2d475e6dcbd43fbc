package files_test

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v4"

	"github.com/flinksim/flinksim/internal/files"
)

func TestYAMLErrorsNameTheCauseAndQuoteNoValue(t *testing.T) {
	fileLine := func(line int) int { return line + 10 }
	badValue := func(*yaml.LoadError) string { return "not a number" }
	for text, want := range map[string]string{
		"a-b: hunter2":     `line 11: unknown key "a-b"`,
		"a=hunter2: 1":     "line 11: not a number",
		"\na: hunter2":     "line 12: not a number",
		"a: !!int hunter2": "not valid YAML",
		"a: *hunter2":      "line 11: not valid YAML: an alias has no anchor; put quotes around a value that starts with *",
		"a: !hun{ter2":     "line 11: not valid YAML: a tag is malformed; put quotes around a value that starts with !",
		"a: @hunter2":      "line 11: not valid YAML: found character that cannot start any token",
		"a: hun\xffter2":   "not valid YAML: invalid leading UTF-8 octet",
		"a:\n\thunter2":    "line 12: not valid YAML: found character that cannot start any token (line 12 is indented with a tab; use spaces)",
	} {
		decoder := yaml.NewDecoder(strings.NewReader(text))
		decoder.KnownFields(true)
		if got := files.YAMLError(decoder.Decode(&struct{ A int }{}), text, badValue, fileLine); got.Error() != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
