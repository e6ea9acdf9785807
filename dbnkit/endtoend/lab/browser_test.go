package lab_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
)

var (
	screenshots = flag.String("screenshots", "", "`directory` for pictures of the examples, and of the page after a failure")
	examples    = flag.String("examples", "*", "`pattern` of the examples to take pictures of")
)

const (
	patience      = time.Minute // for any one step
	width, height = 1280, 1000
	standardError = `[data-mime-type="application/vnd.jupyter.stderr"]`
	notebookPanel = `jupyterapp.shell.currentWidget`
)

// lab is a browser's page on a server.
type lab struct {
	server
	page *rod.Page
}

func startLab(t *testing.T) lab { return lab{startServer(t), openBrowser(t)} }

func openBrowser(t *testing.T) *rod.Page {
	program, found := launcher.LookPath()
	if !found {
		t.Fatal("no Chromium on the PATH: get it with `apt install chromium`")
	}
	chromium := launcher.New().Bin(program).Leakless(false).NoSandbox(os.Geteuid() == 0).
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update").
		Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
	address, err := chromium.Launch()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { chromium.Kill(); chromium.Cleanup() })
	browser := rod.New().WithPanic(func(cause any) { t.Helper(); t.Fatal(cause) }).ControlURL(address).MustConnect()
	page := browser.MustPage().MustSetViewport(width, height, 1, false)
	t.Cleanup(func() {
		if t.Failed() && *screenshots != "" {
			page.MustScreenshot(filepath.Join(*screenshots, t.Name()+".png"))
		}
	})
	return page.Timeout(8 * patience)
}

// shows waits for an element whose text matches a JavaScript regular expression.
func (l lab) shows(selector, pattern string) *rod.Element {
	l.Helper()
	element, err := l.page.Timeout(patience).ElementR(selector, pattern)
	if err != nil {
		l.Fatalf("no %s matches %s: %v\n%s", selector, pattern, err, l.page.MustElement("body").MustText())
	}
	return element
}

// until waits for a JavaScript expression to be true.
func (l lab) until(condition string) {
	l.Helper()
	if err := l.page.Timeout(patience).Wait(rod.Eval("() => Boolean(" + condition + ")")); err != nil {
		l.Fatalf("waiting for %s: %v", condition, err)
	}
}

func (l lab) open(notebook string) {
	l.Helper()
	l.page.MustNavigate(l.address("lab/tree/" + notebook))
	l.awaitKernel()
}

func (l lab) awaitKernel() {
	l.Helper()
	l.shows(".jp-StatusBar-TextItem", `Go \(dbnkit\) \| Idle`)
	l.until(`!document.querySelector("#jupyterlab-splash")`)
}

func (l lab) menu(title, item string) {
	l.Helper()
	l.shows(".lm-MenuBar-itemLabel", "^"+title+"$").MustClick()
	l.shows(".lm-Menu-itemLabel", "^"+item+"$").MustClick()
}

// press clicks a button of the notebook's toolbar.
func (l lab) press(button string) {
	l.Helper()
	// An element's own Click would wait for ever: it takes the button's shadow tree for a cover.
	centre := l.shows(`.jp-NotebookPanel-toolbar [data-jp-item-name="`+button+`"]`, "^").MustShape().OnePointInside()
	l.page.Mouse.MustMoveTo(centre.X, centre.Y).MustClick(proto.InputMouseButtonLeft)
}

// enter adds text to the last cell.
func (l lab) enter(text string) {
	l.page.MustElements(".jp-CodeCell .cm-content").Last().MustClick()
	l.page.Keyboard.MustType(input.End)
	l.page.MustInsertText(text)
}

// execute adds text to the last cell and presses Shift+Enter.
func (l lab) execute(text string) {
	l.Helper()
	l.enter(text)
	l.page.KeyActions().Press(input.ShiftLeft).Type(input.Enter).MustDo()
	l.until(notebookPanel + `.content.widgets.at(-1).model.sharedModel.source == ""`)
	l.shows(".jp-CodeCell.jp-mod-active .jp-InputPrompt", `\[ \]`)
}

// runAll runs a notebook on its new kernel. No cell may fail unless it is tagged to.
func (l lab) runAll() {
	l.Helper()
	const cells = `[...` + notebookPanel + `.content.model.cells].filter(cell => cell.type == "code")`
	l.page.MustEval(`() => ` + cells + `.forEach(cell => cell.executionCount = null)`)
	l.menu("Run", "Run All Cells")
	l.until(cells + `.every(cell => cell.executionCount)`)
	failures := l.page.MustEval(`() => ` + cells + `.filter(cell => !cell.getMetadata("tags")?.includes("raises-exception"))
		.flatMap(cell => cell.outputs.toJSON()).filter(output => output.output_type == "error")`)
	if len(failures.Arr()) > 0 {
		l.Errorf("cells failed: %s", failures.JSON("", ""))
	}
}

func (l lab) restart() {
	l.Helper()
	l.page.MustEval(`() => ` + notebookPanel + `.sessionContext.statusChanged.connect((_, status) => window.restarted ||= status == "restarting")`)
	l.press("restart")
	l.shows(".jp-Dialog button", "^Restart$").MustClick()
	l.until(`window.restarted`)
	l.awaitKernel()
}

// photograph saves a picture of the whole notebook in a theme.
func (l lab) photograph(theme, path string) {
	l.Helper()
	l.page.MustEval(`theme => jupyterapp.commands.execute("apputils:change-theme", {theme})`, "JupyterLab "+theme)
	l.until(`document.body.dataset.jpThemeName == "JupyterLab ` + theme + `" && !document.querySelector("#jupyterlab-splash")`)
	length := l.page.MustEval(`() => ` + notebookPanel + `.content.viewportNode.scrollHeight`).Int()
	l.page.MustSetViewport(width, length+200, 1, false).MustWaitIdle()
	l.page.MustEval(`() => ` + notebookPanel + `.content.outerNode.scrollTo(0, 0)`)
	l.page.MustWaitIdle().MustScreenshot(path)
	l.page.MustSetViewport(width, height, 1, false)
}
