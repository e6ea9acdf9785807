package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is the module version that Go stamped on this program, or "(devel)".
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

// namesItsCode reports whether a version stands for exactly one state of the source.
func namesItsCode(version string) bool {
	return strings.HasPrefix(version, "v") && !strings.HasSuffix(version, "+dirty")
}

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of this command and of the installed kernel",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			kernel := "not installed (run `dbnkit kernel install`)"
			if program, origin, err := kernelSpec.Installed(); err == nil {
				kernel = origin.Version + " " + program
				for _, pkg := range origin.With {
					kernel += "\n  with " + pkg
				}
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "dbnkit %s %s %s/%s\nkernel %s\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH, kernel)
			return err
		},
	}
}
