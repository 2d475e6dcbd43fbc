package report

import (
	"bytes"
	"encoding/csv"
	"html"
	"io"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"
	"github.com/leanovate/gopter/prop"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	markup "github.com/yuin/goldmark/v2/renderer/html"

	"github.com/flinksim/flinksim/plots"
)

func sample() *Document {
	return &Document{
		Title: "compare orders", Verdict: "The job recovers.", Notices: []string{"Not in stock Flink."}, Command: "flinksim compare orders",
		Blocks: []Block{
			Heading("Variants"),
			Table{[]string{"name", "recovery_time"}, [][]Cell{
				{Text("订单"), Number(90, "1m30s").AtLeast(true)}, {Text("patient"), Number(-2.5, "-2.5s")}, {Text("short")},
			}},
			List{}, Paragraph(""),
			Figure{plots.Bars("bars", "Ranked", plots.Axis{}, nil)},
			Brief{List{"brief"}}, Detail{Paragraph("detail")},
			Code{"yaml", "a: 1\nb: 2\n"},
		},
	}
}

func rendered(t testing.TB, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestRenderings(t *testing.T) {
	document := sample()
	for name, test := range map[string]struct {
		write func(io.Writer) error
		want  string
	}{
		"text": {document.WriteText, `The job recovers.
Note: Not in stock Flink.

Variants:
  name      recovery_time
  订单     at least 1m30s
  patient           -2.5s
  short

  - brief

a: 1
b: 2
`},
		"csv": {document.WriteCSV, `name,recovery_time,recovery_time_is_lower_bound,notice
订单,90,true,Not in stock Flink.
patient,-2.5,false,Not in stock Flink.
short,,false,Not in stock Flink.
`},
		"markdown": {document.WriteMarkdown, strings.ReplaceAll(`# compare orders

**The job recovers.**

> Not in stock Flink.

## Variants

| name | recovery_time |
| --- | --: |
| 订单 | at least 1m30s |
| patient | -2.5s |
| short |  |

- brief

'''yaml
a: 1
b: 2
'''

## To reproduce

'''sh
flinksim compare orders
'''
`, "'", "`")},
	} {
		if diff := cmp.Diff(test.want, rendered(t, test.write)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
	page := rendered(t, document.writeHTML)
	for part, want := range map[string]bool{
		"<p>detail</p>": true, "Not in stock Flink.": true, "<svg": true, "flinksim compare orders": true, "brief": false, "<?xml": false,
	} {
		if strings.Contains(page, part) != want {
			t.Errorf("the page has %q: %v", part, !want)
		}
	}
}

// everywhere puts a user's text in each place that a document has.
func everywhere(s string) *Document {
	return &Document{Title: s, Verdict: "v " + s + " v", Notices: []string{s}, Blocks: []Block{
		Heading(s), Paragraph(s), List{s}, Table{[]string{s}, [][]Cell{{Text(s)}}}, Code{"", s},
	}}
}

func TestMarkupStaysText(t *testing.T) {
	piece := gen.OneConstOf("<b>", "</td>", "*", "**", "_", "__", "`", "```", "|", "\\", "[a](b)", "![", "#", "- ", "+ ", "1. ", "2) ", ">", "---",
		"===", "~~", "&amp;", `"`, "'", "http://a.example", "www.a.example", "a", "1", "é", "订", " ", "[ ] ", ":")
	tags := regexp.MustCompile(`(?s)<style>.*</style>|<[^>]*>`)
	reader := parser.New(parser.WithExtensions(extension.NewGFMParser()))
	renderer := markup.New(markup.WithExtensions(extension.NewGFMHTMLRenderer()))
	pages := func(s string) (page, fromMarkdown string) {
		var converted bytes.Buffer
		source := []byte(rendered(t, everywhere(s).WriteMarkdown))
		if err := renderer.Render(&converted, source, reader.Parse(source)); err != nil {
			t.Fatal(err)
		}
		return rendered(t, everywhere(s).writeHTML), converted.String()
	}
	// A page must be that of a harmless name with the text swapped, and no tag more or less.
	same := func(got, plain, s string) bool {
		return cmp.Equal(tags.FindAllString(got, -1), tags.FindAllString(plain, -1)) &&
			html.UnescapeString(tags.ReplaceAllString(got, "")) == strings.ReplaceAll(tags.ReplaceAllString(plain, ""), "NAME", s)
	}
	plainPage, plainMarkdown := pages("NAME")
	parameters := gopter.DefaultTestParametersWithSeed(1)
	parameters.MinSuccessfulTests = 1000
	properties := gopter.NewProperties(parameters)
	properties.Property("in HTML and Markdown", prop.ForAll(func(pieces []string) bool {
		s := strings.TrimSpace(strings.Join(pieces, ""))
		page, fromMarkdown := pages(s)
		return s == "" || same(page, plainPage, s) && same(fromMarkdown, plainMarkdown, s)
	}, gen.SliceOfN(4, piece)))
	properties.TestingRun(t)
}

func TestControlsAreSpeltOut(t *testing.T) {
	document := everywhere("a\x1b[2J\r\u009b\u202e\x7f\x00b")
	for _, write := range []func(io.Writer) error{document.WriteText, document.WriteMarkdown, document.WriteCSV, document.writeHTML} {
		if got := rendered(t, write); strings.ContainsAny(got, "\x1b\r\u009b\u202e\x7f\x00") || !strings.Contains(got, `\x1b`) {
			t.Errorf("got %q", got)
		}
	}
}

func TestCSVHoldsNoFormula(t *testing.T) {
	table := Table{[]string{"=a", "b"}, [][]Cell{
		{Text(`=HYPERLINK("x")`), Number(-1, "")}, {Text("\t+1"), Number(math.Inf(1), "")}, {Text("@a"), Text("-b")}, {Text("a=b,c"), Int(1e7)},
	}}
	got, err := csv.NewReader(strings.NewReader(rendered(t, (&Document{Data: &table}).WriteCSV))).ReadAll()
	want := [][]string{{"'=a", "b"}, {`'=HYPERLINK("x")`, "-1"}, {"' +1", ""}, {"'@a", "'-b"}, {"a=b,c", "10000000"}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestFilesAreThePageAndEachFigureTwice(t *testing.T) {
	all, missing, err := sample().Files()
	starts := map[string]string{"bars.svg": "<?xml", "bars.png": "\x89PNG", PageName: "<!doctype html>"}
	if err != nil || len(missing) > 0 || len(all) != len(starts) {
		t.Fatalf("error %v, missing %q, %d files", err, missing, len(all))
	}
	for _, file := range all {
		if start, known := starts[file.Name]; !known || !MayWrite(file.Name) || !bytes.HasPrefix(file.Data, []byte(start)) {
			t.Errorf("%s begins %.20q", file.Name, file.Data)
		}
	}
}

func BenchmarkTableOfTenThousandRows(b *testing.B) {
	table := Table{Columns: []string{"delay", "interval", "verdict", "recovery_time", "downtime"}}
	for i := range 10_000 {
		table.Row(Int(i), Int(2*i), Text("recovers"), Number(90, "1m30s"), Number(61, "1m1s").AtLeast(i%2 == 0))
	}
	document := &Document{Blocks: []Block{table}}
	for name, write := range map[string]func(io.Writer) error{
		"text": document.WriteText, "markdown": document.WriteMarkdown, "csv": document.WriteCSV, "html": document.writeHTML,
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				rendered(b, write)
			}
		})
	}
}

func (d *Document) writeHTML(w io.Writer) error { return d.writePage(w, (*plots.Figure).SVG) }
