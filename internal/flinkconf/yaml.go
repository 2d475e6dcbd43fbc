package flinkconf

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/flinksim/flinksim/internal/files"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/model/options"
)

const (
	maxDepth = 50
	// nodeCost is the work of visiting a node, beside the bytes of its key.
	nodeCost = 16
)

// documents returns the root of each document.
func documents(b block) ([]*yaml.Node, error) {
	var roots []*yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(b.text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, syntaxError(b, err)
		}
		roots = append(roots, document.Content...)
	}
}

func syntaxError(b block, err error) error {
	// What stands between the braces may be a part of a password.
	if at := regexp.MustCompile(`{{.*}}`).FindStringIndex(b.text); at != nil {
		return fmt.Errorf("line %d: the placeholder {{ ... }} makes this a template; render it first, as with helm template",
			b.line(1+strings.Count(b.text[:at[0]], "\n")))
	}
	return files.YAMLError(err, b.text, nil, b.line)
}

// readStandard reads a config.yaml as GlobalConfiguration does.
func (r *reader) readStandard(b block) error {
	r.Format, r.Source.UnreadBy = standardName, model.Flink118
	roots, err := documents(b)
	if err != nil || len(roots) == 0 {
		return err
	}
	if len(roots) > 1 {
		r.report(options.Rejected, b.line(roots[1].Line), "", "Flink rejects a second YAML document", "remove the --- line")
	}
	if root := roots[0]; root.Kind != yaml.MappingNode && !isNull(root) {
		return fmt.Errorf("line %d: not a map of settings; write each as KEY: VALUE, with a space after the colon", b.line(root.Line))
	}
	r.flatten(b, roots[0], "", 0)
	return nil
}

// flatten joins nested keys with dots. Flink's YAML 1.2 has no merge keys, so there << is a key like any other.
func (r *reader) flatten(b block, mapping *yaml.Node, prefix string, depth int) {
	ofFlink, content := r.Format == standardName, mapping.Content
	if !ofFlink {
		content = r.merged(mapping, depth)
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(content, 2) {
		name, value := resolved(pair[0]), resolved(pair[1])
		key, line := prefix+name.Value, b.line(pair[0].Line)
		if !r.spend(nodeCost+len(key)+len(value.Content), depth) || r.full() {
			return
		}
		if seen[name.Value] && ofFlink {
			shown := options.ShownKey(key)
			r.report(options.Rejected, line, shown, shown+" appears twice in one map, which Flink rejects", "join the two")
		}
		seen[name.Value] = true
		switch {
		case value.Kind == yaml.MappingNode && !isTemplate(value):
			r.flatten(b, value, key+".", depth+1)
		case value.Line > name.Line && value.Style == 0 && strings.Contains(value.Value, noBreak):
			r.reportDropped(value.Value, b.line(value.Line))
		case !isNull(value):
			r.add(key, r.textOf(value), line)
		case ofFlink && mapping.Style == yaml.FlowStyle:
			// It may be a password in braces.
			shown := options.ShownKey(strings.TrimSuffix(prefix, "."))
			r.report(options.Rejected, line, shown, shown+" has a key without a value in its braces, which Flink rejects",
				"give it one, or put quotes around the braces")
		case ofFlink:
			shown := options.ShownKey(key)
			r.report(options.Rejected, line, shown, shown+" has no value, which Flink rejects", "give it one, or remove the line")
		}
	}
}

// spend reports whether the walk may go on.
func (r *reader) spend(work, depth int) bool {
	if r.work -= work; depth > maxDepth {
		r.work = -1
	}
	return r.work >= 0
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.Kind == 0 || n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

// isTemplate recognises an unquoted {{ .Values.x }}, which YAML takes for a map whose key is a map.
func isTemplate(n *yaml.Node) bool {
	return n.Kind == yaml.MappingNode && len(n.Content) == 2 && n.Content[0].Kind == yaml.MappingNode && len(n.Content[0].Content) > 0
}

// textOf returns a value as Flink's parsers get it.
func (r *reader) textOf(n *yaml.Node) string {
	switch {
	case isTemplate(n):
		return "{{ " + n.Content[0].Content[0].Value + " }}"
	case n.Kind == yaml.SequenceNode:
		var items []string
		for _, item := range n.Content {
			if text := resolved(item).Value; r.spend(len(text), 0) {
				items = append(items, text)
			}
		}
		return "[" + strings.Join(items, ", ") + "]"
	case !r.spend(len(n.Value), 0):
		return ""
	case n.Style == 0 && !strings.Contains(n.Value, "_"):
		// YAML 1.2's integers, in which 010 is ten.
		base := 10
		if strings.HasPrefix(n.Value, "0x") || strings.HasPrefix(n.Value, "0o") {
			base = 0
		}
		if whole, err := strconv.ParseInt(n.Value, base, 64); err == nil {
			return strconv.FormatInt(whole, 10)
		}
	}
	return n.Value
}

// merged returns a map's keys and values in turn, with << applied as Kubernetes and compose do.
func (r *reader) merged(mapping *yaml.Node, depth int) []*yaml.Node {
	if mapping.Kind != yaml.MappingNode || !r.spend(nodeCost*len(mapping.Content), depth) {
		return nil
	}
	var content, bases []*yaml.Node
	seen := map[string]bool{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		switch value := resolved(pair[1]); {
		case pair[0].Tag != "!!merge":
			content, seen[pair[0].Value] = append(content, pair[0], value), true
		case value.Kind == yaml.SequenceNode:
			bases = append(bases, value.Content...)
		default:
			bases = append(bases, value)
		}
	}
	for _, base := range bases {
		if !r.spend(nodeCost, depth) {
			return nil
		}
		for pair := range slices.Chunk(r.merged(resolved(base), depth+1), 2) {
			if !seen[pair[0].Value] {
				content, seen[pair[0].Value] = append(content, pair...), true
			}
		}
	}
	return content
}

// at follows keys through maps. Where there is nothing, it returns an empty node.
func (r *reader) at(n *yaml.Node, path ...string) *yaml.Node {
	for _, key := range path {
		content := r.merged(n, 0)
		n = &yaml.Node{}
		for pair := range slices.Chunk(content, 2) {
			if pair[0].Value == key {
				n = pair[1]
			}
		}
	}
	return n
}

// items returns the elements of a list.
func (r *reader) items(n *yaml.Node) []*yaml.Node {
	if n.Kind != yaml.SequenceNode || !r.spend(nodeCost*len(n.Content), 0) {
		return nil
	}
	items := make([]*yaml.Node, len(n.Content))
	for i, item := range n.Content {
		items[i] = resolved(item)
	}
	return items
}

func blockOf(n *yaml.Node) block {
	if n.Style&yaml.LiteralStyle != 0 {
		return block{n.Value, n.Line + 1, true}
	}
	return block{n.Value, n.Line, false}
}
