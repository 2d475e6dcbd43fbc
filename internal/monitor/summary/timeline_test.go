package summary

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flinksim/flinksim/internal/monitor/trouble"
)

func TestHealthCoversTheRun(t *testing.T) {
	history := &trouble.History{
		Spells: []trouble.Spell{{From: 10, To: 50}, {From: 80, To: 100}},
		Down:   []trouble.Span{{From: 10, To: 20}, {From: 30, To: 40}, {From: 90, To: 100}},
		End:    100,
	}
	var got []string
	for _, span := range health(history) {
		got = append(got, fmt.Sprintf("%d-%d %s", span.From, span.To, span.Label))
	}
	const want = "0-10 healthy; 10-20 not alive; 20-30 alive, not healthy; 30-40 not alive; 40-50 alive, not healthy; " +
		"50-80 healthy; 80-90 alive, not healthy; 90-100 not alive"
	if strings.Join(got, "; ") != want {
		t.Errorf("got %s", strings.Join(got, "; "))
	}
}
