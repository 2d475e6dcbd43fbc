package flinkconf

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/model/options"
)

const (
	propertiesVariable = "FLINK_PROPERTIES"
	slotsVariable      = "TASK_MANAGER_NUMBER_OF_TASK_SLOTS"
	slotsKey           = "taskmanager.numberOfTaskSlots"
)

// readContainers reads what Flink's image makes of its environment and its arguments. It reports whether the
// JobManager's sets anything. The TaskManager's may be nil.
func (r *reader) readContainers(jobManager, taskManager *yaml.Node) bool {
	r.takeVersionFromImage(r.at(jobManager, "image"))
	if !r.readContainer(jobManager) && len(r.Source.Entries) == 0 {
		return false
	}
	if taskManager != nil {
		r.readTaskManager(taskManager)
	}
	return true
}

func (r *reader) commandOf(container *yaml.Node) string {
	return r.textOf(r.at(container, "command")) + " " + r.textOf(r.at(container, "args"))
}

// variable returns the value that a container's environment gives a name, in compose's two forms or that of Kubernetes.
func (r *reader) variable(container *yaml.Node, name string) (block, bool) {
	for _, item := range slices.Backward(r.items(r.at(container, "env"))) {
		if value := r.at(item, "value"); r.at(item, "name").Value == name {
			return blockOf(value), !isNull(value)
		}
	}
	environment := r.at(container, "environment")
	for _, item := range slices.Backward(r.items(environment)) {
		b := blockOf(item)
		if text, ok := strings.CutPrefix(b.text, name+"="); ok {
			b.text = text
			return b, true
		}
	}
	value := r.at(environment, name)
	return blockOf(value), !isNull(value)
}

// readContainer reads what a container sets, weakest first, and reports whether it has FLINK_PROPERTIES.
func (r *reader) readContainer(container *yaml.Node) bool {
	if slots, ok := r.variable(container, slotsVariable); ok && trim(slots.text) != "" {
		r.add(slotsKey, trim(slots.text), slots.line(1))
	}
	properties, ok := r.variable(container, propertiesVariable)
	if r.Version > model.Flink118 {
		properties = r.asEntrypointReads(properties)
	}
	r.readLines(properties)
	line := cmp.Or(r.at(container, "args").Line, r.at(container, "command").Line)
	for _, match := range dynamicProperty().FindAllStringSubmatch(r.commandOf(container), maxSettings) {
		if options.Exists(match[1]) {
			r.add(match[1], strings.Trim(match[2], `"' `), line)
		}
	}
	return ok
}

// dynamicProperty finds -Dkey=value in a command, which may be a list.
var dynamicProperty = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`[\s"']-D(?:,? +)?["']?([\w.-]+)=("[^"]*"|'[^']*'|\d+ [a-z]{1,3}\b|[^\s,\]]+)`)
})

// asEntrypointReads allows for the images of Flink 1.19 and later. Where older ones append the text to flink-conf.yaml,
// these split each line at its first colon, with or without a space, and know no comment after a value.
func (r *reader) asEntrypointReads(b block) block {
	lines := strings.Split(b.text, "\n")
	for i, line := range lines {
		key, value, _ := strings.Cut(trim(line), ":")
		if key = trim(key); trim(value) == "" || !options.Exists(key) {
			continue
		}
		lines[i] = key + ": " + value
		if strings.Contains(value, " #") {
			key = options.ShownKey(key)
			r.report(options.Ignored, b.line(i+1), key, "the image takes the comment after "+key+" for part of its value; it is read here as it was meant",
				"put the comment on a line of its own")
		}
	}
	b.text = strings.Join(lines, "\n")
	return b
}

// readTaskManager takes the keys that only a TaskManager reads.
func (r *reader) readTaskManager(container *yaml.Node) {
	own := reader{File{Version: r.Version}, r.work}
	own.readContainer(container)
	r.work = own.work
	for _, key := range []string{slotsKey, processSize} {
		for _, entry := range slices.Backward(own.Source.Entries) {
			if entry.Key != key {
				continue
			}
			if name := options.PlaceholderIn(entry.Value); name != "" {
				r.report(options.Placeholder, entry.Line, key, "the TaskManager's "+key+" is the placeholder "+name+", so it is not read",
					"give the real value in a scenario's [flink] table, or with --set")
			} else {
				r.replace(entry)
			}
			break
		}
	}
}
