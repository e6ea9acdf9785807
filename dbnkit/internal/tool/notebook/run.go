package notebook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/jupyter"
)

// Run executes the code cells in order on a new kernel, started from program
// in the directory dir, and replaces their outputs. It stops at the first cell
// that fails, and names it. The kernel has ended when Run returns.
//
// As under nbconvert, a cell tagged "skip-execution" is not run and one tagged
// "raises-exception" may fail.
func (nb *Notebook) Run(ctx context.Context, program, dir string) error {
	kernel, err := jupyter.Start(ctx, program, dir)
	if err != nil {
		return fmt.Errorf("starting %s: %w", program, err)
	}
	defer kernel.Close()

	count := 0
	for i := range nb.Cells {
		cell := &nb.Cells[i]
		if cell.Type != "code" {
			continue
		}
		cell.Outputs, cell.ExecutionCount = []Output{}, json.RawMessage("null")
		delete(cell.Metadata, "execution") // another runner's time stamps
		if strings.TrimSpace(string(cell.Source)) == "" || cell.tagged("skip-execution") {
			continue
		}
		count++
		cell.ExecutionCount = json.RawMessage(strconv.Itoa(count))
		if err := cell.run(ctx, kernel); err != nil {
			firstLine, _, _ := strings.Cut(strings.TrimSpace(string(cell.Source)), "\n")
			return fmt.Errorf("cell %d (In [%d], starting %#q): %w", i+1, count, firstLine, err)
		}
	}
	return nil
}

func (c *Cell) run(ctx context.Context, kernel *jupyter.Kernel) error {
	var failure error
	displays := map[string]int{} // the place of each output that can be redrawn
	err := kernel.Execute(ctx, string(c.Source), func(message jupyter.Message) {
		switch message.Type {
		case "stream", "display_data", "execute_result", "error":
			output := Output{Type: message.Type}
			failure = errors.Join(failure, json.Unmarshal(message.Content, &output))
			if output.Type == "error" && !c.tagged("raises-exception") {
				failure = errors.Join(failure, errors.New(strings.Join(output.Traceback, "\n")))
			}
			displays[displayID(message)] = len(c.Outputs)
			c.Outputs = append(c.Outputs, output)
		case "update_display_data":
			if i, ok := displays[displayID(message)]; ok {
				c.Outputs[i] = Output{Type: c.Outputs[i].Type}
				failure = errors.Join(failure, json.Unmarshal(message.Content, &c.Outputs[i]))
			}
		}
	})
	c.Outputs = settle(c.Outputs)
	return errors.Join(failure, err)
}

func displayID(message jupyter.Message) string {
	var content struct {
		Transient struct {
			ID string `json:"display_id"`
		}
	}
	_ = json.Unmarshal(message.Content, &content) // most messages have none
	return content.Transient.ID
}
