"""Node and Java get names and stacks with no flags from the user."""
import os
import pathlib
import re
import subprocess

import harness

SOURCES = harness.PROGRAMS / "names"


class Case(harness.Case):
    def setUp(self):
        super().setUp()
        self.need_sampling()

    def forget_map(self, pid):
        pathlib.Path(f"/tmp/perf-{int(pid)}.map").unlink(missing_ok=True)

    def share(self, pattern, among=""):
        """Of the samples whose stack matches `among`."""
        lines = self.assay("export", "--format", "folded").stdout.splitlines()
        stacks = [line.rsplit(" ", 1) for line in lines if re.search(among, line)]
        return (sum(int(count) for stack, count in stacks if re.search(pattern, stack))
                / sum(int(count) for _, count in stacks))


class Node(Case):
    def setUp(self):
        super().setUp()
        self.need_tool("node")

    def record(self, *words):
        before = set(os.listdir(self.dir))
        done = self.assay("record", "-N", "-g", *words)
        self.assertRegex(done.stdout, r"\A\d+ -?\d+\n\Z")
        self.forget_map(done.stdout.split()[0])
        self.assertEqual(set(os.listdir(self.dir)) - before, {"perf.data"})
        return done.stderr

    def test_names_outlive_the_map(self):
        said = self.record("node", SOURCES / "hot.js")
        self.assertIn("running node with --perf-basic-prof", said)
        self.assertGreater(self.share(r"^node;_start;.*Module\._compile.*hotLoop"), 0.3)
        self.assay("data", "convert", "-o", "copy.data")
        self.assertIn("hotLoop", self.assay("report", "--stdio", "-i", "copy.data").stdout)
        self.perf("report", "--stdio")

    def test_a_script_that_names_node(self):
        script = self.dir / "tool"
        script.write_text("#!/usr/bin/env node\n" + (SOURCES / "hot.js").read_text())
        script.chmod(0o755)
        self.record("./tool")
        self.assertGreater(self.share("hotLoop"), 0.3)

    def test_no_runtime_flags(self):
        self.assertNotIn("--perf-basic-prof", self.record("--no-runtime-flags", "node",
                                                          SOURCES / "hot.js"))
        self.assertEqual(self.share("hotLoop"), 0)

    def test_started_indirectly(self):
        said = self.record("sh", "-c", f"node {SOURCES / 'hot.js'}; :")
        self.assertIn("NODE_OPTIONS='--perf-basic-prof", said)

    def test_a_damaged_copy_of_the_map(self):
        self.record("node", SOURCES / "hot.js")
        data = bytearray((self.dir / "perf.data").read_bytes())
        data[data.rindex(b"\x28\xb5\x2f\xfd") + 1000] ^= 1
        (self.dir / "perf.data").write_bytes(data)
        self.assertIn(".map is damaged", self.assay("report", "--stdio").stderr)


class Java(Case):
    def setUp(self):
        super().setUp()
        self.need_tool("javac")
        self.run_tool("javac", "-d", ".", SOURCES / "Busy.java")

    def start(self, *flags):
        jvm = subprocess.Popen(["java", *flags, "Busy", "100"], cwd=self.dir, text=True,
                               stdout=subprocess.PIPE)
        self.addCleanup(self.forget_map, jvm.pid)
        self.addCleanup(jvm.stdout.close)
        self.addCleanup(jvm.wait)
        self.addCleanup(jvm.terminate)
        jvm.stdout.readline()
        return jvm

    def attach(self, jvm, *options):
        """The JVM must neither die nor print."""
        said = self.assay("record", "-g", *options, "-p", jvm.pid, "--duration", 1).stderr
        self.assertIsNone(jvm.poll())
        jvm.terminate()
        self.assertEqual(jvm.stdout.read(), "")
        self.forget_map(jvm.pid)
        self.assertFalse(pathlib.Path(f"/tmp/.attach_pid{jvm.pid}").exists())
        return said

    def test_started_by_record(self):
        for limit, seconds in ((), 1.5), (("--duration", 3), 100):
            done = self.assay("record", "-g", *limit, "java", "Busy", seconds)
            self.forget_map(done.stdout)
            self.assertGreater(self.share("Busy.inner"), 0.1)
            self.assertGreater(self.share(";JavaMain;", among=r"Busy\.inner"), 0.95)

    def test_attaching(self):
        said = self.attach(self.start())
        self.assertIn("start it with -XX:+PreserveFramePointer", said)
        self.assertGreater(self.share(r"Busy\."), 0.3)
        said = self.attach(self.start("-Xrs", "-XX:+PreserveFramePointer"))
        self.assertNotIn("JVM", said)
        self.assertGreater(self.share(r"Busy\."), 0.3)

    def test_jvms_that_must_get_no_signal(self):
        for flags, why in [(["-XX:+DisableAttachMechanism"], "does not allow attaching"),
                           (["-XX:+DisableAttachMechanism", "-Xrs"], "does not allow attaching"),
                           (["-XX:-UsePerfData"], "publishes no hsperfdata")]:
            self.assertIn(why, self.attach(self.start(*flags)))
        jvm = self.start("-Xrs")
        pathlib.Path(f"/tmp/.java_pid{jvm.pid}").unlink()
        self.assertIn("does not catch SIGQUIT", self.attach(jvm))
        self.attach(self.start(), "--no-runtime-flags")
        self.assertEqual(self.share(r"Busy\."), 0)

    def test_started_indirectly(self):
        said = self.assay("record", "-g", "sh", "-c", "java Busy 0.5; :").stderr
        self.assertIn("JAVA_TOOL_OPTIONS='-XX:+PreserveFramePointer", said)


if __name__ == "__main__":
    harness.main()
