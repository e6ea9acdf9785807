package install_test

import (
	"debug/elf"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

const installCommand = "go install " + module + "/dbnkit/cmd/dbnkit@"

func TestGoGet(t *testing.T) {
	u := newUser(t)
	u.write("main.go", `package main

import (
	"fmt"
	"strings"

	"github.com/dbnkit/dbn/dbnkit"
)

func main() {
	m, err := dbnkit.NewModel(
		dbnkit.Discrete("rain", "yes", "no").Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).
			Follows(dbnkit.Table([][]float64{{0.7, 0.3}, {0.3, 0.7}}, "rain[t-1]")),
		dbnkit.Discrete("umbrella", "yes", "no").Observe().Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.2, 0.8}}, "rain")))
	dbnkit.Check(err)
	days := dbnkit.Must(dbnkit.ParseCSV(strings.NewReader("umbrella\nyes\nyes\n")))
	fmt.Printf("%.4f", dbnkit.Must(dbnkit.Filter(m, days)).Col("rain=yes").Float())
}
`)
	u.run("go mod init example.org/forecast && go get "+module+"/dbnkit@"+release+" && go run .", "[0.8182 0.8834]")
	for _, unwanted := range []string{"gomacro", "gophernotes", "gonum.org/v1/plot", "go-rod"} {
		if strings.Contains(u.read("go.mod"), unwanted) {
			t.Errorf("a user of the library requires %s", unwanted)
		}
	}
}

func TestGoInstallThenUpgrade(t *testing.T) {
	u := newUser(t)
	u.run(installCommand + release)
	u.run("dbnkit version", "dbnkit "+release, "kernel not installed")
	u.fails("dbnkit new examples && dbnkit run examples/umbrella.ipynb -o umbrella.html", "run `dbnkit kernel install`")
	u.withoutTools().fails("dbnkit kernel install", "needs Go", "https://go.dev/dl")
	u.run("dbnkit kernel install", "Installed the kernel")
	u.withoutTools().runsTheExample()

	// The kernel has the command's version, though a later one is published.
	const probe, printRelease = module + "/probe", `import "` + module + `/probe"; probe.Release`
	u.run("dbnkit kernel install --with " + probe)
	u.notebookPrints(printRelease, release)

	u.run(installCommand + "latest")
	u.fails("dbnkit run cell.ipynb -o cell.html", "from dbnkit "+release, "run `dbnkit kernel install --with "+probe+"`")
	u.run("dbnkit kernel install --with " + probe)
	u.notebookPrints(printRelease, later)
}

const (
	units     = "github.com/dbnkit/extra/units"
	scaleCell = `import "` + units + `"; units.Scale(21)`
)

func TestOwnPackages(t *testing.T) {
	u := newUser(t)
	u.run(installCommand + release)
	u.write("mine/go.mod", "module mine\ngo 1.26.0\n")
	u.write("mine/names/names.go", "package names\nconst First = `Ada`\n")
	u.write("mine/broken/broken.go", "package broken\nvar X int = `text`\n")
	u.run("dbnkit kernel install --with " + units + "@v1.2.0 --with ./mine/names --with gonum.org/v1/gonum/integrate")

	for with, want := range map[string]string{
		units + "@v1.9.0":             "v1.9.0",
		units + "@v1.4.0":             "requires " + module + "@" + later,
		"./mine/absent":               "cannot link ./mine/absent",
		"./mine/broken":               "broken.go:2",
		module + "/dbnkit/cmd/dbnkit": "it is a program",
	} {
		u.fails("dbnkit kernel install --with "+with, want)
	}
	// Those failures left the first kernel in place.
	u.run("dbnkit version", "kernel "+release, "with "+units+"@v1.2.0")
	u.notebookPrints(scaleCell, "42")
	u.notebookPrints(`import "mine/names"; names.First`, "Ada")
	u.notebookPrints(`import "gonum.org/v1/gonum/integrate"; integrate.Trapezoidal([]float64{0, 2}, []float64{1, 4})`, "5")
}

// TestArchive builds for this machine alone: each further target compiles everything again.
func TestArchive(t *testing.T) {
	const native = runtime.GOOS + "-" + runtime.GOARCH
	const name = "dbnkit-" + release + "-" + native
	u := newUser(t)
	const makeDist = `git clone -q --branch ` + release + ` https://` + module + ` "$DIR" && make -C "$DIR" dist TARGETS="` + runtime.GOOS + "/" + runtime.GOARCH + `"`
	u.run("DIR=first; " + makeDist + "; cd first/dist; sha256sum -c SHA256SUMS")
	u.run("DIR='second place'; umask 077; export TZ=Asia/Tokyo; " + makeDist)
	u.run("diff first/dist/SHA256SUMS 'second place/dist/SHA256SUMS'")

	u.run(`tar xzf first/dist/` + name + `.tar.gz && rm -r first 'second place' && ln -s ../` + name + `/dbnkit bin`)
	for _, project := range []string{"github.com/gopherdata/gophernotes", "github.com/cosmos72/gomacro"} {
		u.run("test -s " + name + "/licenses/" + project + "/LICENSE")
	}
	for _, program := range []string{"dbnkit", "dbnkit-kernel"} {
		binary, err := elf.Open(filepath.Join(u.dir, name, program))
		u.must(err)
		if binary.Section(".interp") != nil {
			t.Errorf("%s is not static", program)
		}
		u.must(binary.Close())
	}
	bare := u.withoutTools()
	bare.runsTheExample()
	bare.run("dbnkit kernel install && dbnkit version", "pip install jupyterlab", "kernel "+release)

	// A kernel with more packages takes the place of the archive's.
	u.run("dbnkit kernel install --with " + units + "@v1.3.0")
	bare.notebookPrints(scaleCell, "63")
}

func TestCheckout(t *testing.T) {
	u := newUser(t)
	u.run(`git clone -q https://` + module + ` && cd dbn && echo 'const Edited = true' >>probe/probe.go && go install ./dbnkit/cmd/dbnkit`)
	u.fails("dbnkit kernel install", "--source DIR")
	u.fails("dbnkit kernel install --source bin", "bin is not a checkout of dbnkit")
	u.run("make -C dbn kernel WITH=./probe")
	u.notebookPrints(`import "`+module+`/probe"; probe.Edited`, "true")

	u.run(`for tool in go make git; do ln -s "$(command -v $tool)" bin; done`)
	u.withoutTools().fails("make -C dbn lab", `get it with "pip install jupyterlab"`)
	u.withoutTools().runsTheExample()
}
