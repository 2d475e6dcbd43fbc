package plots

import (
	"bytes"
	"encoding/xml"
	"errors"
	"flag"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
	"github.com/flinksim/flinksim/sim/study"
)

var gallery = flag.String("gallery", "", "write the figures that the tests draw into this folder, to look at")

// texts checks that a figure draws in every form, and returns the lines of its SVG.
func texts(t *testing.T, figure *Figure) string {
	t.Helper()
	var lines []string
	for _, svg := range [][]byte{figure.NarrowSVG(), figure.SVG()} {
		if bytes.Contains(svg, []byte("NaN")) || bytes.Contains(svg, []byte("Inf")) {
			t.Errorf("%s has a coordinate that is no number", figure.Name)
		}
		lines = nil
		decoder := xml.NewDecoder(bytes.NewReader(svg))
		for {
			token, err := decoder.Token()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				t.Fatalf("%s is not XML: %v", figure.Name, err)
			}
			if start, ok := token.(xml.StartElement); ok && !strings.Contains(" svg g path text ", " "+start.Name.Local+" ") {
				t.Errorf("%s has a <%s> element", figure.Name, start.Name.Local)
			}
			if text, ok := token.(xml.CharData); ok && len(bytes.TrimSpace(text)) > 0 {
				lines = append(lines, string(text))
			}
		}
	}
	if *gallery != "" {
		png, _, err := figure.PNG()
		name := strings.ReplaceAll(t.Name(), "/", "-") + "-" + figure.Name + ".png"
		if err = errors.Join(err, os.WriteFile(filepath.Join(*gallery, name), png, 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

func wantTexts(t *testing.T, figure *Figure, wanted ...string) {
	t.Helper()
	got := texts(t, figure)
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %q; it has:\n%s", figure.Name, want, got)
		}
	}
}

// traced is a run that is written out here, so that the tests of figures do not move with the engine.
type traced struct {
	scenario model.Scenario
	run      sim.Result
	summary  study.Summary
}

func (r *traced) figures() []*Figure {
	return []*Figure{
		Timeline(&r.scenario, &r.run), Recovery(&r.run, &r.summary), DataLoss(&r.scenario, &r.run, &r.summary),
		Checkpoints(&r.scenario, &r.run),
	}
}

// steadyRun has a checkpoint every 10 s, and nothing else.
func steadyRun(duration time.Duration) *traced {
	const interval = 10 * time.Second
	trace := &sim.Trace{Job: []sim.JobSample{{State: sim.JobRunning}}, Lag: []sim.LagPoint{{}}}
	for at := time.Duration(0); at+interval <= duration; at += interval {
		trace.Checkpoints = append(trace.Checkpoints, sim.Checkpoint{
			ID: len(trace.Checkpoints) + 1, Triggered: at, Ended: at + time.Second, Completed: true, Duration: time.Second,
			Sync: 100 * time.Millisecond, Async: 900 * time.Millisecond, Uploaded: model.MB, FullSize: model.GB,
		})
		trace.Rollback = append(trace.Rollback,
			sim.RollbackPoint{At: at + time.Second, Window: interval + time.Second}, sim.RollbackPoint{At: at + time.Second, Window: time.Second})
	}
	scenario := model.Scenario{Name: "orders", Duration: duration, Faults: []model.Fault{{Name: "database", Kind: model.Outage}}}
	scenario.Flink.Checkpoints.Interval = interval
	return &traced{scenario, sim.Result{Trace: trace}, study.Summary{Scenario: "orders", Runs: 3}}
}

// fail adds an incident of 8 s: 4 s of backoff, 1 s of restore and 3 s of catch-up.
func (r *traced) fail(at time.Duration, lag model.Records) {
	trace := r.run.Trace
	failure := sim.Failure{At: at, Fault: sim.FaultSpan{Kind: model.Outage, Start: at, End: at + time.Second}}
	incident := sim.Incident{Start: at, Running: at + 5*time.Second, End: at + 8*time.Second, First: failure, Last: failure}
	incident.Phases[sim.Backoff], incident.Phases[sim.Restore], incident.Phases[sim.CatchUp] = 4*time.Second, time.Second, 3*time.Second
	trace.Faults, trace.Failures = append(trace.Faults, failure.Fault), append(trace.Failures, failure)
	trace.Incidents = append(trace.Incidents, incident)
	trace.Restores = append(trace.Restores, sim.RestoreEvent{At: at + 4*time.Second, Window: 7 * time.Second})
	trace.Job = append(trace.Job, sim.JobSample{At: at, State: sim.JobRestarting, Down: true, Phase: sim.Backoff},
		sim.JobSample{At: at + 4*time.Second, State: sim.JobRunning, Down: true, Phase: sim.Restore},
		sim.JobSample{At: incident.Running, State: sim.JobRunning})
	trace.Lag = append(trace.Lag, sim.LagPoint{At: at}, sim.LagPoint{At: incident.Running, Lag: lag}, sim.LagPoint{At: incident.End})
	r.run.Incidents, r.run.Worst = r.run.Incidents+1, incident
	r.summary.Metrics[model.RecoveryTime] = statsOf(7, 8, 20)
}

func statsOf(low, middle, high float64) study.Stats {
	return study.Stats{
		N: 3, Values: []float64{low, middle, high},
		Min: study.Estimate{Value: low}, P50: study.Estimate{Value: middle}, P95: study.Estimate{Value: high}, Max: study.Estimate{Value: high},
	}
}

// busyRun restarts every 20 s.
func busyRun(duration time.Duration) *traced {
	r := steadyRun(duration)
	for at := time.Duration(0); at < duration; at += 20 * time.Second {
		r.fail(at, 1000+model.Records(at/time.Second%700))
	}
	return r
}

// busyMonth has 259,200 checkpoints and 129,600 restarts. One of each stands out.
func busyMonth() *traced {
	r := busyRun(30 * day)
	r.run.Trace.Lag[3*70_000+2].Lag = 50_000
	r.run.Trace.Checkpoints[123_456].Uploaded = 900 * model.MB
	return r
}

func studyFigures(size int) []*Figure {
	seconds, share := Axis{Label: "recovery_time.p95", Unit: model.UnitSeconds}, Axis{Label: "gave_up", Unit: model.UnitFlag}
	var (
		rising, falling Series
		rows            []Row
		dots            []Dot
		names           []string
		cells           [][]Estimate
	)
	for i := range size {
		x := 1 + 9*float64(i)/float64(size)
		value := 60 * x * x
		estimate := Estimate{value, 0.8 * value, 1.1 * value, false}
		if x > 8 {
			estimate.High, estimate.AtLeast = math.Inf(1), true
		}
		rising.Points = append(rising.Points, Point{x, estimate})
		falling.Points = append(falling.Points, Point{x, Estimate{Value: 1 / x}})
		rows = append(rows, Row{"variant " + strconv.Itoa(i), Estimate{value - 900, value - 1200, value - 600, false}, Tone(i % 4)})
		dots = append(dots, Dot{X: value, Y: value * (1 + math.Sin(float64(i))/4)})
		if i < 100 {
			names = append(names, strconv.Itoa(10*i)+"s")
		}
	}
	for r := range names {
		cells = append(cells, nil)
		for c := range names {
			cells[r] = append(cells[r], Estimate{Value: float64(r*c) * 30})
		}
	}
	rising.Name, falling.Name = "patient", "hasty"
	groups := []Dots{{"meets the goals", Good, dots[:size/2]}, {"misses", Neutral, dots[size/2:]}}
	logSeconds := Axis{Label: "downtime", Unit: model.UnitSeconds, Log: true}
	return []*Figure{
		Curves("curves", "Curves", Axis{Label: "factor"},
			CurvePanel{seconds, []Series{rising, falling}, []Mark{{"goal", 2400}}, []Mark{{"edge", 6.3}}},
			CurvePanel{Y: share, Series: []Series{falling}}),
		HeatMap("heat", "Heat", Axis{Label: "delay", Names: names}, Axis{Label: "interval", Names: names}, seconds, cells),
		Differences("differences", "Differences", RowPanel{seconds, rows}),
		Bars("bars", "Bars", seconds, rows),
		TradeOff("trade-off", "Trade-off", Axis{Label: "uploaded", Unit: model.UnitBytes}, seconds, groups, &Dot{dots[1].X, dots[1].Y, "winner"}),
		Agreement("agreement", "Agreement", logSeconds, 0.2, groups),
	}
}
