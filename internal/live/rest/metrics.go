package rest

import (
	"context"
	"encoding/json"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flinksim/flinksim/internal/live/reading"
)

// maxQuery keeps a request line, with a path prefix, under the 4096 bytes that Flink's server accepts.
const maxQuery = 3000

// figure is a number that Flink may write as a string, as it does NaN. It is absent unless it is finite.
type figure struct {
	value   float64
	present bool
}

func (f *figure) UnmarshalJSON(text []byte) error {
	var number json.Number
	if json.Unmarshal(text, &number) == nil {
		f.value, _ = strconv.ParseFloat(number.String(), 64)
		f.present = number != "" && !math.IsInf(f.value, 0)
	}
	return nil
}

type metricReply struct {
	ID                   string
	Value, Min, Max, Sum figure
}

// spreads returns the wanted metrics of an aggregating endpoint, by id. It asks for the list first, because Flink
// answers a query with nothing at all if it lacks one of the metrics named.
func (r *reader) spreads(ctx context.Context, path string, wanted func(id string) bool) (map[string]reading.Spread, error) {
	listed, err := r.get[[]metricReply](ctx, path, nil)
	if err != nil {
		return nil, err
	}
	var ids []string
	for _, metric := range listed {
		if wanted(metric.ID) && !strings.Contains(metric.ID, ",") && len(url.QueryEscape(metric.ID)) < maxQuery {
			ids = append(ids, metric.ID)
		}
	}
	slices.Sort(ids)
	spreads := map[string]reading.Spread{}
	for _, batch := range batches(ids) {
		values, err := r.get[[]metricReply](ctx, path, url.Values{"get": {strings.Join(batch, ",")}})
		if err != nil {
			return nil, err
		}
		for _, m := range values {
			if m.Min.present && m.Max.present && m.Sum.present && wanted(m.ID) {
				spreads[m.ID] = reading.Spread{Min: m.Min.value, Max: m.Max.value, Sum: m.Sum.value}
			}
		}
	}
	return spreads, nil
}

func batches(ids []string) [][]string {
	var all [][]string
	room := 0
	for _, id := range ids {
		length := len(url.QueryEscape(id + ","))
		if length > room {
			all, room = append(all, nil), maxQuery
		}
		all[len(all)-1] = append(all[len(all)-1], id)
		room -= length
	}
	return all
}

var taskMetrics = []reading.Metric{
	reading.RecordsIn, reading.RecordsOut, reading.RecordsInRate, reading.RecordsOutRate, reading.BytesIn, reading.BytesOut,
	reading.BusyTime, reading.IdleTime, reading.BackPressuredTime, reading.BusyRate, reading.BackPressuredRate, reading.InputWatermark,
}

// metricFor says which metric of a reading an id feeds, if any. Flink writes "Source: orders" as Source__orders, and
// replaces the dots of an operator's name, so a second dot means a metric of the user's or the connector's own.
func metricFor(id string) (reading.Metric, bool) {
	operator, name, ofOperator := strings.Cut(id, ".")
	switch source := reading.Metric("source." + name); {
	case !ofOperator:
		return reading.Metric(id), slices.Contains(taskMetrics, reading.Metric(id))
	case reading.Metric(name) == reading.OutputWatermark:
		return reading.OutputWatermark, true
	case source == reading.Pending:
		return source, true
	case source == reading.SourceRecords || source == reading.SourceRate:
		return source, strings.HasPrefix(operator, "Source__")
	}
	return "", false
}

func (r *reader) vertexMetrics(ctx context.Context, path string) (reading.Metrics, error) {
	spreads, err := r.spreads(ctx, path+"/subtasks/metrics", func(id string) bool {
		_, wanted := metricFor(id)
		return wanted
	})
	metrics := reading.Metrics{}
	for id, spread := range spreads {
		metric, _ := metricFor(id)
		// Of a chain's operators, the one that is furthest on: those before a watermark assigner never have one.
		if before, seen := metrics[metric]; !seen || spread.Max > before.Max || spread.Max == before.Max && spread.Min > before.Min {
			metrics[metric] = spread
		}
	}
	return metrics, err
}

var (
	collectorMetric = regexp.MustCompile(`^Status\.JVM\.GarbageCollector\.([^.]+)\.Time(MsPerSecond)?$`)
	// notPauses are the sum of the others, and the collectors' work beside the running program.
	notPauses = regexp.MustCompile(`^All$|Cycles$|^ConcurrentMarkSweep$`)
)

func (r *reader) collectors(ctx context.Context) (map[string]reading.Collector, error) {
	spreads, err := r.spreads(ctx, "/taskmanagers/metrics", func(id string) bool {
		match := collectorMetric.FindStringSubmatch(id)
		return match != nil && !notPauses.MatchString(match[1])
	})
	collectors := map[string]reading.Collector{}
	for id, spread := range spreads {
		match := collectorMetric.FindStringSubmatch(id)
		collector := collectors[match[1]]
		if match[2] == "" {
			collector.Total = spread
		} else {
			collector.PerSecond = &spread
		}
		collectors[match[1]] = collector
	}
	return collectors, err
}
