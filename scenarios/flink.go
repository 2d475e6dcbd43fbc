package scenarios

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/model/options"
)

// overrideSource is the origin of a Flink setting that no file holds.
const overrideSource = "--set"

func (f *File) flinkVersion() (model.Version, error) {
	n := f.root.child("flink_version")
	switch {
	case n == nil && f.config != nil && f.config.Version != 0:
		return f.config.Version, nil
	case n == nil:
		return options.DefaultVersion, nil
	case n.shape == bare && n.text == "1.2":
		// Without quotes, TOML reads 1.20 as the number 1.2.
		return model.Flink120, nil
	}
	version, err := options.ParseVersion(n.text)
	if err != nil {
		return 0, n.errorf("flink_version", "%v", err)
	}
	return version, nil
}

// flinkSources returns flink_config, then one source for each file or override that has added to [flink].
func (f *File) flinkSources() []options.Source {
	var sources []options.Source
	if f.config != nil {
		sources = append(sources, f.config.Source)
	}
	entries := f.root.child("flink").items()
	for i, n := range entries {
		if i == 0 || n.file != entries[i-1].file {
			sources = append(sources, options.Source{Name: cmp.Or(n.file, overrideSource), Strict: true})
		}
		last := &sources[len(sources)-1]
		last.Entries = append(last.Entries, options.Entry{Key: n.name, Value: n.flinkText(), Line: n.line})
	}
	return sources
}

// flinkText gives a list in Flink's form.
func (n *node) flinkText() string {
	if n.scalar() {
		return n.text
	}
	items := make([]string, len(n.children))
	for i, item := range n.children {
		items[i] = item.flinkText()
	}
	return strings.Join(items, ";")
}

// Flink resolves the scenario's Flink settings alone. If some are refused, the error names the first, and the Config
// still comes back with every finding. It is nil only for a bad flink_version.
func (f *File) Flink() (*options.Config, error) {
	version, err := f.flinkVersion()
	if err != nil {
		return nil, f.located(err)
	}
	config, err := options.Resolve(version, f.flinkSources()...)
	if err == nil {
		return config, nil
	}
	return config, f.refusal(config.Findings[slices.IndexFunc(config.Findings, func(finding options.Finding) bool { return finding.Fatal })])
}

func (f *File) refusal(finding options.Finding) error {
	at := place{finding.Origin.Source, finding.Origin.Line}
	if at.file == overrideSource {
		at = place{}
	}
	return f.located(at.errorf("", "%s", strings.TrimSuffix(finding.Message+"; "+finding.Fix, "; ")))
}

// checkNewFlinkKeys refuses a key that no Flink has, among those that f adds to base. Values wait for Build, as a
// later override may still make them right.
func (f *File) checkNewFlinkKeys(base *File) error {
	old, added := base.root.child("flink").items(), options.Source{Strict: true}
	for _, n := range f.root.child("flink").items() {
		if !options.Exists(n.name) && !slices.Contains(old, n) {
			added.Name = n.file
			added.Entries = append(added.Entries, options.Entry{Key: n.name, Value: n.flinkText(), Line: n.line})
		}
	}
	if added.Entries == nil {
		return nil
	}
	version, _ := f.flinkVersion()
	config, _ := options.Resolve(cmp.Or(version, options.DefaultVersion), added)
	for _, finding := range config.Findings {
		if finding.Fatal && finding.Problem == options.UnknownKey {
			return f.refusal(finding)
		}
	}
	return nil
}

// applyToFlink replaces an option under all of its names. A nil value leaves it at Flink's default.
func (f *File) applyToFlink(name string, value *node) {
	option := options.Canonical(name)
	old := cmp.Or(f.root.child("flink"), tableNode().named("flink"))
	entries := slices.DeleteFunc(slices.Clone(old.children), func(n *node) bool { return options.Canonical(n.name) == option })
	if value != nil {
		entries = append(entries, value.named(name))
	} else if f.config != nil {
		config := *f.config
		config.Source.Entries = slices.DeleteFunc(slices.Clone(config.Source.Entries),
			func(entry options.Entry) bool { return options.Canonical(entry.Key) == option })
		f.config = &config
	}
	f.root = f.root.with(old.holding(entries))
}

func (f *File) flinkValue(config *options.Config, name string) (Value, error) {
	effective, ok := config.Get(name)
	if !ok {
		problem := "is not a Flink option that the model reads"
		if _, err := options.Resolve(config.Settings.Version, options.Source{Strict: true, Entries: []options.Entry{{Key: name}}}); err != nil && !options.Exists(name) {
			problem = err.Error()
		}
		return Value{}, place{file: f.name}.errorf(join("flink", options.ShownKey(name)), "%s", problem)
	}
	value := Value{Kind: cmp.Or(flinkKinds[effective.Type], Text), Text: effective.Value.String()}
	if value.Kind.Numeric() {
		// An option that is not set has no number.
		value.Number, _ = value.Kind.Parse(value.Text)
	}
	return value, nil
}

var flinkKinds = map[string]Kind{
	"boolean": Boolean, "integer": Integer, "long": Integer, "float": Number, "double": Number, "duration": Duration, "memorysize": Size,
}

// flinkEntries is flink_config with [flink] over it, as written. Of the former it keeps the entries that keep accepts.
func (f *File) flinkEntries(keep func(options.Entry) bool) *node {
	merged := tableNode().named("flink")
	if f.config != nil {
		seen := map[string]bool{}
		for _, entry := range slices.Backward(f.config.Source.Entries) {
			if !seen[entry.Key] && keep(entry) {
				merged.children = append(merged.children, typedNode(entry.Value).named(entry.Key))
			}
			seen[entry.Key] = true
		}
		slices.Reverse(merged.children)
	}
	return overlay(merged, f.root.child("flink").items(), options.Canonical)
}

// FlinkOptions returns the keys and values to give a real Flink: flink_config with [flink] over it, as written and
// without defaults. They may hold credentials.
func (f *File) FlinkOptions() map[string]string {
	written := map[string]string{}
	for _, n := range f.flinkEntries(func(options.Entry) bool { return true }).children {
		written[n.name] = n.flinkText()
	}
	return written
}
