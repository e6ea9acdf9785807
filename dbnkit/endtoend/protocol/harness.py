"""Starts bin/dbnkit-kernel through jupyter_client, in a Jupyter directory of its own."""

import json
import os
import pathlib
import tempfile
import unittest

from jupyter_client import KernelManager

ROOT = pathlib.Path(__file__).resolve().parents[3]
PATIENCE = 300  # seconds, for any one message


class KernelTest(unittest.TestCase):
    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.home = pathlib.Path(directory.name)
        spec = self.home / "kernels" / "dbnkit"
        spec.mkdir(parents=True)
        argv = [str(ROOT / "bin" / "dbnkit-kernel"), "{connection_file}"]
        (spec / "kernel.json").write_text(json.dumps({"argv": argv, "display_name": "Go", "language": "go"}))
        os.environ["JUPYTER_DATA_DIR"] = os.environ["JUPYTER_PATH"] = str(self.home)

    def start(self, **settings):
        manager = KernelManager(kernel_name="dbnkit", **settings)
        manager.start_kernel(cwd=str(self.home))
        self.addCleanup(manager.shutdown_kernel, now=True)
        self.manager = manager
        self.client = manager.client()
        self.client.start_channels()
        self.addCleanup(self.client.stop_channels)
        self.client.wait_for_ready(timeout=PATIENCE)

    def send(self, kind, content, channel="shell"):
        message = self.client.session.msg(kind, content)
        getattr(self.client, channel + "_channel").send(message)
        return message["msg_id"]

    def reply(self, request, channel="shell"):
        while True:
            message = getattr(self.client, channel + "_channel").get_msg(timeout=PATIENCE)
            if message["parent_header"].get("msg_id") == request:
                return message["content"]

    def ask(self, kind, content, channel="shell"):
        return self.reply(self.send(kind, content, channel), channel)

    def broadcasts(self, request):
        """Yields the type and content of what a request broadcasts, without its statuses."""
        while True:
            message = self.client.get_iopub_msg(timeout=PATIENCE)
            if message["parent_header"].get("msg_id") != request:
                continue
            if message["msg_type"] != "status":
                yield message["msg_type"], message["content"]
            elif message["content"]["execution_state"] == "idle":
                return

    def execute(self, code, **options):
        request = self.client.execute(code, **options)
        return self.reply(request), list(self.broadcasts(request))

    def value(self, code):
        reply, broadcasts = self.execute(code)
        self.assertEqual(reply["status"], "ok", reply)
        return dict(broadcasts)["execute_result"]["data"]["text/plain"]
