package main

import (
	"cmp"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v3"
	"golang.org/x/term"
)

// progressDelay is how long work may take without a bar.
const progressDelay = 500 * time.Millisecond

// spinner is the total that makes the library draw a spinner.
const spinner = -1

// progress is a bar on standard error. It shows only on a terminal, and only once the work has taken a while.
type progress struct {
	label string
	// terminal is nil when there is none.
	terminal *os.File
	started  time.Time

	mutex sync.Mutex
	bar   *progressbar.ProgressBar
}

// startProgress begins to time some work. Call stop before printing anything.
func startProgress(c *cli.Command, label string) *progress {
	p := &progress{label: label, started: time.Now()}
	if file, ok := c.Root().ErrWriter.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.terminal = file
	}
	return p
}

// update may be called often and from many goroutines. The total may change, and is 0 if unknown.
func (p *progress) update(done, total int) {
	if p.terminal == nil || time.Since(p.started) < progressDelay {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar == nil {
		p.bar = progressbar.NewOptions(cmp.Or(total, spinner),
			progressbar.OptionSetWriter(p.terminal),
			progressbar.OptionSetDescription(p.label),
			progressbar.OptionShowCount(),
			progressbar.OptionSetSpinnerChangeInterval(0),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish())
	}
	if total > 0 {
		if total != p.bar.GetMax() {
			p.bar.ChangeMax(total)
		}
		// A bar that reaches its end never draws again, and more work may follow.
		done = min(done, total-1)
	}
	_ = p.bar.Set(done)
}

// counter returns an update function that takes the work done since the last call, as study.Runner gives it.
func (p *progress) counter(total int) func(more int) {
	var done atomic.Int64
	return func(more int) { p.update(int(done.Add(int64(more))), total) }
}

func (p *progress) stop() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.bar != nil {
		_ = p.bar.Finish()
		p.bar = nil
	}
}
