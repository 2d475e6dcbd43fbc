package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/flinksim/flinksim/model/options"
)

// decode turns TOML into a tree. This file is the only one that sees the library's untyped values.
func decode(file, text string) (*node, error) {
	// A text of several lines then reads the same from Windows.
	text = strings.ReplaceAll(text, "\r\n", "\n")
	lines, err := outline(file, text)
	if err != nil {
		return nil, err
	}
	var document map[string]any
	if _, err := toml.Decode(text, &document); err != nil {
		return nil, syntaxError(file, text, err)
	}
	return convert(document, "", place{file: file}, lines), nil
}

func convert(value any, path string, at place, lines map[string]int) *node {
	at.line = cmp.Or(lines[path], at.line)
	n := &node{place: at, shape: bare}
	add := func(name string, value any) *node {
		child := convert(value, join(path, name), at, lines)
		n.children = append(n.children, child)
		return child
	}
	switch value := value.(type) {
	case map[string]any:
		n.shape = table
		for name, item := range value {
			add(name, item).name = name
		}
		slices.SortFunc(n.children, func(a, b *node) int { return cmp.Or(a.line-b.line, cmp.Compare(a.name, b.name)) })
	case []map[string]any:
		n.shape = list
		for i, item := range value {
			add(strconv.Itoa(i), item)
		}
	case []any:
		n.shape = list
		for i, item := range value {
			add(strconv.Itoa(i), item)
		}
	case float64:
		n.text = formatNumber(value)
	case int64, bool:
		n.text = fmt.Sprint(value)
	case time.Time:
		n.shape, n.text = quoted, strings.TrimPrefix(value.Format(time.DateTime), "0000-01-01 ")
	default:
		n.shape, n.text = quoted, fmt.Sprint(value)
	}
	return n
}

func syntaxError(file, text string, err error) error {
	syntax, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		return place{file: file}.errorf("", "%v", err)
	}
	at := place{file, syntax.Position.Line}
	lines := strings.Split(text, "\n")
	line := lines[min(max(at.line, 1), len(lines))-1]
	// The library quotes what it found, which may be a password.
	if key, _, _ := strings.Cut(line, "="); options.Sensitive(strings.Trim(key, " \t\"'"), line) {
		return at.errorf("", "not valid TOML; put the value in quotes")
	}
	message := regexp.MustCompile(`([^'])".+"`).ReplaceAllString(syntax.Message, `$1"..."`)
	return at.errorf("", "not valid TOML: %s%s", message, syntaxHint(line, syntax.Message))
}

func syntaxHint(line, message string) string {
	key, value, assigns := strings.Cut(line, "=")
	switch {
	case strings.Contains(message, "UTF-"):
		return "; save the file as UTF-8"
	case strings.HasPrefix(line, "```"):
		return "; remove the Markdown fence"
	case strings.ContainsAny(line, "“”‘’"):
		return `; use straight quotes (")`
	case strings.Contains(line, "\r"):
		return "; save the file with LF or CRLF line ends"
	case strings.Contains(line, "\u00a0"):
		return "; replace that no-break space with a plain one"
	case strings.Contains(message, "already"):
		return `; give each key once, and quote a Flink key that is the start of another, as in "state.backend"`
	case strings.Contains(key, ":"):
		return `; write key = "value", or name a YAML file with flink_config`
	case assigns && !strings.HasPrefix(strings.TrimSpace(value), `"`):
		return `; text and values with a unit need quotes, as in "30s"`
	}
	return ""
}
