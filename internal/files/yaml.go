package files

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// YAMLError words the error in decoding text anew, because the decoder quotes what it cannot read, and that may be a
// secret. badValue words a value that does not suit its key. fileLine places a text within its file. Either may be nil.
func YAMLError(err error, text string, badValue func(*yaml.LoadError) string, fileLine func(int) int) error {
	if fileLine == nil {
		fileLine = func(line int) int { return line }
	}
	message := notYAML
	if problem, ok := errors.AsType[*yaml.LoadError](err); ok {
		if message = describeYAML(problem, badValue); problem.Mark.Line > 0 {
			message = fmt.Sprintf("line %d: %s", fileLine(problem.Mark.Line), message)
		}
	}
	if line, cause := yamlSuspect(text); cause != "" {
		message += fmt.Sprintf(" (line %d %s)", fileLine(line), cause)
	}
	return errors.New(message)
}

const notYAML = "not valid YAML"

func describeYAML(problem *yaml.LoadError, badValue func(*yaml.LoadError) string) string {
	key := regexp.MustCompile(`^field ([\w .-]+) not found in type`).FindStringSubmatch(problem.Message)
	syntax, _, _ := strings.Cut(problem.Message, " (value: ")
	plainWords := regexp.MustCompile(`^([a-zA-Z ,':<>{}\[\]%-]|UTF-8)+$`)
	switch stage := problem.Stage; {
	case key != nil:
		return fmt.Sprintf("unknown key %q", key[1])
	case strings.HasPrefix(syntax, "unknown anchor"):
		return notYAML + ": an alias has no anchor; put quotes around a value that starts with *"
	case stage == yaml.ConstructorStage && badValue != nil:
		return badValue(problem)
	case strings.HasSuffix(syntax, "YAML tag"):
		return notYAML + ": a tag is malformed; put quotes around a value that starts with !"
	case (stage == yaml.ReaderStage || stage == yaml.ScannerStage || stage == yaml.ParserStage) && plainWords.MatchString(syntax):
		return notYAML + ": " + syntax
	}
	return notYAML
}

// yamlSuspect finds what an editor or a web page leaves in a file unseen, which the decoder's messages do not name.
// The cause continues "line N". It is empty if there is none.
func yamlSuspect(text string) (line int, cause string) {
	for _, suspect := range [][2]string{
		{`(?m)^ *\t`, "is indented with a tab; use spaces"},
		{"(?m)^```", "is a Markdown fence; remove it"},
		{`:\x{A0}|(?m)^ *\x{A0}`, "has a no-break space; use a plain one"},
	} {
		if at := regexp.MustCompile(suspect[0]).FindStringIndex(text); at != nil {
			return 1 + strings.Count(text[:at[0]], "\n"), suspect[1]
		}
	}
	return 0, ""
}
