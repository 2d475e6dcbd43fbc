package sweep

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flinksim/flinksim/internal/human"
	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/model/options"
	"github.com/flinksim/flinksim/scenarios"
	"github.com/flinksim/flinksim/sim/study"
)

// MaxPoints is the most combinations in one sweep.
const MaxPoints = 100_000

// defaultSteps divides a range that names no step.
const defaultSteps = 10

// Axis is a path and the values that it takes.
type Axis struct {
	Path string         `json:"path"`
	Kind scenarios.Kind `json:"kind"`
	// Values are as typed after --set PATH=.
	Values []string `json:"values"`
}

// ParseAxis reads PATH=A,B,C. Each item is a value or a range: FROM..TO in ten steps, FROM..TO:STEP, or FROM..TO:xFACTOR.
func ParseAxis(base study.Base, text string) (Axis, error) {
	path, list, _ := strings.Cut(text, "=")
	axis := Axis{Path: strings.TrimSpace(path)}
	if axis.Path == "" || strings.TrimSpace(list) == "" {
		return axis, study.Refuse("%q lists no values; write PATH=A,B,C or PATH=FROM..TO:STEP", axis.Path)
	}
	if axis.Path == "runs" {
		return axis, study.Refuse("every point has the same number of runs; set it with --runs")
	}
	items := split(list)
	kind, err := kindAt(base, axis.Path, items[0])
	if err != nil {
		return axis, err
	}
	axis.Kind = kind
	seen := map[string]bool{}
	for _, item := range items {
		if err := refuseCredential(base, scenarios.Override{Path: axis.Path, Value: item}); err != nil {
			return axis, err
		}
		values, err := axis.expand(item)
		if err != nil {
			return axis, err
		}
		for _, value := range values {
			if !seen[value] {
				axis.Values, seen[value] = append(axis.Values, value), true
			}
		}
		if len(axis.Values) > MaxPoints {
			return axis, tooMany()
		}
	}
	return axis, nil
}

func refuseCredential(base study.Base, override scenarios.Override) error {
	if !override.Sensitive() {
		return nil
	}
	// A mistyped key is not known to be harmless either, and has a better message.
	if _, err := base.With(override); err != nil {
		return err
	}
	return study.Refuse("%s may hold a credential, which a sweep would print, and has no effect on the simulation", options.ShownKey(override.Path))
}

// kindAt sets the path first if it has no value yet, like the interval of a job without checkpoints.
func kindAt(base study.Base, path, item string) (scenarios.Kind, error) {
	value, err := base.Get(path)
	if err == nil && value.Kind.Numeric() {
		return value.Kind, nil
	}
	first, _, _ := strings.Cut(item, "..")
	file, setErr := base.File.Set(path, first)
	if setErr != nil {
		return "", setErr
	}
	if value, err = file.Get(path); err != nil {
		return scenarios.Text, nil //nolint:nilerr // Running the point reports what is wrong with it.
	}
	return value.Kind, nil
}

// split cuts at the commas that are not inside a TOML array, table or string.
func split(list string) []string {
	var items []string
	depth, start, quote := 0, 0, rune(0)
	for i, r := range list + "," {
		switch {
		case i == len(list) || r == ',' && depth == 0 && quote == 0:
			items, start = append(items, strings.TrimSpace(list[start:i])), i+1
		case quote != 0:
			if r == quote {
				quote = 0
			}
		case r == '"' || r == '\'':
			quote = r
		case r == '[' || r == '{':
			depth++
		case r == ']' || r == '}':
			depth--
		}
	}
	return items
}

func (a Axis) expand(item string) ([]string, error) {
	if item == "" {
		return nil, study.Refuse("%s has an empty value; remove the extra comma", a.Path)
	}
	if !strings.Contains(item, "..") || !a.Kind.Numeric() {
		return []string{item}, nil
	}
	ends, step, hasStep := strings.Cut(item, ":")
	from, to, err := parseRange(a.Path, a.Kind, ends)
	if err != nil {
		return nil, err
	}
	size := (to - from) / defaultSteps
	nth := func(i float64) float64 { return from + i*size }
	if factor, geometric := strings.CutPrefix(strings.ToLower(strings.TrimSpace(step)), "x"); geometric {
		if size, err = strconv.ParseFloat(factor, 64); err != nil || !(size > 1) || from <= 0 {
			return nil, study.Refuse("%s=%s: a range by factor starts above 0 and has a factor above 1, as in 1..64:x2", a.Path, item)
		}
		nth = func(i float64) float64 { return from * math.Pow(size, i) }
	} else if hasStep {
		if size, err = a.Kind.Parse(strings.TrimSpace(step)); err != nil || !(size > 0) {
			return nil, study.Refuse("%s=%s: the step must be a %s above 0", a.Path, item, a.Kind)
		}
	}
	var values []string
	for i := 0.0; nth(i) <= to+1e-12*math.Abs(to); i++ {
		if len(values) > MaxPoints {
			return nil, tooMany()
		}
		values = append(values, a.Kind.Format(significant(nth(i), 12)))
	}
	return slices.Compact(values), nil
}

func parseRange(path string, kind scenarios.Kind, text string) (from, to float64, err error) {
	first, last, _ := strings.Cut(text, "..")
	if from, err = kind.Parse(strings.TrimSpace(first)); err == nil {
		to, err = kind.Parse(strings.TrimSpace(last))
	}
	if err != nil {
		return 0, 0, study.Refuse("%s=%s is not a range FROM..TO: %v", path, text, err)
	}
	if !(from < to) || math.IsInf(to-from, 0) || kind == scenarios.Duration && to >= model.Never.Seconds() {
		return 0, 0, study.Refuse("%s=%s: a range runs from a lower value to a higher, finite one", path, text)
	}
	return from, to, nil
}

func significant(x float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	return rounded
}

func tooMany() error {
	return study.Refuse("a sweep has at most %s points; take larger steps", human.Count(MaxPoints))
}

// Numbers returns the values on their scale, or nil if one of them has no place on it.
func (a Axis) Numbers() []float64 {
	if !a.Kind.Numeric() {
		return nil
	}
	numbers := make([]float64, len(a.Values))
	for i, value := range a.Values {
		number, err := a.Kind.Parse(value)
		if err != nil || a.Kind == scenarios.Duration && number >= model.Never.Seconds() {
			return nil
		}
		numbers[i] = number
	}
	return numbers
}
