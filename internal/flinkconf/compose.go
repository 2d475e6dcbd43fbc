package flinkconf

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// readCompose reads the services of a compose file.
func (r *reader) readCompose(text string) error {
	r.Format = "compose file"
	roots, err := documents(block{text, 1, true})
	if err != nil {
		return err
	}
	if len(roots) == 0 {
		return errors.New("holds no services")
	}
	services := r.at(roots[0], "services")
	if isNull(services) {
		services = roots[0] // The first compose format had them at the top.
	}
	jobManager := r.service(services, "jobmanager", "standalone-job")
	if jobManager == nil {
		return errors.New("has no service whose command is jobmanager or standalone-job")
	}
	if !r.readContainers(jobManager, r.service(services, "taskmanager")) {
		return fmt.Errorf("line %d: the JobManager's service gives no %s; if its configuration is in another file, read that",
			jobManager.Line, propertiesVariable)
	}
	return nil
}

// service finds a role by the command that starts it, or failing that by the service's name.
func (r *reader) service(services *yaml.Node, roles ...string) *yaml.Node {
	var named *yaml.Node
	for pair := range slices.Chunk(r.merged(services, 0), 2) {
		command := r.commandOf(pair[1]) + " " + r.textOf(r.at(pair[1], "entrypoint"))
		for word := range strings.FieldsFuncSeq(command, func(c rune) bool { return strings.ContainsRune(" \n\t[],;'\"", c) }) {
			word = strings.TrimSuffix(word[strings.LastIndex(word, "/")+1:], ".sh")
			// A client may name the JobManager's host in its command, but does not start with it.
			if slices.Contains(roles, word) && strings.HasPrefix(strings.TrimLeft(command, "[ "), word) {
				return pair[1]
			}
			if slices.Contains(roles, word) && named == nil {
				named = pair[1]
			}
		}
		if name := strings.NewReplacer("-", "", "_", "").Replace(strings.ToLower(pair[0].Value)); strings.Contains(name, roles[0]) {
			named = pair[1]
		}
	}
	return named
}
