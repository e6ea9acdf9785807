"""After "Run all", any cell of a shipped notebook can be run again, and shows what it did."""

import nbformat

from harness import ROOT, KernelTest


class Examples(KernelTest):
    def shown(self, code):
        reply, broadcasts = self.execute(code)
        self.assertEqual(reply["status"], "ok", f"{code}\n{reply.get('evalue')}")
        printed = "".join(content["text"] for kind, content in broadcasts if kind == "stream")
        # A progress line is the only output with an id.
        return printed, [content["data"] for _, content in broadcasts if "data" in content and not content.get("transient")]

    def test_every_cell_runs_again(self):
        for path in sorted((ROOT / "notebooks").glob("*.ipynb")):
            self.start()
            cells = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
            first = [self.shown(code) for code in cells]
            # Backwards, each cell meets all that the later ones left.
            for code, want in reversed(list(zip(cells, first))):
                with self.subTest(notebook=path.name, cell=code[:60]):
                    self.assertTrue(self.shown(code) == want, "its output changed")
