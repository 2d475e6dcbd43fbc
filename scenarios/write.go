package scenarios

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/flinksim/flinksim/internal/files"
	"github.com/flinksim/flinksim/internal/printable"
	"github.com/flinksim/flinksim/model/options"
)

// TOML returns the scenario as one file, with extends and flink_config written out, and without the Flink settings
// that may hold a credential. A comment goes above the key or table at its path; that of the path "" heads the file. The path in alert_rules is relative to
// the working directory.
func (f *File) TOML(comments map[string]string) []byte { return f.tomlIn(".", comments) }

// Save writes [File.TOML] to path in one step, with alert_rules relative to it. It refuses to replace a file that the
// scenario is made of, or one of otherInputs.
func (f *File) Save(path string, comments map[string]string, otherInputs ...string) error {
	return files.Write(path, f.tomlIn(filepath.Dir(path), comments), slices.Concat(f.inputs, otherInputs))
}

func (f *File) tomlIn(folder string, comments map[string]string) []byte {
	w := writer{comments: map[string]string{}}
	for path, comment := range comments {
		w.comments[canonicalPath(path)] = comment
	}
	if comments[""] != "" {
		w.comment("")
		w.WriteString("\n")
	}
	root, keys := f.whole(folder), newDraft().keys()
	w.values("", root, keys, (*node).scalar)
	for _, k := range keys {
		switch n := root.child(k.name); {
		case len(n.items()) == 0:
		case n.shape == table:
			w.header(k.name, "["+k.name+"]")
			w.values(k.name, n, k.keys, nil)
		default:
			w.items(n)
		}
	}
	return []byte(w.String())
}

// whole is the tree of a file in folder that needs no other, and that means what f means.
func (f *File) whole(folder string) *node {
	root := f.withoutBrokenVariants().without("flink_config")
	if root.child("name") == nil {
		root = root.with(textNode(f.defaultName()).named("name"))
	}
	if rules := root.child("alert_rules"); rules != nil {
		root = root.with(textNode(relativeTo(folder, beside(rules))).named(rules.name))
	}
	if f.config != nil && f.config.Version != 0 && root.child("flink_version") == nil {
		root = root.with(textNode(f.config.Version.String()).named("flink_version"))
	}
	// A real configuration may hold what Flink never reads, but [flink] is strict.
	unusable := map[string]bool{}
	if config, _ := f.Flink(); config != nil {
		for _, finding := range config.Findings {
			if !finding.Fatal && (finding.Problem == options.Rejected || finding.Problem == options.Placeholder) {
				unusable[finding.Key] = true
			}
		}
	}
	root = root.with(f.flinkEntries(func(entry options.Entry) bool { return options.Exists(entry.Key) && !unusable[entry.Key] }))
	return withoutSecrets(root, "")
}

func (f *File) defaultName() string { return strings.TrimSuffix(filepath.Base(f.name), ".toml") }

func relativeTo(folder, path string) string {
	folder, _ = filepath.Abs(folder)
	path, _ = filepath.Abs(path)
	if relative, err := filepath.Rel(folder, path); err == nil {
		path = relative
	}
	return filepath.ToSlash(path)
}

// withoutSecrets drops Flink settings that may hold a credential, from [flink] and from variants.
func withoutSecrets(n *node, path string) *node {
	var kept []*node
	for _, child := range n.children {
		childPath := strings.TrimPrefix(join(path, child.name), "variant..set.")
		rest := withoutSecrets(child, childPath)
		emptied := len(rest.children) == 0 && strings.HasPrefix(childPath+".", "flink.")
		if child.shape == table && !emptied || child.shape != table && !child.private(childPath) {
			kept = append(kept, rest)
		}
	}
	return n.holding(kept)
}

func canonicalPath(path string) string {
	if name, ok := strings.CutPrefix(path, "flink."); ok {
		return join("flink", options.Canonical(name))
	}
	return path
}

type writer struct {
	strings.Builder
	comments map[string]string
}

func (w *writer) comment(path string) {
	for line := range strings.Lines(w.comments[canonicalPath(path)]) {
		w.WriteString(strings.TrimSpace("# "+printable.Line(line)) + "\n")
	}
}

func (w *writer) header(path, text string) {
	w.WriteString("\n")
	w.comment(path)
	w.WriteString(text + "\n")
}

func (w *writer) items(n *node) {
	keys := itemKeys()
	for i, item := range n.children {
		path := join(n.name, label(item, i))
		w.header(path, "[["+n.name+"]]")
		w.values(path, item, keys[n.name], nil)
	}
}

// values writes a table's keys a line each, in the order of their declaration. only may be nil.
func (w *writer) values(path string, n *node, keys []key, only func(*node) bool) {
	rank := func(n *node) int { return slices.IndexFunc(keys, func(k key) bool { return k.name == n.name }) }
	for _, child := range slices.SortedStableFunc(slices.Values(n.children), func(a, b *node) int { return rank(a) - rank(b) }) {
		if only == nil || only(child) {
			w.commentsWithin(join(path, child.name), child)
			w.WriteString(child.assignment() + "\n")
		}
	}
}

func (w *writer) commentsWithin(path string, n *node) {
	w.comment(path)
	if n.shape == table {
		for _, child := range n.children {
			w.commentsWithin(join(path, child.name), child)
		}
	}
}

func (n *node) assignment() string { return toml.Key{n.name}.String() + " = " + n.inline() }

// inline returns a value as TOML on one line.
func (n *node) inline() string {
	var parts []string
	switch n.shape {
	case list:
		for _, item := range n.children {
			parts = append(parts, item.inline())
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case table:
		for _, child := range n.children {
			parts = append(parts, " "+child.assignment())
		}
		if parts == nil {
			return "{}"
		}
		return "{" + strings.Join(parts, ",") + " }"
	case bare:
		if !strings.ContainsAny(n.text, "NI") { // NaN and Inf
			return n.text
		}
	}
	// The library cannot fail on a string.
	text, _ := toml.Marshal(strings.ToValidUTF8(n.text, "\uFFFD"))
	return strings.TrimSpace(string(text))
}
