package lab_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
)

// reportFaults is run in a report, and lists what a reader would trip over.
const reportFaults = `() => {
	const faults = [], all = selector => [...document.querySelectorAll(selector)]
	if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways")
	for (const figure of all(".figure img")) {
		// Plots have 9-point labels, and 224 pixels to the inch.
		const label = 9 / 72 * 224 * figure.clientWidth / figure.naturalWidth
		if (!(label >= 10)) faults.push("labels of " + label + " px in: " + figure.alt)
		if (!/axis|Arcs:/.test(figure.alt)) faults.push("the alt text " + figure.alt)
	}
	for (const box of all("main *").filter(box => box.scrollWidth > box.clientWidth + 1 && getComputedStyle(box).overflowX != "visible")) {
		if (box.offsetHeight - box.clientHeight < 6 || !getComputedStyle(box).backgroundImage.includes("gradient"))
			faults.push("no sign that this scrolls: " + box.innerText.slice(0, 60))
		if (box.matches(".equations")) faults.push("a cut equation: " + box.innerText)
	}
	for (const code of all(".source")) {
		const style = getComputedStyle(code), lines = code.textContent.split("\n").length
		if (code.clientHeight > (lines + 1.5) * parseFloat(style.lineHeight)) faults.push("wrapped code: " + code.innerText.slice(0, 60))
	}
	return faults
}`

// TestReportsReadOnAPhoneAndADesk needs the reports that `make` writes.
func TestReportsReadOnAPhoneAndADesk(t *testing.T) {
	paths, err := filepath.Glob("../../../reports/" + *examples + ".html")
	if err != nil || paths == nil {
		t.Fatalf("no reports: run make (%v)", err)
	}
	page := openBrowser(t)
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".html")
		address, err := filepath.Abs(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, screen := range []int{375, width} {
			page.MustSetViewport(screen, height, 1, false).MustNavigate("file://" + address).MustWaitLoad()
			for _, fault := range page.MustEval(reportFaults).Arr() {
				t.Errorf("%s at %d px: %s", name, screen, fault.Str())
			}
			if *screenshots != "" {
				page.MustSetViewport(screen, page.MustEval(`() => document.documentElement.scrollHeight`).Int(), 1, false)
				page.MustScreenshot(filepath.Join(*screenshots, fmt.Sprintf("report-%s-%d.png", name, screen)))
			}
		}
	}
}
