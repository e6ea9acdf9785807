// Package kernelbuild compiles gophernotes, without cgo, with dbnkit and its
// companions linked in.
//
// gophernotes is package main and cannot be imported. Build therefore hands
// the Go command an overlay: a package that exists on no disk, made of
// gophernotes' files from the module cache, the hook in kernel/gophernotes,
// and tables of the linked packages' names and comments. The tables are generated at every
// build, so they always match the code and the target platform.
package kernelbuild

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

const (
	dbnModule       = "github.com/dbnkit/dbn"
	upstreamPackage = "github.com/gopherdata/gophernotes"
	hookPackage     = dbnModule + "/dbnkit/kernel/gophernotes"
	linkedPackage   = dbnModule + "/dbnkit/kernel/linked"
	hookTag         = "-tags=gophernotes"
)

// Roots lists the packages that, with all they import, make up the kernel.
func Roots() []string { return []string{upstreamPackage, linkedPackage, dbnModule + "/dbnkit/kernel"} }

// Build writes the kernel to the file out. The module must require dbnkit,
// gophernotes and the extra packages named in with.
// GOOS and GOARCH in the environment choose the target.
func (m Module) Build(ctx context.Context, out string, with ...string) error {
	dir, err := filepath.Abs(m.Dir)
	if err != nil {
		return err
	}
	if out, err = filepath.Abs(out); err != nil {
		return err
	}
	files, err := m.sources(ctx, with)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "dbnkit-kernel-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	const virtual = "./overlaid-gophernotes"
	overlay, err := writeOverlay(scratch, filepath.Join(dir, virtual), files)
	if err != nil {
		return err
	}
	_, err = m.Go(ctx, "build", hookTag, "-overlay", overlay, "-o", out, virtual)
	return err
}

// sources returns the files of the kernel's main package by name.
func (m Module) sources(ctx context.Context, with []string) (map[string][]byte, error) {
	files := map[string][]byte{}
	for _, path := range []string{upstreamPackage, hookPackage} {
		pkg, err := m.list(ctx, path)
		if err != nil {
			return nil, err
		}
		for _, name := range pkg.GoFiles {
			if files[name], err = os.ReadFile(filepath.Join(pkg.Dir, name)); err != nil {
				return nil, err
			}
		}
	}
	linked, err := m.list(ctx, linkedPackage)
	if err != nil {
		return nil, err
	}
	if files["tables.go"], err = m.tables(ctx, append(linked.Imports, with...)); err != nil {
		return nil, err
	}
	if files["help.go"], err = m.help(ctx, slices.Concat(documented, with)); err != nil {
		return nil, err
	}
	files["kernel.go"], err = patch(files["kernel.go"])
	return files, err
}

// patch hands the sockets that gophernotes' kernel.go opens to the hook, in place of its own loop.
func patch(source []byte) ([]byte, error) {
	for _, call := range []struct{ from, to string }{
		{"go poll(shell, sockets.ShellSocket.Socket)", "serve(&Kernel{ir: ir, display: display}, sockets)"},
		{`fmt.Sprintf("%v://%v:%%v", connInfo.Transport, connInfo.IP)`, "addressFormat(connInfo)"},
		{`log.Fatalf("Error reading heartbeat`, `log.Printf("Error reading heartbeat`},
	} {
		if n := bytes.Count(source, []byte(call.from)); n != 1 {
			return nil, fmt.Errorf("gophernotes' kernel.go has %s %d times, not once: the kernel needs gophernotes v0.7.5", call.from, n)
		}
		source = bytes.Replace(source, []byte(call.from), []byte(call.to), 1)
	}
	return source, nil
}

// writeOverlay stores files in scratch and returns the path of an overlay that shows them in dir.
func writeOverlay(scratch, dir string, files map[string][]byte) (string, error) {
	replace := map[string]string{}
	for name, source := range files {
		stored := filepath.Join(scratch, name)
		if err := os.WriteFile(stored, source, 0o600); err != nil {
			return "", err
		}
		replace[filepath.Join(dir, name)] = stored
	}
	overlay, err := json.Marshal(map[string]any{"Replace": replace})
	if err != nil {
		return "", err
	}
	path := filepath.Join(scratch, "overlay.json")
	return path, os.WriteFile(path, overlay, 0o600)
}

type listing struct {
	Dir, ImportPath  string
	Module           struct{ Path, Dir string }
	GoFiles, Imports []string
}

func (m Module) list(ctx context.Context, path string) (listing, error) {
	packages, err := m.listAll(ctx, path)
	if err != nil {
		return listing{}, err
	}
	return packages[0], nil
}

func (m Module) listAll(ctx context.Context, paths ...string) (packages []listing, err error) {
	out, err := m.Go(ctx, "list", append([]string{hookTag, "-json=Dir,ImportPath,Module,GoFiles,Imports"}, paths...)...)
	for decoder := json.NewDecoder(bytes.NewReader(out)); err == nil && decoder.More(); {
		packages = append(packages, listing{})
		err = decoder.Decode(&packages[len(packages)-1])
	}
	return packages, err
}
