package plots

import (
	"bytes"
	"image/png"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-text/typesetting/fontscan"
	"github.com/google/go-cmp/cmp"
	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/flinksim/flinksim/model"
	"github.com/flinksim/flinksim/sim"
)

func TestShortIncidentInLongRunGetsCloseUp(t *testing.T) {
	r := steadyRun(3 * day)
	r.fail(day+2*time.Hour, 1500)
	alerts := Lane{"JobDown", []Span{{day + 2*time.Hour, day + 3*time.Hour, "firing", Bad}}}
	wantTexts(t, Timeline(&r.scenario, &r.run, alerts), "Close-up of 12s from day 2 01:59:58", "\n02:00:04\n", "\nday 3\n",
		"database", "RESTARTING", "backoff", "catch-up", "JobDown", "firing", "peak 1,500 at day 2 02:00:05")
	wantTexts(t, Recovery(&r.run, &r.summary), "took 8s", "\n4s\n", "median 8s", "p95 20s")

	r = steadyRun(20 * time.Second)
	r.fail(5*time.Second, 1500)
	if got := texts(t, Timeline(&r.scenario, &r.run)); strings.Contains(got, "lose-up") {
		t.Errorf("an incident that fills the run has a close-up:\n%s", got)
	}
}

func TestCloseUpReachesTheFirstAlert(t *testing.T) {
	lanes := []Lane{{Spans: []Span{{From: 7 * time.Minute}, {From: 9 * time.Minute}}}, {Spans: []Span{{From: time.Hour}}}}
	if got := reachLanes(window{time.Minute, 2 * time.Minute}, lanes, window{0, day}); got != (window{time.Minute, 8 * time.Minute}) {
		t.Errorf("got %v", got)
	}
}

func TestCloseUpOfDeadJobEndsWhereItGaveUp(t *testing.T) {
	r := steadyRun(day)
	r.fail(time.Hour, 1)
	last := sim.Failure{At: time.Hour + 80*time.Second, GaveUp: "attempts"}
	r.run.Worst.Last, r.run.Worst.CutShort, r.run.Worst.End = last, true, day
	want := window{time.Hour - 10*time.Second, time.Hour + 90*time.Second}
	if got, ok := closeUp(&r.scenario, &r.run); !ok || got != want {
		t.Errorf("got %v, want %v", got, want)
	}
	wantTexts(t, Recovery(&r.run, &r.summary), "at least 23h")
}

func TestCloseUpLeavesOutACatchUpThatTheWholeRunShows(t *testing.T) {
	r := steadyRun(day)
	r.fail(time.Hour, 1)
	r.run.Worst.End = 9 * time.Hour
	want := window{time.Hour - 2*time.Second, time.Hour + 7*time.Second}
	if got, ok := closeUp(&r.scenario, &r.run); !ok || got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestDetectionIsDrawnThoughFlinkShowsNothing(t *testing.T) {
	r := steadyRun(time.Minute)
	r.fail(30*time.Second, 1)
	r.run.Trace.Incidents[0].Start = 10 * time.Second
	wantTexts(t, Timeline(&r.scenario, &r.run), "detection", "RUNNING 56s", "RESTARTING 4s")
}

func TestCheckpointPhasesAddUpToTheDuration(t *testing.T) {
	for duration, want := range map[time.Duration][5]time.Duration{20: {5, 1, 1, 6, 7}, 10: {5, 1, 1, 3, 0}} {
		if got := splitDuration(&sim.Checkpoint{Duration: duration, StartDelay: 5, Alignment: 1, Sync: 1, Async: 6}); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestLossesAreDrawnWithTheirCause(t *testing.T) {
	r := steadyRun(time.Hour)
	wantTexts(t, DataLoss(&r.scenario, &r.run, &r.summary), "lost for good\n", "\nnone\n", "peak 11s")
	r.run.Trace.Losses = []sim.Loss{
		{Cause: sim.RetentionPassed, Records: 2e6, From: -10 * time.Minute, To: 20 * time.Minute},
		{Cause: sim.Duplicated, Records: 300, From: 30 * time.Minute, To: 31 * time.Minute},
		{Cause: sim.Duplicated, Records: 200, From: 40 * time.Minute, To: 41 * time.Minute},
	}
	r.summary.Metrics[model.LostRecords] = statsOf(0, 1e6, 2e6)
	wantTexts(t, DataLoss(&r.scenario, &r.run, &r.summary), "2 million lost for good: retention passed the job's position",
		"500 duplicated: ", "Records lost for good in 3 runs", "\n-10m\n")
}

func TestEmptyFiguresSayWhy(t *testing.T) {
	r := steadyRun(time.Second)
	r.scenario.Flink.Checkpoints.Interval = 0
	for i, want := range []string{"lag in records: none", "No run had an incident.", "No run rolled back.", "Checkpoints are off"} {
		wantTexts(t, r.figures()[i], want)
	}
	nothing := Estimate{Value: math.NaN()}
	wantTexts(t, Curves("c", "", Axis{}, CurvePanel{Series: []Series{{Points: []Point{{1, nothing}}}}}), "No run has this figure.")
	wantTexts(t, HeatMap("h", "", Axis{}, Axis{}, Axis{}, [][]Estimate{{nothing}}), "No run has this figure.")
	wantTexts(t, Bars("b", "", Axis{}, []Row{{Estimate: nothing}}), "no value")
	wantTexts(t, Differences("d", "", RowPanel{}), "nothing to compare")
	wantTexts(t, TradeOff("t", "", Axis{}, Axis{}, nil, nil), "No candidate")
	wantTexts(t, Agreement("a", "", Axis{}, 0.1, nil), "Nothing was measured.")
}

func TestLargeResultsMakeSmallFilesAndKeepTheirPeaks(t *testing.T) {
	figures := busyMonth().figures()
	wantTexts(t, figures[0], "peak 50,000 at day 17 04:53:25")
	wantTexts(t, figures[3], "the largest in each 8h", "\n800 MB\n")
	for _, figure := range append(figures, studyFigures(10_000)...) {
		if size := len(figure.SVG()); size > 120<<10 {
			t.Errorf("%s.svg has %d bytes", figure.Name, size)
		}
	}
}

func TestDrawingCopiesNoEvents(t *testing.T) {
	allocated := func(r *traced) model.Bytes {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for _, figure := range r.figures() {
			figure.SVG()
		}
		runtime.ReadMemStats(&after)
		return model.Bytes(after.TotalAlloc - before.TotalAlloc)
	}
	// Both runs crowd every column. One copy of the longer one's shortest list would add 2 MB.
	short, long := allocated(busyRun(3*day)), allocated(busyRun(30*day))
	if long > short+model.MB {
		t.Errorf("three days take %.0f bytes, and thirty %.0f", float64(short), float64(long))
	}
}

func TestSpansJoinOnlyWithinAColumn(t *testing.T) {
	spans := spanSet{view: window{0, time.Hour}}
	for _, span := range []window{
		{time.Minute, time.Minute + 1}, {time.Minute + 5, time.Minute + 7}, {59 * time.Minute, model.Never},
		{-day, time.Second}, {day, 2 * day}, {time.Minute + 2, time.Minute + 2}, {time.Hour, time.Hour},
	} {
		spans.add(span)
	}
	want := []window{{0, time.Second}, {time.Minute, time.Minute + 7}, {59 * time.Minute, time.Hour}, {time.Hour, time.Hour}}
	if !slices.Equal(spans.shown, want) || spans.total != time.Minute+time.Second+3 {
		t.Errorf("got %v, of %v in all", spans.shown, spans.total)
	}
}

func TestStudyFigures(t *testing.T) {
	wanted := [][]string{
		{"patient", "goal", "edge", "at least", "\n100%\n"}, {"\n24m30s\n", "from 10m"}, {"variant 7", "\n-14m\n"},
		{"variant 0", "\n-14m\n"}, {"winner", "meets the goals", " KB\n"}, {"within 20%", "Measured downtime"},
	}
	for i, figure := range studyFigures(8) {
		wantTexts(t, figure, wanted[i]...)
	}
}

func TestAnyValuesDraw(t *testing.T) {
	value := gen.OneConstOf(0.0, 1.0, -1.0, 1e-12, 0.5, 3600.0, 3600.001, 1e9, 1e18, math.NaN(), math.Inf(1))
	unit := gen.OneConstOf(model.Unit(""), model.UnitFlag, model.UnitCount, model.UnitSeconds, model.UnitBytes, model.UnitRecords)
	parameters := gopter.DefaultTestParametersWithSeed(1)
	parameters.MinSuccessfulTests = 40
	properties := gopter.NewProperties(parameters)
	properties.Property("without a panic, a hang or a NaN", prop.ForAll(func(a, b, c float64, unit model.Unit, log bool) bool {
		axis, e, f := Axis{Unit: unit, Log: log}, Estimate{a, b, c, false}, Estimate{Value: b}
		names, dots := Axis{Names: []string{"a", "b"}}, []Dots{{Dots: []Dot{{X: a, Y: b}, {X: c, Y: a}}}}
		return !slices.ContainsFunc([]*Figure{
			Curves("", "", axis, CurvePanel{Y: axis, Series: []Series{{Points: []Point{{c, e}, {a, f}}}}}),
			HeatMap("", "", names, names, axis, [][]Estimate{{e, f}, {f, e}}),
			Bars("", "", axis, []Row{{Estimate: e}, {Estimate: f}}),
			TradeOff("", "", axis, axis, dots, nil), Agreement("", "", axis, 0.1, dots),
		}, func(figure *Figure) bool {
			svg := string(figure.SVG())
			return strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf")
		})
	}, value, value, value, unit, gen.Bool()))
	properties.TestingRun(t)
}

func TestThinKeepsThePeakAndTheWidth(t *testing.T) {
	properties := gopter.NewProperties(gopter.DefaultTestParametersWithSeed(1))
	properties.Property("at any density", prop.ForAll(func(heights []float64, spacing float64) bool {
		var points []vg.Point
		for i, height := range heights {
			points = append(points, vg.Point{X: vg.Length(spacing * float64(i)), Y: vg.Length(height)})
		}
		kept := thin(points, highest)
		peak := points[slices.Index(heights, slices.Max(heights))]
		return slices.Contains(kept, peak) && kept[0].X == 0 && kept[len(kept)-1].X == points[len(points)-1].X &&
			vg.Length(len(kept)) <= points[len(points)-1].X+4
	}, gen.SliceOfN(200, gen.Float64Range(0, 100)), gen.Float64Range(0.01, 3)))
	properties.TestingRun(t)
}

func TestTicksAreRoundInTheirUnit(t *testing.T) {
	for _, test := range []struct {
		unit model.Unit
		top  float64
		want []string
	}{
		{model.UnitSeconds, 5400, []string{"0s", "30m", "1h", "1h30m"}},
		{model.UnitBytes, 3.5 * float64(model.GB), []string{"0 B", "1 GB", "2 GB", "3 GB"}},
		{model.UnitBytes, 1.6 * float64(model.GB), []string{"0 B", "512 MB", "1 GB", "1.5 GB"}},
		{model.UnitRecords, 1.6e6, []string{"0", "500,000", "1M", "1.5M"}},
		{model.UnitCount, 2, []string{"0", "1", "2"}},
		{model.UnitFlag, 1, []string{"0%", "50%", "100%"}},
	} {
		var got []string
		for _, tick := range (Axis{Unit: test.unit}).ticks(&plot.Axis{Max: test.top}, 4) {
			got = append(got, tick.Label)
		}
		if diff := cmp.Diff(test.want, got); diff != "" {
			t.Errorf("%s: %s", test.unit, diff)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	const name = `订单 <script>&"]]>`
	figure := Bars("bars", name+"\x1b[2J\n\xff", Axis{}, []Row{{Label: name}, {Label: strings.Repeat("long ", 1000) + "end"}})
	wantTexts(t, figure, name+`\x1b[2J `+"\uFFFD", "\n"+name+"\n", "…", " end\n")
}

func TestPNGTakesChineseFromAnInstalledFont(t *testing.T) {
	if !slices.ContainsFunc(installedFonts.index(), func(f fontscan.Footprint) bool { return f.Runes.Contains('订') }) {
		t.Skip("no Chinese font is installed")
	}
	var pictures [2][]byte
	for i, title := range []string{"订单", "支付"} {
		var missing []rune
		var err error
		if pictures[i], missing, err = Bars("", title, Axis{}, nil).PNG(); err != nil || missing != nil {
			t.Fatalf("missing %q, error %v", missing, err)
		}
	}
	if _, err := png.Decode(bytes.NewReader(pictures[0])); err != nil || bytes.Equal(pictures[0], pictures[1]) {
		t.Errorf("two names give one picture, or it cannot be read: %v", err)
	}
}

func TestPNGNamesWhatNoFontHas(t *testing.T) {
	installed, searches := installedFonts, 0
	t.Cleanup(func() { installedFonts = installed })
	installedFonts = &fontFinder{index: func() []fontscan.Footprint { searches++; return nil }}
	if _, missing, _ := Bars("", "Größe ≥ µ", Axis{}, nil).PNG(); missing != nil || searches > 0 {
		t.Errorf("Latin text: missing %q, %d searches for fonts", missing, searches)
	}
	if _, missing, _ := Bars("", "a订单订", Axis{}, nil).PNG(); string(missing) != "订单" {
		t.Errorf("missing %q", missing)
	}
}

func BenchmarkRunFigures(b *testing.B) {
	night := steadyRun(6 * time.Hour)
	night.fail(2*time.Hour, 1e6)
	for name, r := range map[string]*traced{"night": night, "month": busyMonth()} {
		b.Run(name+"/svg", func(b *testing.B) {
			for b.Loop() {
				for _, figure := range r.figures() {
					figure.SVG()
				}
			}
		})
		b.Run(name+"/png", func(b *testing.B) {
			for b.Loop() {
				for _, figure := range r.figures() {
					if _, _, err := figure.PNG(); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
