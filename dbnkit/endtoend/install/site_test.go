// Package install_test tries each way to install dbnkit as a new user would,
// with the checkout's files published in a git repository on the disk.
package install_test

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	module  = "github.com/dbnkit/dbn"
	release = "v0.9.0"
	later   = "v0.9.1" // changes only the constant probe.Release
)

var (
	site     string   // holds the published repositories and a module cache
	settings []string // make git and Go read from site, and never from the network
)

func TestMain(m *testing.M) {
	var err error
	if site, err = os.MkdirTemp("", "dbnkit-site-"); err != nil {
		log.Panic(err)
	}
	defer func() { _ = os.RemoveAll(site) }()
	publish()
	m.Run()
}

// publishScript runs in the checkout. The module extra is a user's own, in two versions.
const publishScript = `
git config --global user.name test
git config --global user.email test@example.org
git config --global url."file://$SITE/".insteadOf https://github.com/dbnkit/
git config --global protocol.allow never
git config --global protocol.file.allow always
tag() { git add -A && git commit -qm "$1" && git tag "$1"; }

mkdir "$SITE/dbn" "$SITE/dbn/probe" "$SITE/extra" "$SITE/extra/units"
tar c --null -T "$SITE/files" | tar x -C "$SITE/dbn"
cd "$SITE/dbn" && git init -q
for version in ` + release + " " + later + `; do
	printf 'package probe\nconst Release = "%s"\n' $version >probe/probe.go
	tag $version
done

cd "$SITE/extra" && git init -q
printf 'module github.com/dbnkit/extra\ngo 1.26.0\n' >go.mod
for factor in 2 3; do
	printf 'package units\nfunc Scale(x int) int { return %s * x }\n' $factor >units/units.go
	tag v1.$factor.0
done
echo 'require ` + module + " " + later + `' >>go.mod
tag v1.4.0
`

func publish() {
	inCheckout := func(env []string, script string) string {
		out, err := shell("../../..", env, script)
		if err != nil {
			log.Panic(err)
		}
		return strings.TrimSpace(out)
	}
	inCheckout([]string{"SITE=" + site}, `go mod download
		{ git ls-files -z --cached --others --exclude-standard; git ls-files -z --deleted; } | sort -z | uniq -zu >"$SITE/files"`)
	settings = []string{
		"SITE=" + site,
		"GIT_CONFIG_GLOBAL=" + filepath.Join(site, "gitconfig"), "GIT_CONFIG_NOSYSTEM=1",
		"GOPROXY=file://" + inCheckout(nil, "go env GOMODCACHE") + "/cache/download",
		"GOPRIVATE=github.com/dbnkit", "GOSUMDB=off", "GOMODCACHE=" + filepath.Join(site, "modules"),
		// With -trimpath, the build cache serves modules that are unpacked in a new place.
		"GOFLAGS=-trimpath -modcacherw", "CGO_ENABLED=0", "MAKEFLAGS=",
	}
	inCheckout(settings, publishScript)
}

func shell(dir string, env []string, script string) (string, error) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(os.Environ(), env...)
	out, err := cmd.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s\n%w\n%s", script, err, out)
	}
	return string(out), err
}

// user has an empty directory, a GOBIN on the PATH and a Jupyter data directory.
type user struct {
	*testing.T
	dir string
	env []string
}

func newUser(t *testing.T) user {
	dir := filepath.Join(t.TempDir(), "a user")
	u := user{t, dir, slices.Concat(settings, []string{
		"GOBIN=" + dir + "/bin", "PATH=" + dir + "/bin:" + os.Getenv("PATH"), "JUPYTER_DATA_DIR=" + dir + "/jupyter",
	})}
	u.write("bin/.keep", "")
	return u
}

// withoutTools returns u with nothing but GOBIN on the PATH: no Go and no Jupyter.
func (u user) withoutTools() user {
	u.env = append(slices.Clone(u.env), "PATH="+u.dir+"/bin")
	return u
}

// run runs a script that must succeed and print all of want.
func (u user) run(script string, want ...string) {
	u.Helper()
	out, err := shell(u.dir, u.env, script)
	u.must(err)
	u.wantAll(script, out, want)
}

// fails runs a script that must fail and print all of want.
func (u user) fails(script string, want ...string) {
	u.Helper()
	out, err := shell(u.dir, u.env, script)
	if err == nil {
		u.Fatalf("%s\nsucceeded:\n%s", script, out)
	}
	u.wantAll(script, out, want)
}

// notebookPrints runs a notebook of one cell, which must print want.
func (u user) notebookPrints(code, want string) {
	u.Helper()
	notebook, err := json.Marshal(map[string]any{"nbformat": 4, "nbformat_minor": 4, "cells": []any{map[string]any{"cell_type": "code", "source": code}}})
	u.must(err)
	u.write("cell.ipynb", string(notebook))
	u.run("dbnkit run cell.ipynb -o cell.html")
	u.wantAll(code, u.read("cell.html"), []string{"<pre>\n" + want + "</pre>"})
}

// runsTheExample ends a route: the umbrella notebook gives the textbook's posterior.
func (u user) runsTheExample() {
	u.Helper()
	u.run("dbnkit new examples && dbnkit run examples/umbrella.ipynb -o umbrella.html")
	u.wantAll("the report", u.read("umbrella.html"), []string{"<td>0.8834</td>", "data:image/png"})
}

func (u user) write(name, content string) {
	u.Helper()
	path := filepath.Join(u.dir, name)
	u.must(os.MkdirAll(filepath.Dir(path), 0o755))
	u.must(os.WriteFile(path, []byte(content), 0o644))
}

func (u user) read(name string) string {
	u.Helper()
	content, err := os.ReadFile(filepath.Join(u.dir, name))
	u.must(err)
	return string(content)
}

func (u user) must(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u user) wantAll(what, text string, parts []string) {
	u.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			u.Errorf("%s\nno %q in:\n%s", what, part, text[max(0, len(text)-2000):])
		}
	}
}
