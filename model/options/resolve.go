package options

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/flinksim/flinksim/model"
)

// written is an entry with its place.
type written struct {
	Entry
	origin Origin
	strict bool
	// read is set once a modelled option has looked at the entry.
	read bool
}

// resolver is one call of [Resolve].
type resolver struct {
	draft
	config  Config
	catalog catalog
	// layers holds each source's entries by key, and entries holds the same in the order written.
	layers  []map[string]*written
	entries []*written
	// chosen is the entry that set each modelled option, by canonical key. A default has none.
	chosen map[string]*written
	// unreadable is set once a value in use is refused. Combinations are then not judged, as a default stands in for it.
	unreadable bool
	// suggestions counts the searches for a near key, which are slow enough to need a limit.
	suggestions int
}

func newResolver(version model.Version, sources []Source) *resolver {
	r := &resolver{catalog: catalogOf(version), chosen: map[string]*written{}}
	r.Version = version
	r.presets()
	for _, source := range sources {
		r.config.Findings = append(r.config.Findings, source.Findings...)
		if source.UnreadBy == version {
			r.config.Findings = append(r.config.Findings, Finding{Problem: Ignored, Origin: Origin{Source: source.Name},
				Message: "Flink " + version.String() + " does not read a file of this name; its settings are taken as if it did",
				Fix:     "Flink 1.18 reads only flink-conf.yaml, and Flink 2 only config.yaml"})
		}
		layer := make(map[string]*written, len(source.Entries))
		entries := make([]*written, len(source.Entries))
		for i, entry := range source.Entries {
			entries[i] = &written{Entry: entry, origin: Origin{source.Name, entry.Line}, strict: source.Strict}
			layer[entry.Key] = entries[i]
		}
		for _, entry := range entries {
			if last := layer[entry.Key]; last == entry {
				r.entries = append(r.entries, entry)
			} else if last.Value != entry.Value {
				r.report(Overridden, entry, "is set again at "+last.origin.String()+", which wins", "remove one")
			}
		}
		r.layers = append(r.layers, layer)
	}
	return r
}

func (r *resolver) resolve() *Config {
	r.config.Effective = make([]Effective, 0, 96)
	for _, g := range r.table() {
		for _, o := range g.options {
			if d := declarationOf(o.key, r.Version); d != nil {
				r.resolveOption(g, o, d)
			}
		}
	}
	r.settleRestart()
	r.settle()
	for _, entry := range r.entries {
		r.judgeKey(entry)
	}
	slices.Sort(r.config.UnknownKeys)
	r.config.UnknownKeys = slices.Compact(r.config.UnknownKeys)
	slices.SortStableFunc(r.config.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Origin.Source, b.Origin.Source), cmp.Compare(a.Origin.Line, b.Origin.Line))
	})
	r.config.Findings = slices.Compact(r.config.Findings) // Two options can read one key.
	r.config.Settings = r.Settings
	return &r.config
}

// declarationOf is find for the table's keys. The one that 1.20 lacks is not worth reading a further catalog for.
func declarationOf(key string, version model.Version) *declaration {
	if version < model.Flink22 && catalogOf(DefaultVersion)[key] == nil {
		return nil
	}
	if d := find(key, version); d != nil && (key != keyLocalBackup || d.key == key) {
		return d
	}
	return nil
}

// resolveOption fills the draft from the option's entry or default, and records the result.
func (r *resolver) resolveOption(g group, o option, d *declaration) Value {
	effective := Effective{Key: o.key, Spelling: d.key, Type: string(d.kind), InUse: g.inUse == nil || g.inUse()}
	if text := r.defaultOf(o.key, d); text != "" {
		// The tests hold every default to parse and fill.
		effective.Value, _ = d.parse(text, r.Version)
		_ = o.fill(effective.Value)
	}
	if entry := r.choose(d); entry != nil {
		value, ok := r.read(entry, g, o, d, effective.InUse)
		if ok && !effective.InUse {
			r.reportUnused(entry, g)
		} else if ok && d.kind == kindDuration {
			r.judgeBareDuration(entry, o.key, effective.Value.Duration())
		}
		effective.Value, effective.Origin = value, entry.origin
		r.chosen[o.key] = entry
	}
	r.config.Effective = append(r.config.Effective, effective)
	return effective.Value
}

// judgeBareDuration catches "interval: 60", which Flink takes without complaint.
func (r *resolver) judgeBareDuration(entry *written, key string, byDefault time.Duration) {
	number, _ := strconv.Atoi(entry.Value)
	briefByNature := 0 < byDefault && byDefault < time.Second || strings.HasSuffix(key, "min-pause") && number >= 100
	if 0 < number && number < 1000 && !briefByNature {
		r.report(Ignored, entry, fmt.Sprintf("= %d has no unit, so Flink reads it as %[1]d ms", number),
			fmt.Sprintf("write %ds if you mean seconds, or else %[1]dms", number))
	}
}

// choose returns the entry that counts: in the last source that has any of the option's names, the first name.
func (r *resolver) choose(d *declaration) *written {
	var winner *written
	for _, layer := range slices.Backward(r.layers) {
		var first *written
		for _, name := range d.names {
			entry := layer[name]
			if entry == nil {
				continue
			}
			if first == nil {
				first = entry
			} else if !entry.read && entry.Value != first.Value && r.catalog[name] == d {
				r.report(Ignored, entry, fmt.Sprintf("has no effect, as %s is set too, at %s", first.Key, first.origin), "remove it")
			}
			entry.read = true
		}
		winner = cmp.Or(winner, first)
	}
	return winner
}

// read parses an entry into the draft. If it cannot, it reports why and returns the text as the value.
func (r *resolver) read(entry *written, g group, o option, d *declaration, inUse bool) (Value, bool) {
	fatal := inUse || entry.strict // Flink parses a value only when it needs it.
	if name := PlaceholderIn(entry.Value); name != "" {
		if g.title == memoryGroup && !entry.strict {
			fatal, r.memory.unknown = false, true // The model can do without, as it does when no memory key is set.
		}
		r.unreadable = r.unreadable || fatal
		r.refuse(fatal, Placeholder, entry, "holds the placeholder "+name+", whose value is not known",
			"give the real value in a scenario's [flink] table, or with --set")
		return textValue(name), false
	}
	value, err := d.parse(entry.Value, r.Version)
	if err == nil {
		err = o.fill(value)
	}
	if err == nil {
		value.text = shown(o.key, value.text)
		return value, true
	}
	fix := err.Error()
	if strings.HasPrefix(entry.Value, `"`) || strings.HasPrefix(entry.Value, "'") {
		fix = "remove the quotes, which here are part of the value"
	}
	r.unreadable = r.unreadable || fatal
	r.refuse(fatal, Rejected, entry, fmt.Sprintf("= %s is rejected by Flink %s", quote(o.key, entry.Value), r.Version), fix)
	return textValue(shown(o.key, entry.Value)), false
}

var placeholderPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\$\{[\w.]*|\$\([\w.]*|^\$\w+|\{\{-? *[\w.$]*|^<[\w .-]+>$|^[%@][\w.]+[%@]$`)
})

// PlaceholderIn returns the first variable of a shell, Kubernetes, Helm or a build tool in a value, or "". It leaves
// out any default, which may be a credential.
func PlaceholderIn(value string) string {
	if !strings.ContainsAny(value, "${<%@") {
		return ""
	}
	name := placeholderPattern().FindString(value)
	for opening, closing := range map[string]string{"${": "}", "$(": ")", "{{": " }}"} {
		if strings.HasPrefix(name, opening) {
			return name + closing
		}
	}
	return name
}

// report adds a finding about an entry, whose key begins the message.
func (r *resolver) report(problem Problem, entry *written, message, fix string) {
	r.refuse(false, problem, entry, message, fix)
}

// refuse is report for a finding that may be fatal.
func (r *resolver) refuse(fatal bool, problem Problem, entry *written, message, fix string) {
	key := ShownKey(entry.Key)
	r.config.Findings = append(r.config.Findings, Finding{problem, fatal, entry.origin, key, key + " " + message, fix})
}

// reject refuses a combination, at the first of the options that the user set.
func (r *resolver) reject(message, fix string, keys ...string) {
	if r.unreadable {
		return
	}
	finding := Finding{Problem: Rejected, Fatal: true, Key: keys[0], Message: message, Fix: fix}
	if i := slices.IndexFunc(keys, r.isSet); i >= 0 {
		finding.Origin, finding.Key = r.chosen[keys[i]].origin, r.chosen[keys[i]].Key
	}
	r.config.Findings = append(r.config.Findings, finding)
}

func (r *resolver) isSet(key string) bool { return r.chosen[key] != nil }

// effective returns the record of a modelled option that the version has.
func (r *resolver) effective(key string) *Effective {
	return &r.config.Effective[slices.IndexFunc(r.config.Effective, func(e Effective) bool { return e.Key == key })]
}
