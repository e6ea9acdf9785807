// Package lab_test uses the kernel in JupyterLab, and reads the reports, through a headless browser.
// It needs bin/dbnkit, bin/dbnkit-kernel and the reports, which `make test-lab` builds.
package lab_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"
)

func TestExampleRunsFromTopToBottom(t *testing.T) {
	lab := startLab(t)
	// Without its saved outputs, all that the page shows comes from the kernel.
	lab.open("umbrella.ipynb")
	lab.menu("Edit", "Clear Outputs of All Cells")
	lab.until(`!document.querySelector(".jp-OutputArea-output")`)
	lab.runAll()
	lab.shows(".jp-OutputArea-output td", `^0\.8834$`)
	lab.until(`[...document.querySelectorAll(".jp-RenderedImage img")].some(picture => picture.naturalWidth > 600)`)
	lab.shows(".jp-CodeCell .cm-line span", `^import$`) // only a highlighted keyword has a span to itself
}

const modelCell = `import "github.com/dbnkit/dbn/dbnkit"
m, err := dbnkit.NewModel(
	dbnkit.Discrete("rain", "yes", "no").Starts(dbnkit.Table([][]float64{{0.5, 0.5}})).
		Follows(dbnkit.Table([][]float64{{0.7, 0.3}, {0.3, 0.7}}, "rain[t-1]")),
	dbnkit.Discrete("umbrella", "yes", "no").Observe().Follows(dbnkit.Table([][]float64{{0.9, 0.1}, {0.2, 0.8}}, "rain")))
days, err := dbnkit.Simulate(m, 1000000)
days = days.Select("umbrella")
days`

func TestWorkingInANewNotebook(t *testing.T) {
	lab := startLab(t)
	lab.page.MustNavigate(lab.address("lab"))
	lab.shows(`.jp-LauncherCard[data-category="Notebook"]`, `Go \(dbnkit\)`).MustClick()
	lab.awaitKernel()
	lab.execute(modelCell)
	lab.shows(".jp-OutputArea-output p", "1000000 rows × 1 column")

	t.Log("complete a name, after text that is not ASCII, and read its help")
	lab.enter("/* 雨 */ dbnkit.S")
	lab.page.Keyboard.MustType(input.Tab)
	lab.shows(".jp-Completer-item", "^Simulate")
	lab.shows(".jp-Completer-item", "^Smooth").MustClick()
	lab.shows(".jp-mod-active .cm-line", `^/\* 雨 \*/ dbnkit\.Smooth$`)
	lab.page.KeyActions().Press(input.ShiftLeft).Type(input.Tab).MustDo()
	lab.shows(".jp-Tooltip", `func Smooth\(m \*Model`)
	lab.page.Keyboard.MustType(input.Escape)
	lab.execute("(m, days)")
	lab.shows(".jp-OutputArea-output th", "^rain=yes$")

	t.Log("labels stay text")
	lab.execute(`dbnkit.Discrete("price", "$5 to $9", "<i>high</i>")`)
	lab.shows(".jp-OutputArea-output td", `^\[\$5 to \$9 <i>high<\/i>\]$`)

	t.Log("watch a long fit, stop it and carry on")
	lab.execute("dbnkit.Fit(m, days, dbnkit.MaxIter(1 << 30), dbnkit.Tol(0))")
	lab.page.MustEval(`() => window.lines = new Set()`)
	const progress = `[...document.querySelectorAll(".jp-OutputArea-output")].map(output => output.innerText).filter(text => /Fit: iteration \d+/.test(text))`
	lab.until(`lines.add(` + progress + `[0]).size > 3`)
	lab.until(progress + `.join("\n").trim().split("\n").length == 1`) // redrawn in place
	lab.press("interrupt")
	lab.shows(standardError, `interrupted\s+The best model so far is in stoppedFit`)
	lab.until(progress + `.length == 0`)
	lab.execute("dbnkit.Must(dbnkit.Filter(m, days)).Nrow() + 7")
	lab.shows(".jp-OutputArea-output", "^1000007")

	lab.until(`!document.querySelector(".jp-OutputArea-output :is(mjx-container, i)")`) // by now MathJax has seen the labels

	t.Log("restart")
	lab.restart()
	lab.execute("days")
	lab.shows(standardError, "undefined identifier: days")
	lab.execute("6 * 7")
	lab.shows(".jp-OutputArea-output", "^42")
}

func TestRunAllStopsAtAnError(t *testing.T) {
	lab := startLab(t)
	lab.open("umbrella.ipynb")
	lab.menu("Edit", "Clear Outputs of All Cells")
	lab.until(`!document.querySelector(".jp-OutputArea-output")`)
	const cells = `[...` + notebookPanel + `.content.model.cells].filter(cell => cell.type == "code")`
	lab.page.MustEval(`() => ` + cells + `[0].sharedModel.setSource("noSuchName")`)
	lab.menu("Run", "Run All Cells")
	lab.shows(standardError, `undefined identifier: noSuchName\s+1 \| noSuchName`)
	lab.until(`![...document.querySelectorAll(".jp-InputPrompt")].some(prompt => prompt.innerText.includes("*"))`)
	if outputs := len(lab.page.MustElements(".jp-OutputArea-output")); outputs != 1 {
		t.Errorf("the later cells ran, and there are %d outputs", outputs)
	}
}

// TestEveryExampleInBothThemes only looks: it writes pictures into the directory that -screenshots names.
func TestEveryExampleInBothThemes(t *testing.T) {
	if *screenshots == "" {
		t.Skip("no -screenshots directory")
	}
	lab := startLab(t)
	paths, err := filepath.Glob(filepath.Join(lab.root, *examples+".ipynb"))
	lab.must(err)
	for _, path := range paths {
		name := filepath.Base(path)
		lab.open(name)
		lab.runAll()
		for _, theme := range []string{"Light", "Dark"} {
			lab.photograph(theme, filepath.Join(*screenshots, strings.TrimSuffix(name, ".ipynb")+"-"+theme+".png"))
		}
		lab.page.MustEval(`() => jupyterapp.commands.execute("docmanager:save")`) // or leaving the page asks first
	}
}
