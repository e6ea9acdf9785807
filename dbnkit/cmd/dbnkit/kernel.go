package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/dbnkit/dbn/dbnkit/internal/jupyter"
	"github.com/dbnkit/dbn/dbnkit/internal/kernelbuild"
)

const kernelProgram = "dbnkit-kernel"

var kernelSpec = jupyter.Spec{Name: "dbnkit", DisplayName: "Go (dbnkit)", Language: "go"}

func newKernelCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "kernel", Short: "Build the Jupyter kernel, or register it with Jupyter"}
	cmd.AddCommand(newKernelBuildCommand(), newKernelInstallCommand())
	return cmd
}

func newKernelBuildCommand() *cobra.Command {
	var out string
	var with []string
	cmd := &cobra.Command{
		Use:   "build",
		Short: "Compile the kernel in the current Go module",
		Long: `Compile gophernotes with dbnkit linked in. The current Go module must require
dbnkit, gophernotes v0.7.5 and the packages given to --with.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return kernelbuild.Build(cmd.Context(), ".", out, with...)
		},
	}
	cmd.Flags().StringVarP(&out, "output", "o", kernelProgram, "`file` to write")
	cmd.Flags().StringArrayVar(&with, "with", nil, "one more `package` that notebooks can import; may be repeated")
	return cmd
}

func newKernelInstallCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "install",
		Short: "Register the kernel with Jupyter for this user, under the name dbnkit",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			program, err := findKernel()
			if err != nil {
				return err
			}
			dir, err := kernelSpec.Dir()
			if err != nil {
				return err
			}
			if err := kernelSpec.Install(program); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.ErrOrStderr(), "Installed the kernel %q in %s\n", kernelSpec.DisplayName, dir)
			return err
		},
	}
}

// findKernel returns the kernel program beside this one, else the installed one.
func findKernel() (string, error) {
	self, selfErr := os.Executable()
	installed, installedErr := kernelSpec.Dir()
	for _, dir := range []string{filepath.Dir(self), installed} {
		if program, err := exec.LookPath(filepath.Join(dir, kernelProgram)); err == nil {
			return program, nil
		}
	}
	missing := fmt.Errorf("%s is neither beside dbnkit nor installed: run `make kernel` in a checkout of dbnkit", kernelProgram)
	return "", errors.Join(missing, selfErr, installedErr)
}
