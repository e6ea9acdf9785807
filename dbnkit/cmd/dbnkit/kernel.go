package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/jupyter"
	"github.com/dbnkit/dbn/dbnkit/internal/tool/kernelbuild"
)

var (
	kernelProgram = kernelbuild.Executable("dbnkit-kernel", runtime.GOOS)
	kernelSpec    = jupyter.Spec{Name: "dbnkit", DisplayName: "Go (dbnkit)", Language: "go"}
)

func newNotebookCommands() []*cobra.Command {
	return []*cobra.Command{newRunCommand(), newKernelCommand(), newNewCommand(), newVersionCommand()}
}

func newKernelCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "kernel", Short: "Install the Jupyter kernel, or build it"}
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
dbnkit, gophernotes v0.7.5 and the packages given to --with.
"dbnkit kernel install" needs no module.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return kernelbuild.Module{Dir: "."}.Build(cmd.Context(), out, with...)
		},
	}
	cmd.Flags().StringVarP(&out, "output", "o", kernelProgram, "`file` to write")
	cmd.Flags().StringArrayVar(&with, "with", nil, "one more `package` that notebooks can import; may be repeated")
	return cmd
}

func newKernelInstallCommand() *cobra.Command {
	recipe := kernelbuild.Recipe{Version: version()}
	cmd := &cobra.Command{
		Use:   "install",
		Short: "Install the kernel for this user, under the name dbnkit",
		Long: `Install the kernel in this user's Jupyter data directory, replacing any earlier one.
It is a copy of the dbnkit-kernel beside this command. If there is none, or a flag
is given, Go builds one at this command's version.`,
		Example: "  dbnkit kernel install\n  dbnkit kernel install --with gonum.org/v1/gonum/optimize --with ./mypackage",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return installKernel(cmd, recipe) },
	}
	cmd.Flags().StringArrayVar(&recipe.With, "with", nil, "one more `package` that notebooks can import, as PACKAGE@VERSION or ./DIR; may be repeated")
	cmd.Flags().StringVar(&recipe.Source, "source", "", "build from the checkout of dbnkit in this `directory`")
	return cmd
}

func installKernel(cmd *cobra.Command, recipe kernelbuild.Recipe) error {
	program, err := kernelBesideCommand()
	if err != nil || recipe.Source != "" || len(recipe.With) > 0 {
		if recipe.Source == "" && !namesItsCode(recipe.Version) {
			return errors.New("this dbnkit was built from a checkout, and its kernel must be too: add `--source DIR`, naming the checkout")
		}
		scratch, err := os.MkdirTemp("", "dbnkit-install-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		cmd.PrintErrln("Building the kernel. The first build takes a few minutes.")
		program = filepath.Join(scratch, kernelProgram)
		if err := recipe.Build(cmd.Context(), scratch, program); err != nil {
			return err
		}
	}
	installed, err := kernelSpec.Install(program, jupyter.Origin{Version: recipe.Version, With: recipe.With})
	if err != nil {
		return err
	}
	cmd.PrintErrf("Installed the kernel %q in %s\n", kernelSpec.DisplayName, filepath.Dir(installed))
	if _, err := exec.LookPath("jupyter"); err != nil {
		cmd.PrintErrln("Jupyter is not on the PATH. To edit notebooks, get it with `pip install jupyterlab`; `dbnkit run` needs none.")
	}
	return nil
}

func kernelBesideCommand() (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self) // on macOS it may be a link from the PATH
	}
	if err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(filepath.Dir(self), kernelProgram))
}

// findKernel returns a kernel of this command's version. The installed one comes
// first, for its extra packages, unless it could predate a change in a checkout.
func findKernel() (string, error) {
	installed, origin, err := kernelSpec.Installed()
	current := err == nil && origin.Version == version()
	if beside, err := kernelBesideCommand(); err == nil && (!current || !namesItsCode(origin.Version)) {
		return beside, nil
	}
	if err != nil {
		return "", fmt.Errorf("no kernel is installed: run `dbnkit kernel install` (%w)", err)
	}
	if !current {
		again := strings.Join(append([]string{"dbnkit kernel install"}, origin.With...), " --with ")
		return "", fmt.Errorf("the installed kernel is from dbnkit %s, and this is %s: run `%s`", origin.Version, version(), again)
	}
	return installed, nil
}
