//go:build !race

package main

import (
	"os/exec"
	"strings"
	"testing"
)

// The race detector reserves terabytes, hence the build tag.
func TestRunsUnderACapOnAddressSpace(t *testing.T) {
	command := exec.CommandContext(t.Context(), "sh", "-c", "ulimit -v 1000000 && GOMAXPROCS=8 flinksim run nightly-maintenance")
	command.Dir = t.TempDir()
	if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), "Report:") {
		t.Errorf("%v: %.500s", err, output)
	}
}
