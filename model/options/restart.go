package options

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/strategy"
)

const restartPrefix = "restart-strategy."

func (d *draft) strategyGroup(name string, options []option) group {
	return group{name, keyRestartType + " is " + name, func() bool { return d.restartType == name }, options}
}

func (d *draft) selectStrategy(v Value) error {
	name := strings.ToLower(v.text)
	if usual, ok := strategy.StockName(name); ok {
		d.restartType = usual
		return nil
	}
	stock := []string{"none", "fixed-delay", "failure-rate", "exponential-delay"}
	var added []string
	for _, definition := range strategy.Registered() {
		added = append(added, definition.Name)
	}
	switch {
	case slices.Contains(added, name):
		d.restartType = name
		return nil
	case strings.HasPrefix(name, "no") || name == "disabled":
		return errors.New("write none")
	case strings.HasPrefix(name, "exponential"):
		return errors.New("write exponential-delay")
	}
	if near := nearest(name, append(stock, added...), true); near != "" {
		return errors.New("write " + near)
	}
	return fmt.Errorf("write one of %s (flinksim adds %s)", strings.Join(stock, ", "), strings.Join(added, ", "))
}

// reportUnused names a key that was set in a group that is not in use.
func (r *resolver) reportUnused(entry *written, g group) {
	if strings.HasPrefix(entry.Key, restartPrefix) && !r.isSet(keyRestartType) {
		r.report(Ignored, entry, "is ignored, as no restart-strategy.type is set", "set "+keyRestartType+" to "+g.title)
	} else if !r.unreadable {
		r.report(Unused, entry, "has no effect unless "+g.needs, "")
	}
}

// settleRestart builds the policy, as RestartBackoffTimeStrategyFactoryLoader does.
func (r *resolver) settleRestart() {
	if !r.isSet(keyRestartType) {
		r.fallBack()
	}
	policy, err := strategy.None(), error(nil)
	switch r.restartType {
	case "fixed-delay":
		policy, err = r.fixedDelay.Policy()
	case "failure-rate":
		policy, err = r.failureRate.Policy()
	case "exponential-delay":
		r.exponential.EveryFailureEscalates = r.Version == model.Flink118
		policy, err = r.exponential.Policy()
	}
	for _, definition := range strategy.Registered() {
		if definition.Name == r.restartType {
			policy, err = definition.Policy(r.parametersOf(definition))
			if entry := r.chosen[keyRestartType]; !entry.strict {
				r.refuse(true, Rejected, entry, "= "+definition.Name+" is not available in stock Flink",
					"select it in a scenario's [flink] table")
			}
		} else if slices.ContainsFunc(r.entries, func(e *written) bool { return strings.HasPrefix(e.Key, restartPrefix+definition.Name) }) {
			_, _ = definition.Configure(r.parametersOf(definition)) // Only to report its keys as unused.
		}
	}
	r.Restart = policy
	if r.restartType != "" {
		r.effective(keyRestartType).Value = textValue(r.restartType)
	}
	if refused, ok := errors.AsType[*strategy.ParameterError](err); ok {
		key := restartPrefix + r.restartType + "." + refused.Name
		r.reject(key+" must be "+refused.Must, "", key, restartPrefix+r.restartType+".max-backoff", keyRestartType)
	} else if err != nil {
		r.reject(restartPrefix+r.restartType+": "+err.Error(), "", keyRestartType)
	}
}

// fallBack selects what Flink uses when no type is set, with built-in numbers whatever the keys say.
func (r *resolver) fallBack() {
	switch {
	case !r.isSet(keyInterval):
		r.restartType = "none"
	case r.Version == model.Flink118:
		r.restartType = "fixed-delay"
	default:
		r.restartType = "exponential-delay"
	}
	for _, g := range r.restartGroups() {
		for _, o := range g.options {
			if g.title != r.restartType {
				break
			}
			d := declarationOf(o.key, r.Version)
			value, _ := d.parse(d.byDefault, r.Version)
			if o.key == restartPrefix+"fixed-delay.attempts" {
				value.whole = strategy.Unlimited
			}
			_ = o.fill(value)
			*r.effective(o.key) = Effective{Key: o.key, Spelling: o.key, Type: string(d.kind), Value: value, InUse: true}
		}
	}
}

// parameters gives a registered strategy its values, by treating each that it asks for as an option.
type parameters struct {
	prefix string
	get    func(o option, d *declaration) Value
}

func (r *resolver) parametersOf(definition strategy.Definition) parameters {
	g := r.strategyGroup(definition.Name, nil)
	return parameters{restartPrefix + definition.Name + ".", func(o option, d *declaration) Value {
		return r.resolveOption(g, o, d)
	}}
}

// declaredParameters calls visit for each parameter of a registered strategy.
func declaredParameters(definition strategy.Definition, visit func(option, *declaration)) {
	_, _ = definition.Configure(parameters{restartPrefix + definition.Name + ".", func(o option, d *declaration) Value {
		visit(o, d)
		value, _ := d.parse(d.byDefault, DefaultVersion)
		return value
	}})
}

// addedKeys returns the keys of all registered strategies.
func addedKeys() []string {
	var keys []string
	for _, definition := range strategy.Registered() {
		declaredParameters(definition, func(o option, _ *declaration) { keys = append(keys, o.key) })
	}
	return keys
}

func isAddedParameter(key string) bool {
	return strings.HasPrefix(key, restartPrefix) && slices.Contains(addedKeys(), key)
}

func (p parameters) value(name string, k kind, byDefault, meaning string) Value {
	key := p.prefix + name
	return p.get(option{key, func(Value) error { return nil }, meaning},
		&declaration{key: key, kind: k, byDefault: byDefault, names: []string{key}})
}

func (p parameters) Duration(name string, byDefault time.Duration, meaning string) time.Duration {
	return p.value(name, kindDuration, strategy.Spell(byDefault), meaning).Duration()
}

func (p parameters) Int(name string, byDefault int, meaning string) int {
	return int(p.value(name, kindLong, strconv.Itoa(byDefault), meaning).whole)
}

func (p parameters) Float(name string, byDefault float64, meaning string) float64 {
	return p.value(name, kindDouble, strconv.FormatFloat(byDefault, 'g', -1, 64), meaning).fraction
}

func (p parameters) Bool(name string, byDefault bool, meaning string) bool {
	return p.value(name, kindBoolean, strconv.FormatBool(byDefault), meaning).whole != 0
}
