package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dbnkit/dbn/internal/atomicfile"
	"github.com/spf13/cobra"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/jupyter"
	"github.com/dbnkit/dbn/dbnkit/internal/tool/notebook"
	"github.com/dbnkit/dbn/dbnkit/internal/tool/report"
)

// notebookRun is what `dbnkit run` was asked to do.
type notebookRun struct {
	path, program        string
	outputs, parameters  []string
	timeout              time.Duration
	hideCode, keepFailed bool
}

func newRunCommand() *cobra.Command {
	var r notebookRun
	cmd := &cobra.Command{
		Use:   "run NOTEBOOK -o OUT",
		Short: "Execute a notebook, and write it with its outputs or as an HTML report",
		Long: `Execute a notebook in its own directory on the dbnkit kernel. Jupyter is not needed.
A failed cell fails the run, and then the output files stay as they were.`,
		Example: "  dbnkit run umbrella.ipynb -o umbrella.html\n  dbnkit run sales.ipynb -p file=north.csv -p states=3 --hide-code -o north.html",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r.path = args[0]
			return r.run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&r.outputs, "output", "o", nil, "`file` to write, ending in .html or .ipynb; may be repeated")
	flags.StringArrayVarP(&r.parameters, "parameter", "p", nil, "`NAME=VALUE` for a name that the cell tagged parameters declares; may be repeated")
	flags.BoolVar(&r.hideCode, "hide-code", false, "leave the code cells out of a report")
	flags.BoolVar(&r.keepFailed, "keep-failed", false, "after a failure or timeout, write what finished to OUT.failed.html or OUT.failed.ipynb")
	flags.StringVar(&r.program, "kernel", "", "kernel `program` (default: the installed one if it has this command's version, else the one beside dbnkit)")
	flags.DurationVar(&r.timeout, "timeout", 0, "fail if the notebook runs longer than this, such as 10m")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}

func (r notebookRun) run(ctx context.Context) error {
	nb, err := notebook.Read(r.path)
	if err != nil {
		return err
	}
	if err := r.setParameters(nb); err != nil {
		return fmt.Errorf("%s: %w", r.path, err)
	}
	if err := r.checkOutputs(); err != nil {
		return err
	}
	if r.program == "" {
		if r.program, err = findKernel(); err != nil {
			return err
		}
	}
	if r.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, r.timeout, fmt.Errorf("still running at the --timeout of %s", r.timeout))
		defer cancel()
	}
	var env []string
	if slices.ContainsFunc(r.outputs, isReport) {
		env = append(env, jupyter.NarrowFigures+"=1")
	}
	failure := nb.Run(ctx, r.program, filepath.Dir(r.path), env...)
	if failure == nil {
		return r.write(nb, r.outputs)
	}
	failure = fmt.Errorf("%s: %w", r.path, failure)
	if !r.keepFailed || !nb.Failed() {
		return failure
	}
	var kept []string
	for _, out := range r.outputs {
		kept = append(kept, strings.TrimSuffix(out, filepath.Ext(out))+".failed"+filepath.Ext(out))
	}
	if err := r.write(nb, kept); err != nil {
		return errors.Join(failure, err)
	}
	return fmt.Errorf("%w\nwhat finished is in %s", failure, strings.Join(kept, " and "))
}

func isReport(path string) bool { return filepath.Ext(path) == ".html" }

func (r notebookRun) setParameters(nb *notebook.Notebook) error {
	given := map[string]bool{}
	for _, setting := range r.parameters {
		name, value, ok := strings.Cut(setting, "=")
		if !ok {
			return fmt.Errorf("-p takes NAME=VALUE, not %q", setting)
		}
		if given[name] {
			return fmt.Errorf("parameter %s is given twice", name)
		}
		given[name] = true
		if err := nb.SetParameter(name, value); err != nil {
			return err
		}
	}
	return nil
}

// checkOutputs refuses a bad path at once, since a run can take hours.
func (r notebookRun) checkOutputs() error {
	input, err := os.Stat(r.path)
	if err != nil {
		return err
	}
	for _, out := range r.outputs {
		if !isReport(out) && filepath.Ext(out) != ".ipynb" {
			return fmt.Errorf("the output %s must end in .html or .ipynb", out)
		}
		if old, err := os.Stat(out); err == nil && os.SameFile(old, input) && len(r.parameters) > 0 {
			return fmt.Errorf("the output %s is the notebook itself, whose own values -p would replace: name another file", out)
		}
		if err := os.MkdirAll(filepath.Dir(out), 0o755); err != nil {
			return err
		}
		if err := atomicfile.Check(out); err != nil {
			return err
		}
	}
	return nil
}

func (r notebookRun) write(nb *notebook.Notebook, outputs []string) error {
	record := notebook.Record{Version: version(), Parameters: nb.Parameters()}
	nb.Metadata["dbnkit"] = record
	nb.Metadata["kernelspec"] = kernelSpec
	nb.Metadata["language_info"] = map[string]string{"name": "go", "file_extension": ".go", "mimetype": "text/x-go", "pygments_lexer": "go"}
	options := report.Options{
		Dir:      filepath.Dir(r.path),
		Name:     strings.TrimSuffix(filepath.Base(r.path), ".ipynb"),
		HideCode: r.hideCode,
		Record:   record,
	}
	for _, out := range outputs {
		format := nb.JSON
		if isReport(out) {
			format = func() ([]byte, error) { return report.HTML(nb, options) }
		}
		content, err := format()
		if err != nil {
			return fmt.Errorf("%s: %w", r.path, err)
		}
		if err := atomicfile.WriteBytes(out, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}
