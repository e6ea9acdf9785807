package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/dbnkit/dbn/notebooks"
)

func newNewCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "new DIR",
		Short:   "Write the example notebooks into a directory",
		Long:    "Write the example notebooks into a directory, which is made if need be.\nA file that is already there is left as it is.",
		Example: "  dbnkit new examples && jupyter lab examples",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			examples, err := notebooks.Files.ReadDir(".")
			if err != nil {
				return err
			}
			if err := os.MkdirAll(args[0], 0o755); err != nil {
				return err
			}
			for _, example := range examples {
				path := filepath.Join(args[0], example.Name())
				switch err := writeExample(path, example.Name()); {
				case errors.Is(err, fs.ErrExist):
					cmd.PrintErrln("kept ", path, "(it was already there)")
				case err != nil:
					return err
				default:
					cmd.PrintErrln("wrote", path)
				}
			}
			return nil
		},
	}
}

// writeExample fails with fs.ErrExist if anything is at path, even a broken link.
func writeExample(path, name string) error {
	content, err := notebooks.Files.ReadFile(name)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path)) // the next run would keep half a notebook
	}
	return nil
}
