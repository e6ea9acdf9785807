package kernel

import (
	"crypto/rand"
	"sync"
)

// progressLine is one output of a cell, redrawn in place and emptied at the end.
// On standard error, JupyterLab would leave a red bar where the line had been.
type progressLine struct {
	mu        sync.Mutex
	broadcast Sender
	id        string // empty until the cell has the output
}

func (p *progressLine) moveTo(cell Sender) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.broadcast, p.id = cell, ""
}

func (p *progressLine) show(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	kind, forms := "update_display_data", map[string]any{}
	if p.id == "" {
		kind, p.id = "display_data", rand.Text()
	}
	if text != "" {
		forms["text/plain"] = text
	}
	// With the notebook gone there is nobody to tell.
	_ = p.broadcast(kind, map[string]any{"data": forms, "metadata": struct{}{}, "transient": map[string]string{"display_id": p.id}})
}
