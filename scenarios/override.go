package scenarios

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/flinksim/flinksim/model/options"
)

// Override sets the value at a path, such as operator.score.parallelism. Value is as typed after --set PATH=: plain
// text, or a TOML table or list. An empty Value removes the key, or the whole table or fault.
type Override struct{ Path, Value string }

// ParseOverride reads PATH=VALUE.
func ParseOverride(text string) (Override, error) {
	path, value, ok := strings.Cut(text, "=")
	if path = strings.TrimSpace(path); !ok || path == "" {
		return Override{}, place{}.errorf(options.ShownKey(path), "an override is PATH=VALUE, as in cluster.task_managers=4")
	}
	return Override{path, strings.TrimSpace(value)}, nil
}

// Sensitive reports whether the override may hold a credential, which no output should repeat.
func (o Override) Sensitive() bool {
	value, err := overrideNode(o)
	return err == nil && value.private(o.Path) || err != nil && strings.HasPrefix(o.Path+".", "flink.")
}

func (n *node) private(path string) bool {
	if n.shape == table {
		return slices.ContainsFunc(n.children, func(child *node) bool { return child.private(join(path, child.name)) })
	}
	name, isFlink := strings.CutPrefix(path, "flink.")
	return isFlink && options.Private(name, n.flinkText())
}

// Set returns the scenario with one value changed.
func (f *File) Set(path, value string) (*File, error) { return f.With(Override{path, value}) }

// With returns the scenario with the overrides applied in order. It checks each path and value alone;
// [File.Build] checks how they fit together.
func (f *File) With(overrides ...Override) (*File, error) {
	changed := *f
	for _, override := range overrides {
		value, err := overrideNode(override)
		if err == nil {
			err = changed.apply(override.Path, value)
		}
		if err != nil {
			return nil, f.located(err)
		}
	}
	return &changed, nil
}

func overrideNode(o Override) (*node, error) {
	if !strings.HasPrefix(o.Value, "{") && !strings.HasPrefix(o.Value, "[") && !strings.HasPrefix(o.Value, `"`) {
		return typedNode(o.Value), nil
	}
	root, err := decode("", "value = "+o.Value)
	if err != nil || len(root.children) != 1 {
		if strings.HasPrefix(o.Path, "flink.") || o.Path == "name" || o.Path == "description" {
			return textNode(o.Value), nil
		}
		return nil, place{}.errorf(o.Path, `the value is not valid TOML; write it as in a file, such as { min = "5s", max = "20s" }`)
	}
	return root.children[0].unplaced(), nil
}

// typedNode is a scalar that is bare if TOML would give the same text back.
func typedNode(text string) *node {
	n := textNode(text)
	number, err := strconv.ParseFloat(text, 64)
	if text == "true" || text == "false" || err == nil && formatNumber(number) == text && !strings.ContainsAny(text, "NI") {
		n.shape = bare
	}
	return n
}

func (n *node) unplaced() *node {
	moved := n.holding(slices.Clone(n.children))
	moved.place = place{}
	for i, child := range moved.children {
		moved.children[i] = child.unplaced()
	}
	return moved
}

// asOverride is the inverse of overrideNode. Nil gives "".
func (n *node) asOverride() string {
	if n == nil {
		return ""
	}
	if n.scalar() && strings.IndexAny(n.text, `{["`) != 0 {
		return n.text
	}
	return n.inline()
}

// apply is for a File that nobody else has yet. A table sets each of its keys, and leaves the others as they are.
func (f *File) apply(path string, value *node) error {
	if name, ok := strings.CutPrefix(path, "fault."); ok && value.child("kind") != nil && f.namesOneFault(name) {
		added := &node{name: "fault", shape: list, children: []*node{value.with(textNode(name).named("name"))}}
		f.root = f.root.with(mergeByName(cmp.Or(f.root.child("fault"), &node{}), added))
		return nil
	}
	if value.shape == table && len(value.children) > 0 {
		for _, child := range value.children {
			if err := f.apply(join(path, child.name), child); err != nil {
				return err
			}
		}
		return nil
	}
	t, err := f.resolve(path)
	if err != nil {
		return value.errorf(path, "%v", err)
	}
	if value, err = checked(t, path, value); err != nil {
		return err
	}
	switch {
	case t.list != "":
		f.applyToItems(t, value)
	case t.names[0] == "flink":
		f.applyToFlink(t.names[1], value)
	default:
		f.root = f.root.put(t.names, value)
	}
	switch path {
	case "flink_config":
		return f.readConfig()
	case "alert_rules":
		f.noteRules()
	}
	return nil
}

// namesOneFault is true for a fault's name and for a new one, and false for a word that matches in another way.
func (f *File) namesOneFault(word string) bool {
	faults := f.root.child("fault").items()
	found := matching(faults, word)
	return found == nil || faults[found[0]].textOf("name") == word
}

// checked returns the value to store, which is nil to remove the key.
func checked(t target, path string, value *node) (*node, error) {
	switch {
	case value.shape == quoted && value.text == "":
		return nil, nil
	case t.names == nil || t.key != nil && t.key.field == nil && value.shape != table:
		return nil, value.errorf(path, "is a table; name one of its keys, or give { key = value }")
	case t.key == nil || t.key.field == nil:
		return value, nil
	}
	if err := t.key.field.read(value); err != nil {
		return nil, value.errorf(path, "%v", err)
	}
	if t.key.field.kind() == Text && value.shape == bare && value.file == "" {
		return textNode(value.text), nil
	}
	return value, nil
}

func (f *File) applyToItems(t target, value *node) {
	all := f.root.child(t.list)
	items := slices.Clone(all.children)
	for _, i := range t.items {
		switch {
		case t.names == nil:
			items[i] = nil
		case len(t.items) == 1 || has(items[i], t):
			items[i] = items[i].put(t.names, value)
		}
	}
	f.root = f.root.with(all.holding(slices.DeleteFunc(items, func(item *node) bool { return item == nil })))
}

// has keeps operator.*.source.rate to the sources, and fault.*.duration to the kinds that take it.
func has(item *node, t target) bool {
	switch name := t.names[0]; {
	case t.list == "fault":
		return findKey(faultDraftFor(item).keys(), name) != nil
	case name == "sink" && len(t.names) > 2:
		return item.child(name).child(t.names[1]) != nil
	default:
		return len(t.names) == 1 || item.child(name) != nil
	}
}

// put returns a table with the value at the end of names, or without that key if value is nil.
func (n *node) put(names []string, value *node) *node {
	name := names[0]
	if len(names) > 1 {
		if value == nil && n.child(name) == nil {
			return n
		}
		value = n.child(name).put(names[1:], value)
	}
	if value == nil {
		return n.without(name)
	}
	return n.without(rivals[name]...).with(value.named(name))
}
