package flinkconf

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v4"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/model/options"
)

const processSize = "taskmanager.memory.process.size"

// readManifests takes the first FlinkDeployment, or else FlinkSessionJob, or else ConfigMap with Flink's file in it, or else
// the JobManager's container.
func (r *reader) readManifests(text string) error {
	resources, err := documents(block{text, 1, true})
	if err != nil {
		return err
	}
	for _, root := range resources {
		resources = append(resources, r.items(r.at(root, "items"))...) // kubectl get wraps several in a List.
	}
	byKind := map[string][]*yaml.Node{}
	for _, resource := range resources {
		kind := r.at(resource, "kind").Value
		if kind != "ConfigMap" || !isNull(r.at(resource, "data", legacyName)) || r.holdsStandard(resource) {
			byKind[kind] = append(byKind[kind], resource)
		}
	}
	pods := r.containers(resources)
	for _, kind := range []string{"FlinkDeployment", "FlinkSessionJob", "ConfigMap"} {
		found := byKind[kind]
		if len(found) == 0 {
			continue
		}
		for _, other := range found[1:] {
			r.report(options.Ignored, other.Line, "", "this "+kind+" is not read, as another comes first", "give it a file of its own")
		}
		if kind == "ConfigMap" {
			for pair := range slices.Chunk(pods.Content, 2) {
				r.takeVersionFromImage(r.at(pair[1], "image"))
			}
			return r.readConfigMap(r.at(found[0], "data"))
		}
		r.Format = kind
		return r.readDeployment(r.at(found[0], "spec"))
	}
	if jobManager := r.service(pods, "jobmanager", "standalone-job"); jobManager != nil && r.readContainers(jobManager, r.service(pods, "taskmanager")) {
		r.Format = "Kubernetes workload"
		return nil
	}
	return errors.New("holds no FlinkDeployment, no ConfigMap with a flink-conf.yaml or Flink's config.yaml, and no JobManager with " + propertiesVariable)
}

// holdsStandard tells Flink's config.yaml from that of another program in the same bundle.
func (r *reader) holdsStandard(configMap *yaml.Node) bool {
	text := r.at(configMap, "data", standardName).Value
	return r.spend(len(text), 0) && slices.ContainsFunc(
		[]string{"jobmanager", "taskmanager", "checkpoint", "restart-strategy", "heartbeat", "rocksdb", "hashmap", "parallelism"},
		func(word string) bool { return strings.Contains(text, word) })
}

func (r *reader) readConfigMap(data *yaml.Node) (err error) {
	// Flink 1 prefers flink-conf.yaml where there are both, and Flink 2 never reads it.
	legacy, standard := r.at(data, legacyName), r.at(data, standardName)
	if isNull(legacy) || (r.Version >= model.Flink22 && !isNull(standard)) {
		err = r.readStandard(blockOf(standard))
	} else {
		r.readLegacy(blockOf(legacy))
	}
	r.Format = "ConfigMap with " + r.Format
	return err
}

func (r *reader) readDeployment(spec *yaml.Node) error {
	if version := r.at(spec, "flinkVersion"); !isNull(version) {
		r.takeVersion(r.textOf(version), version.Line)
	}
	r.takeVersionFromImage(r.at(spec, "image"))
	settings := r.at(spec, "flinkConfiguration")
	if !isNull(settings) && (settings.Kind != yaml.MappingNode || isTemplate(settings)) {
		return errors.New("spec.flinkConfiguration is not a map of settings; if this is a template, render it first")
	}
	r.flatten(block{firstLine: 1, verbatim: true}, settings, "", 0)
	// The operator writes these two over the configuration.
	if parallelism := r.at(spec, "job", "parallelism"); !isNull(parallelism) && parallelism.Value != "0" {
		r.replace(options.Entry{Key: "parallelism.default", Value: r.textOf(parallelism), Line: parallelism.Line})
	}
	if memory := r.at(spec, "taskManager", "resource", "memory"); !isNull(memory) {
		if size, ok := flinkSize(r.textOf(memory)); ok {
			r.replace(options.Entry{Key: processSize, Value: size, Line: memory.Line})
		} else {
			r.report(options.NotModelled, memory.Line, "", "spec.taskManager.resource.memory is not read in this form",
				"write a size such as 2048m or 1.5Gi")
		}
	}
	return nil
}

// flinkSize takes a size as Flink writes it or else, as the operator does, a quantity of Kubernetes.
func flinkSize(quantity string) (string, bool) {
	if size := strings.TrimSuffix(quantity, "i"); regexp.MustCompile(`(?i)^\d+ *[kmgt]?b?$`).MatchString(size) {
		return size, true
	}
	bytes, err := humanize.ParseBytes(quantity)
	return strconv.FormatUint(bytes, 10), err == nil
}

// containers returns those of all workloads by name, as a compose file has its services.
func (r *reader) containers(resources []*yaml.Node) *yaml.Node {
	byName := &yaml.Node{Kind: yaml.MappingNode}
	for _, resource := range resources {
		for _, container := range r.items(r.at(resource, "spec", "template", "spec", "containers")) {
			byName.Content = append(byName.Content, r.at(container, "name"), container)
		}
	}
	return byName
}

// flinkTag finds the version in Flink's own images, and in tags that spell it out. Any other tag is the job's version.
var flinkTag = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?:(?:^|/)(?:py)?flink:|:[^/]*flink[-_]?)(v?\d+\.\d+)`)
})

func (r *reader) takeVersionFromImage(image *yaml.Node) {
	if r.Version != 0 || !r.spend(len(image.Value), 0) {
		return
	}
	if match := flinkTag().FindStringSubmatch(image.Value); match != nil {
		r.takeVersion(match[1], image.Line)
	} else if strings.Contains(image.Value, "flink:$") {
		_, tag, _ := strings.Cut(image.Value, "flink:")
		r.takeVersion(tag, image.Line)
	}
}

func (r *reader) takeVersion(text string, line int) {
	version, err := options.ParseVersion(text)
	switch r.Version = version; {
	case options.PlaceholderIn(text) != "":
		r.report(options.NotModelled, line, "", "the Flink version is the placeholder "+options.PlaceholderIn(text),
			"give it as flink_version, or with --flink-version")
	case version == 0:
		r.report(options.NotModelled, line, "", err.Error(), "")
	case err != nil:
		r.report(options.NotModelled, line, "", "this release of Flink is not modelled; the nearest modelled one is "+version.String(), "")
	}
}
