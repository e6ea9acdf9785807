package notebook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/jupyter"
)

// FailureTag marks the cell that Run puts at the top of a notebook that failed.
const FailureTag = "dbnkit-failure"

// Run executes the code cells in order on a new kernel, started from program in the
// directory dir with the settings env, and replaces their outputs. It stops at the first
// cell that fails, names it, and marks the notebook. The kernel has ended when Run returns.
//
// As under nbconvert, a cell tagged "skip-execution" is not run and one tagged
// "raises-exception" may fail.
func (nb *Notebook) Run(ctx context.Context, program, dir string, env ...string) error {
	nb.clear()
	kernel, err := jupyter.Start(ctx, program, dir, env...)
	if err != nil {
		return fmt.Errorf("starting %s: %w", program, err)
	}
	defer kernel.Close()

	count := 0
	for i := range nb.Cells {
		cell := &nb.Cells[i]
		if !cell.runs() {
			continue
		}
		count++
		cell.ExecutionCount = json.RawMessage(strconv.Itoa(count))
		if err := cell.run(ctx, kernel); err != nil {
			firstLine, _, _ := strings.Cut(strings.TrimSpace(string(cell.Source)), "\n")
			nb.markFailed()
			return fmt.Errorf("cell %d (In [%d], starting %#q): %w", i+1, count, firstLine, err)
		}
	}
	return nil
}

// clear removes all that an earlier run left.
func (nb *Notebook) clear() {
	nb.Cells = slices.DeleteFunc(nb.Cells, func(cell Cell) bool { return cell.Tagged(FailureTag) })
	for i := range nb.Cells {
		if cell := &nb.Cells[i]; cell.Type == "code" {
			cell.Outputs = []Output{}
			cell.ExecutionCount = json.RawMessage("null")
			delete(cell.Metadata, "execution") // another runner's time stamps
		}
	}
}

func (nb *Notebook) markFailed() {
	mark := Cell{
		Type:     "markdown",
		Metadata: map[string]any{"tags": []any{FailureTag}},
		Source:   "**This run failed.** Its results end at the last error below, and the cells after that did not run.",
	}
	const firstWithIDs = 5
	if nb.FormatMinor >= firstWithIDs {
		mark.ID = FailureTag
	}
	nb.Cells = slices.Insert(nb.Cells, 0, mark)
}

// Failed reports whether Run ended at a cell.
func (nb *Notebook) Failed() bool { return len(nb.Cells) > 0 && nb.Cells[0].Tagged(FailureTag) }

func (c *Cell) runs() bool {
	return c.Type == "code" && strings.TrimSpace(string(c.Source)) != "" && !c.Tagged("skip-execution")
}

func (c *Cell) run(ctx context.Context, kernel *jupyter.Kernel) error {
	var failure error
	displays := map[string]int{} // the place of each output that can be redrawn
	err := kernel.Execute(ctx, string(c.Source), func(message jupyter.Message) {
		switch message.Type {
		case "stream", "display_data", "execute_result", "error":
			output := Output{Type: message.Type}
			failure = errors.Join(failure, json.Unmarshal(message.Content, &output))
			if output.Type == "error" && !c.Tagged("raises-exception") {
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
	if err != nil { // the kernel had no chance to say so
		c.Outputs = append(c.Outputs, Output{Type: "error", ErrorName: "ERROR", ErrorValue: new(err.Error()), Traceback: strings.Split(err.Error(), "\n")})
	}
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
