package main

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/dbnkit/dbn/dbnkit/internal/tool/kernelbuild"
)

const licenceIndex = `dbnkit and dbnkit-kernel contain the Go runtime and the modules below. Their licences are in
the directories of the same names. "go mod download MODULE@VERSION" fetches a module's source.

Portions of this software are copyright The FreeType Project (www.freetype.org). All rights reserved.

`

// licenceName matches a licence or notice at the top of a module, and any file in a directory so named.
var licenceName = regexp.MustCompile(`(?i)^((third_party_)?licen[cs]e|copying|notice|patents)`)

// addLicences adds the licences of Go and of every module that the two programs link.
func (a *archive) addLicences(ctx context.Context, module kernelbuild.Module) error {
	const format = "{{with .Module}}{{if not .Main}}{{.Path}}\t{{.Version}}\t{{.Dir}}\n{{end}}{{end}}"
	listing, err := module.Go(ctx, "list", slices.Concat([]string{"-deps", "-f", format, commandPackage}, kernelbuild.Roots())...)
	if err != nil {
		return err
	}
	index := []byte(licenceIndex)
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(listing)))) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		if err := a.addLicencesOf(fields[0], fields[2]); err != nil {
			return err
		}
		index = fmt.Appendf(index, "%s@%s\n", fields[0], fields[1])
	}
	a.files = append(a.files, file{"licenses/README.txt", 0o644, index})
	root, err := module.Go(ctx, "list", "-f", "{{.Root}}", "runtime")
	if err != nil {
		return err
	}
	return a.addLicencesOf(runtime.Version(), strings.TrimSpace(string(root)))
}

func (a *archive) addLicencesOf(name, dir string) error {
	before := len(a.files)
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
			return err
		case entry.IsDir() && !licenceName.MatchString(path):
			return fs.SkipDir
		case !entry.IsDir() && licenceName.MatchString(path):
			return a.add("licenses/"+name+"/"+path, filepath.Join(dir, path), 0o644)
		}
		return nil
	})
	if err == nil && len(a.files) == before {
		return fmt.Errorf("%s has no licence file in %s", name, dir)
	}
	return err
}
