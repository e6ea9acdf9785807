package kernelbuild

import (
	"context"
	"fmt"
	"go/build"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Recipe describes a kernel for this machine that is built in a module of its own.
type Recipe struct {
	Version string   // of dbnkit
	Source  string   // a checkout of dbnkit to use in place of Version
	With    []string // further packages: PACKAGE@VERSION, PACKAGE or a directory
}

// Build makes a module in the empty directory scratch, and writes its kernel to the file out.
func (r Recipe) Build(ctx context.Context, scratch, out string) error {
	m := Module{
		Dir: scratch,
		Env: []string{"GOWORK=off", "GOOS=" + runtime.GOOS, "GOARCH=" + runtime.GOARCH},
		// -mod=mod lets Go add what the imports need, at the versions that dbnkit requires.
		Flags: []string{"-mod=mod", "-trimpath", "-buildvcs=false"},
	}
	if _, err := m.run(ctx, "mod", "init", "dbnkit-kernel"); err != nil {
		return err
	}
	wanted, with := []string{dbnModule + "@" + r.Version}, slices.Clone(r.With)
	if r.Source != "" {
		wanted = nil
		if _, err := m.useDirectory(ctx, filepath.Join(r.Source, "dbnkit")); err != nil {
			return fmt.Errorf("%s is not a checkout of dbnkit: %w", r.Source, err)
		}
	}
	for i, pkg := range with {
		var err error
		switch path, _, versioned := strings.Cut(pkg, "@"); {
		case build.IsLocalImport(filepath.ToSlash(pkg)) || filepath.IsAbs(pkg):
			with[i], err = m.useDirectory(ctx, pkg)
		case versioned:
			with[i], wanted = path, append(wanted, pkg)
		}
		if err != nil {
			return fmt.Errorf("cannot link %s: %w", pkg, err)
		}
	}
	// In one call, a package that needs another version of dbnkit is an error, not a silent upgrade.
	if len(wanted) > 0 {
		if _, err := m.run(ctx, append([]string{"get", "--"}, wanted...)...); err != nil {
			return err
		}
	}
	// dbnkit comes first: alone, gophernotes would be taken at its latest version.
	if _, err := m.Go(ctx, "list", linkedPackage); err != nil {
		return err
	}
	return m.Build(ctx, out, with...)
}

// useDirectory makes m take the module around dir from the disk, and returns the import path of dir.
func (m Module) useDirectory(ctx context.Context, dir string) (string, error) {
	pkg, err := Module{Dir: dir, Env: m.Env}.list(ctx, ".")
	if err != nil {
		return "", err
	}
	_, err = m.run(ctx, "mod", "edit", "-replace", pkg.Module.Path+"="+pkg.Module.Dir)
	return pkg.ImportPath, err
}
