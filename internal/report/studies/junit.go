package studies

import (
	"encoding/xml"
	"slices"
	"strings"

	"github.com/flinksim/flinksim/internal/report/story"
	"github.com/flinksim/flinksim/sim/study"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
	Output  string      `xml:"system-out,omitempty"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Failure *junitMessage `xml:"failure"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit has a suite for each scenario and a case for each goal. It holds no times, so one seed gives one file.
func (t Test) JUnit() ([]byte, error) {
	all := junitSuites{Name: "flinksim"}
	for _, s := range t.Scenarios {
		suite := s.suite()
		all.Suites, all.Tests, all.Failures = append(all.Suites, suite), all.Tests+suite.Tests, all.Failures+suite.Failures
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	return []byte(xml.Header + string(text) + "\n"), err
}

func (s Tested) suite() junitSuite {
	suite := junitSuite{Name: s.File, Tests: max(len(s.Expect), 1)}
	if s.Skipped {
		suite.Skipped, suite.Cases = 1, []junitCase{{Name: "expect", Class: s.File, Skipped: &junitMessage{Message: "it has no [expect]"}}}
		return suite
	}
	verdict, _ := story.Verdict(s.Summary)
	suite.Output = strings.Join(slices.Concat([]string{verdict}, story.Notices(s.Built.Scenario.Flink.Restart), s.Warnings), "\n")
	for _, outcome := range s.Expect {
		c := junitCase{Name: outcome.Goal, Class: s.File}
		if !outcome.Holds {
			suite.Failures++
			c.Failure = &junitMessage{"missed " + misses(study.Outcomes{outcome}), strings.Join(append([]string{verdict}, s.Cause...), "\n")}
		}
		suite.Cases = append(suite.Cases, c)
	}
	return suite
}
