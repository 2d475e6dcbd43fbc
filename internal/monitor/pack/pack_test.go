package pack_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/flinksim/flinksim/internal/monitor/evaluate"
	"github.com/flinksim/flinksim/internal/monitor/fixture"
	"github.com/flinksim/flinksim/internal/monitor/pack"
	"github.com/flinksim/flinksim/internal/monitor/series"
	"github.com/flinksim/flinksim/model"
)

var versions = []string{"1.18", "1.20", "2.2"}

func TestEachRuleHasALevelAndAdviceAndCanFire(t *testing.T) {
	text := fixture.Job + fixture.Fault(model.GCPause, `at = "1min"`, `every = "1min"`, `duration = "10s"`) +
		fixture.Fault(model.Slowdown, `operator = "write"`, `at = "5min"`, `duration = "20min"`, `factor = 0.2`) +
		fixture.Fault(model.StorageOutage, `at = "30min"`, `duration = "10min"`) +
		fixture.Fault(model.Outage, `operator = "write"`, `at = "41min"`, `duration = "6min"`, `fail_after = "1h"`) +
		fixture.Fault(model.Outage, `operator = "write"`, `at = "50min"`, `duration = "10min"`)
	for _, version := range versions {
		scenario := fixture.Scenario(t, text, "flink_version="+version, "flink.execution.checkpointing.tolerable-failed-checkpoints=100")
		store := fixture.Store(t, scenario, series.Options{})
		for _, o := range fixture.Must(evaluate.Run(t.Context(), store, fixture.Must(pack.Rules())(t), evaluate.Options{Explain: true}))(t) {
			if o.Status != evaluate.Fired {
				t.Errorf("%s on %s is %s: %s", o.Rule.Name, version, o.Status, o.Reason)
			}
			if !slices.Contains([]string{"P0", "P1", "P2"}, o.Rule.Labels["priority"]) || o.Annotations["first_look"] == "" ||
				!strings.Contains(o.Annotations["summary"], "my_job") && !strings.Contains(o.Annotations["summary"], "taskmanager_0") {
				t.Errorf("%s has %v and %v", o.Rule.Name, o.Rule.Labels, o.Annotations)
			}
		}
	}
}

func TestABlockedSourcePagesWhileAnotherReads(t *testing.T) {
	text := fixture.Job + "[[operator]]\nname = \"control\"\nparallelism = 1\nsource = { rate = 5 }\n" +
		fixture.Fault(model.Outage, `operator = "write"`, `at = "10min"`, `duration = "8min"`, `fail_after = "1h"`)
	store := fixture.Store(t, fixture.Scenario(t, text), series.Options{})
	outcomes := fixture.Must(evaluate.Run(t.Context(), store, fixture.Must(pack.Rules())(t), evaluate.Options{Explain: true}))(t)
	for _, o := range outcomes {
		if o.Rule.Name == "FlinkSourceBlocked" && o.Status == evaluate.Fired && strings.Contains(o.Annotations["summary"], "read of") {
			return
		}
	}
	t.Error("no page names the source")
}

func TestTheDashboardFitsOneScreenAndEachQueryHasData(t *testing.T) {
	var dashboard struct {
		Panels []struct {
			GridPos struct{ X, Y, W, H int }
			Targets []struct{ Expr string }
		}
	}
	if err := json.Unmarshal([]byte(pack.Files()[2].Text), &dashboard); err != nil || len(dashboard.Panels) != 6 {
		t.Fatal(err, len(dashboard.Panels))
	}
	var queries []string
	for _, panel := range dashboard.Panels {
		// Grafana's grid is 24 wide, and a laptop's screen shows about 20 of its rows.
		if at := panel.GridPos; at.X+at.W > 24 || at.Y+at.H > 20 {
			t.Errorf("a panel lies at %+v", at)
		}
		for _, target := range panel.Targets {
			queries = append(queries, fmt.Sprintf("alert: Query, expr: %q", strings.ReplaceAll(target.Expr, "$job_name", "my_job")))
		}
	}
	for _, version := range versions {
		store := fixture.Store(t, fixture.Scenario(t, fixture.Job, "flink_version="+version), series.Options{})
		for _, o := range fixture.Must(evaluate.Run(t.Context(), store, fixture.Rules(t, queries...), evaluate.Options{}))(t) {
			if o.Status != evaluate.Fired || o.Failure != "" {
				t.Errorf("%s has no data on %s: %s", o.Rule.Expr, version, o.Failure)
			}
		}
	}
}
