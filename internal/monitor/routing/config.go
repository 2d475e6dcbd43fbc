// Package routing works out the notifications that an Alertmanager would send for a run's alerts. It sends nothing, and
// of a receiver it reads only the name, the kinds of its integrations and their send_resolved.
package routing

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/alertmanager/timeinterval"
	prom "github.com/prometheus/common/model"
	"go.yaml.in/yaml/v4"

	"github.com/flinksim/flinksim/internal/files"
)

const maxFileSize = 1 << 20

// Config is the part of an Alertmanager configuration that decides who is told, and when.
type Config struct {
	root        *route
	receivers   []*receiver
	inhibitions []inhibition
}

type receiver struct {
	name string
	// silent is true for a receiver without integrations, which drops what it gets.
	silent       bool
	sendResolved bool
}

type configFile struct {
	Route        *routeFile     `yaml:"route"`
	Receivers    []receiverFile `yaml:"receivers"`
	InhibitRules []inhibitFile  `yaml:"inhibit_rules"`
	Intervals    []intervalFile `yaml:"time_intervals"`
	OldIntervals []intervalFile `yaml:"mute_time_intervals"`
	// Rest has "global", among others, and is never looked at.
	Rest map[string]yaml.Node `yaml:",inline"`
}

type routeFile struct {
	Receiver       string            `yaml:"receiver"`
	GroupBy        *[]string         `yaml:"group_by"`
	Match          map[string]string `yaml:"match"`
	MatchRE        map[string]string `yaml:"match_re"`
	Matchers       []string          `yaml:"matchers"`
	Continue       bool              `yaml:"continue"`
	GroupWait      *prom.Duration    `yaml:"group_wait"`
	GroupInterval  *prom.Duration    `yaml:"group_interval"`
	RepeatInterval *prom.Duration    `yaml:"repeat_interval"`
	Mute           []string          `yaml:"mute_time_intervals"`
	Active         []string          `yaml:"active_time_intervals"`
	Routes         []routeFile       `yaml:"routes"`
	// Labels are for the templates of notifications alone.
	Labels yaml.Node `yaml:"labels"`
}

type receiverFile struct {
	Name         string               `yaml:"name"`
	Integrations map[string]yaml.Node `yaml:",inline"`
}

type inhibitFile struct {
	Name           string            `yaml:"name"`
	SourceMatch    map[string]string `yaml:"source_match"`
	SourceMatchRE  map[string]string `yaml:"source_match_re"`
	SourceMatchers []string          `yaml:"source_matchers"`
	TargetMatch    map[string]string `yaml:"target_match"`
	TargetMatchRE  map[string]string `yaml:"target_match_re"`
	TargetMatchers []string          `yaml:"target_matchers"`
	Equal          []string          `yaml:"equal"`
}

type intervalFile struct {
	Name      string                      `yaml:"name"`
	Intervals []timeinterval.TimeInterval `yaml:"time_intervals"`
}

// Read reads alertmanager.yml. Any error is a [*files.InputError].
func Read(path string) (*Config, error) {
	text, err := files.ReadText(path, maxFileSize)
	if err != nil {
		return nil, err
	}
	config, err := Parse(text)
	if err != nil {
		return nil, &files.InputError{Path: path, Err: err}
	}
	return config, nil
}

// Parse is [Read] for the text of a file.
func Parse(text []byte) (*Config, error) {
	var file configFile
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(&file); err != nil && !errors.Is(err, io.EOF) {
		return nil, files.YAMLError(err, string(text), badValue, nil)
	}
	if file.Route == nil {
		return nil, errors.New(`has no "route"; give alertmanager.yml itself, and not a Kubernetes resource that holds it`)
	}
	config := &Config{}
	for _, written := range file.Receivers {
		r, err := written.read()
		if err != nil {
			return nil, err
		}
		if config.receiver(r.name) != nil {
			return nil, fmt.Errorf("two receivers are named %q", r.name)
		}
		config.receivers = append(config.receivers, r)
	}
	for i, written := range file.InhibitRules {
		source, sourceErr := readMatchers(written.SourceMatch, written.SourceMatchRE, written.SourceMatchers)
		target, targetErr := readMatchers(written.TargetMatch, written.TargetMatchRE, written.TargetMatchers)
		if err := errors.Join(sourceErr, targetErr); err != nil {
			return nil, fmt.Errorf("inhibit rule %d: %w", i+1, err)
		}
		config.inhibitions = append(config.inhibitions, inhibition{source, target, slices.Sorted(slices.Values(written.Equal))})
	}
	var err error
	config.root, err = config.readRoot(file.Route, slices.Concat(file.Intervals, file.OldIntervals))
	return config, err
}

func (c *Config) receiver(name string) *receiver {
	if i := slices.IndexFunc(c.receivers, func(r *receiver) bool { return r.name == name }); i >= 0 {
		return c.receivers[i]
	}
	return nil
}

// quietOnResolve are the integrations whose send_resolved is false by default.
var quietOnResolve = []string{"email_configs", "rocketchat_configs", "slack_configs", "wechat_configs"}

func (f receiverFile) read() (*receiver, error) {
	r := &receiver{name: f.Name, silent: true}
	for _, kind := range slices.Sorted(maps.Keys(f.Integrations)) {
		node := f.Integrations[kind]
		if kind == "labels" {
			continue
		}
		var integrations []struct {
			SendResolved *bool `yaml:"send_resolved"`
		}
		if !strings.HasSuffix(kind, "_configs") || node.Decode(&integrations) != nil {
			return nil, fmt.Errorf("line %d: a receiver takes a name and lists such as webhook_configs, whose send_resolved is true or false", node.Line)
		}
		for _, integration := range integrations {
			sends := !slices.Contains(quietOnResolve, kind)
			if integration.SendResolved != nil {
				sends = *integration.SendResolved
			}
			r.silent, r.sendResolved = false, r.sendResolved || sends
		}
	}
	return r, nil
}

func badValue(problem *yaml.LoadError) string {
	if strings.Contains(problem.Message, "duration") {
		return "a group_wait, group_interval or repeat_interval is not a duration such as 30s, 5m or 4h"
	}
	return `a key is repeated, or a value or time interval is not one that Alertmanager takes; "amtool check-config" says more`
}
