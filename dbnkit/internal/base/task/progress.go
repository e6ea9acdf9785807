package task

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"
)

const (
	quietPeriod  = time.Second
	redrawPeriod = 200 * time.Millisecond
)

// progressLine is redrawn by a timer, so it shows however long one unit of work takes.
type progressLine struct {
	sync.Mutex
	label       string
	done, total int
	started     time.Time
	timer       *time.Timer // nil once the task has finished
	shown       string
	width       int // of the longest text so far
}

func newProgressLine(label string) *progressLine {
	p := &progressLine{label: label, started: time.Now()}
	p.Lock()
	defer p.Unlock()
	p.timer = time.AfterFunc(quietPeriod, p.redraw)
	return p
}

func (p *progressLine) stage(label string, total int) {
	p.Lock()
	defer p.Unlock()
	p.label = label
	p.done = 0
	p.total = total
}

func (p *progressLine) advance(units int) {
	p.Lock()
	defer p.Unlock()
	p.done += units
}

func (p *progressLine) redraw() {
	p.Lock()
	defer p.Unlock()
	if p.timer == nil {
		return
	}
	text := p.label
	if p.total > 0 {
		text += fmt.Sprintf(" %d%%", min(100, 100*p.done/p.total))
	}
	p.draw(fmt.Sprintf("%s (%.0f s)", text, time.Since(p.started).Seconds()))
	p.timer.Reset(redrawPeriod)
}

func (p *progressLine) finish() {
	p.Lock()
	defer p.Unlock()
	if p.timer != nil {
		p.timer.Stop()
		p.timer = nil
	}
	p.draw("")
}

func (p *progressLine) draw(text string) {
	if text == p.shown {
		return
	}
	p.shown = text
	p.width = max(p.width, len(text))
	switch {
	case HostShowsProgress():
		host.Load().Progress(text)
	case text == "":
		fmt.Fprintf(os.Stderr, "\r%s\r", strings.Repeat(" ", p.width))
	default:
		fmt.Fprintf(os.Stderr, "\r%-*s", p.width, text)
	}
}
