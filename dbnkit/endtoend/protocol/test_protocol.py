"""Holds the kernel to "Messaging in Jupyter", version 5.3."""

import nbformat
import zmq
from jupyter_client.session import Session
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbconvert import HTMLExporter

from harness import PATIENCE, KernelTest


class Messages(KernelTest):
    def setUp(self):
        super().setUp()
        self.start()

    def spin(self):
        request = self.client.execute('Show("started"); for {}')
        next(kind for kind, _ in self.broadcasts(request) if kind == "display_data")
        return request

    def test_kernel_info(self):
        info = self.ask("kernel_info_request", {})
        self.assertEqual((info["status"], info["protocol_version"], info["implementation"]), ("ok", "5.3", "gophernotes"))
        language = info["language_info"]
        self.assertEqual((language["pygments_lexer"], language["mimetype"]), ("go", "text/x-go"))

    def test_an_error_has_its_traceback_in_the_reply_and_the_broadcast(self):
        reply, broadcasts = self.execute('1\npanic("no luck")')
        self.assertEqual((reply["status"], reply["execution_count"]), ("error", 1))
        for error in reply, dict(broadcasts)["error"]:
            self.assertEqual(error["traceback"], ["line 2: no luck", '   2 | panic("no luck")'])

    def test_an_error_aborts_the_queue(self):
        self.execute("n := 0")
        requests = [self.client.execute(code) for code in ["n++", "panic(1)"] + ["n += 10"] * 40]
        requests.append(self.client.kernel_info())
        self.assertEqual([self.reply(r)["status"] for r in requests], ["ok", "error"] + ["aborted"] * 40 + ["ok"])
        self.assertEqual(self.value("n"), "1")

    def test_the_queue_goes_on_if_asked(self):
        requests = [self.client.execute(code, stop_on_error=False) for code in ["panic(1)", "1"]]
        self.assertEqual([self.reply(r)["status"] for r in requests], ["error", "ok"])

    def test_a_stop_aborts_the_queue(self):
        running = self.spin()
        queued = self.client.execute("1")
        self.manager.interrupt_kernel()
        self.assertEqual(self.reply(running)["evalue"], "interrupted")
        self.assertEqual(self.reply(queued)["status"], "aborted")
        self.assertEqual(self.value("6 * 7"), "42")

    def test_control_is_answered_on_control_while_a_cell_runs(self):
        running = self.spin()
        self.assertEqual(self.ask("kernel_info_request", {}, "control")["status"], "ok")
        self.assertEqual(self.ask("interrupt_request", {}, "control")["status"], "ok")
        self.assertEqual(self.reply(running)["evalue"], "interrupted")
        self.spin()
        self.assertEqual(self.ask("shutdown_request", {"restart": True}, "control"), {"status": "ok", "restart": True})
        self.assertEqual(self.manager.provisioner.process.wait(PATIENCE), 0)

    def test_silent_and_store_history(self):
        self.execute('import "fmt"')
        reply, broadcasts = self.execute('x := 5; fmt.Println(x); Show(x); x', silent=True)
        self.assertEqual((reply["status"], reply["execution_count"], broadcasts), ("ok", 1, []))
        reply, broadcasts = self.execute("x", store_history=False)
        self.assertEqual((reply["execution_count"], dict(broadcasts)["execute_result"]["data"]), (1, {"text/plain": "5"}))
        reply, _ = self.execute("x++", user_expressions={"good": "x * 7", "bad": "y"})
        self.assertEqual(reply["execution_count"], 2)
        self.assertEqual(reply["user_expressions"]["good"]["data"], {"text/plain": "42"})
        self.assertEqual(reply["user_expressions"]["bad"]["status"], "error")
        first, second = [1, 1, 'import "fmt"'], [1, 2, "x++"]
        for query, want in [
            (dict(hist_access_type="tail", n=1), [second]),
            (dict(hist_access_type="range"), [first, second]),
            (dict(hist_access_type="search", pattern="i?p*"), [first]),
        ]:
            self.assertEqual(self.reply(self.client.history(**query))["history"], want)

    def test_is_complete(self):
        for status, cells in {
            "complete": ["", "x := 1", "if true {\n}", "$ls (", "%help\n1"],
            "incomplete": ["if true {", "x := 1 +", "f(1,", "df.", "s := `a\n", "/* a", "func f() {\n\tx := 1"],
            "invalid": ["x := )", "1 2", "}", 's := "a'],
        }.items():
            for code in cells:
                reply = self.ask("is_complete_request", {"code": code})
                self.assertEqual((reply["status"], "indent" in reply), (status, status == "incomplete"), code)
        self.assertEqual(self.ask("is_complete_request", {"code": "for {\n\tif x {"})["indent"], "\t\t")

    def test_requests_may_lack_fields(self):
        self.assertEqual(self.ask("execute_request", {"code": "1"})["status"], "ok")
        for content in {}, {"code": 7}, {"code": "1", "silent": "no"}:
            self.assertEqual(self.ask("execute_request", content)["status"], "error")
        for kind in "complete", "inspect", "history", "comm_info":
            self.assertEqual(self.ask(kind + "_request", {})["status"], "ok")
        self.send("unheard_of_request", {})
        self.assertEqual(self.value("6 * 7"), "42")

    def test_unsound_messages_are_dropped(self):
        self.execute("n := 0")
        info = self.manager.get_connection_info()
        signed = lambda session, kind, content: session.serialize(session.msg(kind, content))
        stranger = Session(key=b"another key")
        for channel in "shell", "control":
            with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
                socket.connect(f"tcp://{info['ip']}:{info[channel + '_port']}")
                socket.send_multipart(signed(stranger, "execute_request", {"code": "n++"}))
                socket.send_multipart(signed(stranger, "shutdown_request", {"restart": False}))
                socket.send_multipart(signed(self.client.session, "execute_request", {"code": "n++"})[:4])
                socket.send(b"no delimiter")
                socket.send_multipart(signed(self.client.session, "kernel_info_request", {}))
                self.assertTrue(socket.poll(1000 * PATIENCE))
                self.assertIn(b"kernel_info_reply", socket.recv_multipart()[2])
        self.assertEqual(self.value("n"), "0")

    def test_the_heartbeat_outlives_a_client(self):
        info = self.manager.get_connection_info()
        for _ in range(2):
            with zmq.Context() as context, context.socket(zmq.REQ) as socket:
                socket.connect(f"tcp://{info['ip']}:{info['hb_port']}")
                socket.send(b"ping")
                self.assertTrue(socket.poll(1000 * PATIENCE))
                self.assertEqual(socket.recv(), b"ping")


class Clients(KernelTest):
    def test_ipc_and_a_restart(self):
        self.start(transport="ipc", ip=str(self.home / "socket"))
        self.assertEqual(self.value("6 * 7"), "42")
        self.manager.restart_kernel()
        self.client.wait_for_ready(timeout=PATIENCE)
        self.assertEqual(self.value("7 * 8"), "56")

    def test_nbconvert_prints_the_cause_and_highlights_go(self):
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell("func f() {}\npanic(6 * 7)")])
        with self.assertRaisesRegex(CellExecutionError, "line 2: 42\n   2 . panic"):
            NotebookClient(notebook, kernel_name="dbnkit").execute()
        page, _ = HTMLExporter().from_notebook_node(notebook)
        self.assertIn('<span class="kd">func</span>', page)
