"""Code that real JITs compiled has its name."""
import pathlib

import harness
from naming import NamingCase

SOURCES = harness.PROGRAMS / "names"


class Runtimes(NamingCase):
    def hottest(self, *command):
        self.need_sampling()
        self.need_tool(command[0])
        pid = self.assay("record", "-e", "cpu-clock:u", "-g", "--", *command).stdout.split()[0]
        self.addCleanup(pathlib.Path(f"/tmp/perf-{pid}.map").unlink, missing_ok=True)
        counts = self.report(None)
        return max(counts, key=counts.get)

    def test_node_with_a_perf_map(self):
        self.assertRegex(self.hottest("node", "--perf-basic-prof", SOURCES / "hot.js"),
                         r"\*'?hotLoop .*hot\.js:5")

    def test_node_with_a_jitdump(self):
        self.assertRegex(self.hottest("node", "--perf-prof", SOURCES / "hot.js"), r"\*'?hotLoop")
        rows = self.json("report", "--no-children", "--sort", "srcline")["events"][0]["rows"]
        # Node 20 writes no usable lines for scripts.
        self.assertRegex(rows[0]["srcline"], r"^hot\.js:[78]$|hotLoop|^\[JIT\]")

    def test_node_without_either(self):
        self.assertRegex(self.hottest("sh", "-c", f"node {SOURCES}/hot.js; :"), "^0x")
        self.assertIn("--perf-basic-prof", self.notes)

    def test_java(self):
        self.need_tool("javac")
        self.run_tool("javac", "-d", ".", SOURCES / "Hot.java")
        self.assertEqual(self.hottest("java", "-XX:+UnlockDiagnosticVMOptions",
                                      "-XX:+DumpPerfMapAtExit", "Hot"), "int Hot.hotLoop(int)")


if __name__ == "__main__":
    harness.main()
