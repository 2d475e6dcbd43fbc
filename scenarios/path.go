package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/model/options"
)

// target is what a path names.
type target struct {
	// list is "operator" or "fault", with the indexes of the items that match. It is empty for any other path.
	list  string
	items []int
	// names lead from each item, or from the top of the file, to the value. They are empty for a whole item.
	names []string
	// key is nil for a whole item, and for an entry of a table that takes any key, such as [flink].
	key *key
}

func (f *File) resolve(path string) (target, error) {
	head, rest, _ := strings.Cut(path, ".")
	switch head {
	case "extends", "variant":
		return target{}, errors.New("cannot be overridden; change it in the file")
	case "flink", "expect", "alert_labels":
		if rest == "" {
			return target{}, fmt.Errorf("name one of its keys, as in %s.KEY", head)
		}
		return target{names: []string{head, rest}}, nil
	case "parallelism", "capacity":
		return target{}, fmt.Errorf("belongs to an operator; write operator.NAME.%s, or operator.*.%[1]s for all", head)
	case "operator":
		return f.resolveItem(head, rest, newOperatorDraft().declared)
	case "fault":
		return f.resolveItem(head, rest, newFaultDraft("").allKeys())
	}
	if options.Exists(path) {
		return target{}, fmt.Errorf("unknown key; did you mean %q?", join("flink", path)) //nolint:staticcheck // It is a question.
	}
	t := target{names: strings.Split(path, ".")}
	var err error
	t.key, err = keyAt(newDraft().keys(), t.names)
	return t, err
}

func (f *File) resolveItem(list, path string, keys []key) (target, error) {
	items := f.root.child(list).items()
	t := target{list: list}
	// A name may hold dots, so try each way to cut the path, longest name first.
	for cut := min(len(path), maxNameLength); cut > 0 && t.items == nil; cut = strings.LastIndex(path[:cut], ".") {
		if t.items = matching(items, path[:cut]); t.items != nil && cut < len(path) {
			t.names = strings.Split(path[cut+1:], ".")
		}
	}
	if t.items == nil {
		name, _, _ := strings.Cut(path, ".")
		return t, fmt.Errorf("there is no %s %q; %s", list, name, human.Suggest(name, labels(items)))
	}
	var err error
	if t.names != nil {
		t.key, err = keyAt(keys, t.names)
	}
	return t, err
}

// matching finds items by *, by name, by index from 0, or by kind, whichever of these matches first.
func matching(items []*node, word string) []int {
	for _, matches := range []func(i int) bool{
		func(i int) bool { return word == "*" || items[i].textOf("name") == word },
		func(i int) bool { return strconv.Itoa(i) == word },
		func(i int) bool { return items[i].textOf("kind") == word },
	} {
		var found []int
		for i := range items {
			if matches(i) {
				found = append(found, i)
			}
		}
		if found != nil {
			return found
		}
	}
	return nil
}

// label is how a path refers to an item: by name, or else by index.
func label(item *node, index int) string { return cmp.Or(item.textOf("name"), strconv.Itoa(index)) }

func labels(items []*node) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = label(item, i)
	}
	return names
}

func keyAt(keys []key, names []string) (*key, error) {
	k := findKey(keys, names[0])
	switch {
	case k == nil:
		return nil, errors.New(unknownKey(names[0], keys))
	case len(names) == 1:
		return k, nil
	case k.keys != nil:
		return keyAt(k.keys, names[1:])
	}
	if d, ok := k.field.(distribution); ok {
		return keyAt(d.parts(), names[1:])
	}
	return nil, fmt.Errorf("%s has no keys of its own; give its whole value", k.name)
}

// Value is what a path holds, whether written or assumed.
type Value struct {
	Kind Kind
	// Text can be given to [File.Set]. It is empty for a key that is not given and has no default.
	Text string
	// Number is set for the numeric kinds, as [Kind.Parse] gives it. For a distribution it is the median.
	Number float64
}

// Get returns the value in effect at a path, in a scenario that builds. Where several items match, it takes the first.
func (f *File) Get(path string) (Value, error) {
	t, err := f.resolve(path)
	if err == nil && (t.names == nil || t.key != nil && t.key.field == nil) {
		err = errors.New("is a table; name one of its keys")
	}
	if err != nil {
		return Value{}, place{file: f.name}.errorf(path, "%v", err)
	}
	b, err := f.build()
	if err != nil {
		return Value{}, err
	}
	keys := b.keys
	switch {
	case t.list == "operator":
		keys = b.operators[t.items[0]].declared
	case t.list == "fault":
		keys = b.faults[t.items[0]].allKeys()
	case t.names[0] == "flink":
		return f.flinkValue(b.config, t.names[1])
	case t.key == nil:
		return Value{Kind: Text, Text: f.root.child(t.names[0]).textOf(t.names[1])}, nil
	}
	k, err := keyAt(keys, t.names)
	if err != nil {
		return Value{}, err
	}
	value := Value{Kind: k.field.kind(), Text: k.field.show().asOverride()}
	if d, ok := k.field.(distribution); ok {
		value.Number = d.to.Quantile(0.5).Seconds()
	} else if value.Kind.Numeric() {
		// A word such as "unlimited" has no number.
		value.Number, _ = value.Kind.Parse(value.Text)
	}
	return value, nil
}
