// Command release writes the release archives. `make dist` runs it in the root of the checkout.
//
// An archive's bytes depend only on the commit and the version of Go.
package main

import (
	"context"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/kernelbuild"
)

const commandPackage = "./dbnkit/cmd/dbnkit"

func main() {
	out := flag.String("o", "dist", "`directory` for the archives")
	flag.Parse()
	log.SetFlags(0)
	if err := writeArchives(context.Background(), *out, flag.Args()); err != nil {
		log.Fatal("release: ", err)
	}
}

// writeArchives writes an archive for each target, such as linux/amd64, and their checksums.
func writeArchives(ctx context.Context, out string, targets []string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	var sums []byte
	for _, target := range targets {
		goos, goarch, _ := strings.Cut(target, "/")
		release, err := build(ctx, goos, goarch)
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		name, pack := release.name+".tar.gz", release.tarball
		if goos == "windows" {
			name, pack = release.name+".zip", release.zip
		}
		content, err := pack()
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(out, name), content, 0o644); err != nil {
			return err
		}
		log.Println(filepath.Join(out, name))
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), name)
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o644)
}

// build compiles both programs for one target and gathers what goes with them.
func build(ctx context.Context, goos, goarch string) (*archive, error) {
	scratch, err := os.MkdirTemp("", "dbnkit-dist-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	module := kernelbuild.Module{
		Dir:   ".",
		Env:   []string{"GOOS=" + goos, "GOARCH=" + goarch, "GOAMD64=v1", "GOARM64=v8.0", "GOWORK=off"},
		Flags: []string{"-trimpath", "-buildvcs=true", "-ldflags=-s -w"},
	}
	command := filepath.Join(scratch, kernelbuild.Executable("dbnkit", goos))
	kernel := filepath.Join(scratch, kernelbuild.Executable("dbnkit-kernel", goos))
	if _, err := module.Go(ctx, "build", "-o", command, commandPackage); err != nil {
		return nil, err
	}
	version, committed, err := stamp(command)
	if err != nil {
		return nil, err
	}
	if err := module.Build(ctx, kernel); err != nil {
		return nil, err
	}
	release := &archive{name: fmt.Sprintf("dbnkit-%s-%s-%s", version, goos, goarch), modified: committed}
	return release, errors.Join(
		release.add(filepath.Base(command), command, 0o755),
		release.add(filepath.Base(kernel), kernel, 0o755),
		release.add("INSTALL.md", "docs/install.md", 0o644),
		release.add("LICENSE", "LICENSE", 0o644),
		release.add("licenses/datasets.md", "docs/datasets.md", 0o644),
		release.addLicences(ctx, module))
}

// stamp returns the version and the commit's time that Go recorded in a program.
func stamp(program string) (version string, committed time.Time, err error) {
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		return "", committed, err
	}
	for _, setting := range info.Settings {
		if setting.Key == "vcs.time" {
			committed, err = time.Parse(time.RFC3339, setting.Value)
			return info.Main.Version, committed, err
		}
	}
	return "", committed, errors.New("the programs got no version: build in a git clone, not in a worktree or a copy of the files")
}
