package kernelbuild

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Module is a place to run the Go command, always without cgo.
type Module struct {
	Dir   string   // any directory of the module
	Env   []string // settings beyond the process's own, such as GOOS=windows
	Flags []string // build flags, such as -trimpath
}

var errNoGo = errors.New("building the kernel needs Go, which is not on the PATH: install it from https://go.dev/dl, " +
	"or with `conda install -c conda-forge go`, and run this command again")

// Go runs a subcommand that takes build flags, such as build, list or get, and returns what it printed.
func (m Module) Go(ctx context.Context, subcommand string, args ...string) ([]byte, error) {
	return m.run(ctx, slices.Concat([]string{subcommand}, m.Flags, args)...)
}

func (m Module) run(ctx context.Context, args ...string) ([]byte, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir, cmd.Env, cmd.Stderr = m.Dir, m.environment(), &stderr
	out, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return nil, errNoGo
	case err != nil:
		return nil, fmt.Errorf("go %s: %w\n%s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return out, nil
}

func (m Module) environment() []string {
	return slices.Concat(os.Environ(), m.Env, []string{"CGO_ENABLED=0"})
}

// Executable returns the file name of a program on the system goos.
func Executable(name, goos string) string {
	if goos == "windows" {
		return name + ".exe"
	}
	return name
}
