package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dbnkit/dbn/internal/atomicfile"
	"github.com/spf13/cobra"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/notebook"
	"github.com/dbnkit/dbn/dbnkit/internal/tool/report"
)

func newRunCommand() *cobra.Command {
	var outputs []string
	var program string
	var timeout time.Duration
	cmd := &cobra.Command{
		Use:   "run NOTEBOOK -o OUT",
		Short: "Execute a notebook, and write it with its outputs or as an HTML report",
		Long: `Execute a notebook in its own directory on the dbnkit kernel. Jupyter is not needed.
A failed cell fails the run, and then nothing is written.`,
		Example: "  dbnkit run umbrella.ipynb -o umbrella.html",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			if timeout > 0 {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("still running at the --timeout of %s", timeout))
				defer cancel()
			}
			return runNotebook(ctx, args[0], program, outputs)
		},
	}
	cmd.Flags().StringArrayVarP(&outputs, "output", "o", nil, "`file` to write, ending in .html or .ipynb; may be repeated")
	cmd.Flags().StringVar(&program, "kernel", "", "kernel `program` (default: the installed one if it has this command's version, else the one beside dbnkit)")
	cmd.Flags().DurationVar(&timeout, "timeout", 0, "fail if the notebook runs longer than this, such as 10m")
	cobra.CheckErr(cmd.MarkFlagRequired("output"))
	return cmd
}

func runNotebook(ctx context.Context, path, program string, outputs []string) error {
	// A run can take hours, so a bad output path must not wait until its end.
	for _, out := range outputs {
		if ext := filepath.Ext(out); ext != ".html" && ext != ".ipynb" {
			return fmt.Errorf("the output %s must end in .html or .ipynb", out)
		}
		if err := os.MkdirAll(filepath.Dir(out), 0o755); err != nil {
			return err
		}
	}
	nb, err := notebook.Read(path)
	if err != nil {
		return err
	}
	if program == "" {
		if program, err = findKernel(); err != nil {
			return err
		}
	}
	if err := nb.Run(ctx, program, filepath.Dir(path)); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	nb.Metadata["kernelspec"] = kernelSpec
	nb.Metadata["language_info"] = map[string]string{"name": "go", "file_extension": ".go", "mimetype": "text/x-go"}
	for _, out := range outputs {
		content, err := formatNotebook(nb, path, filepath.Ext(out))
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		if err := atomicfile.WriteBytes(out, content, 0o644); err != nil {
			return err
		}
	}
	return nil
}

func formatNotebook(nb *notebook.Notebook, path, extension string) ([]byte, error) {
	if extension == ".ipynb" {
		return nb.JSON()
	}
	return report.HTML(nb, filepath.Dir(path), strings.TrimSuffix(filepath.Base(path), ".ipynb"))
}
