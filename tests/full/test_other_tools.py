"""Programs that read perf.data, and recipes from the guides of Python and Node."""
import glob
import json
import pathlib

import harness


class Case(harness.Case):
    def setUp(self):
        super().setUp()
        self.need_sampling()


class Readers(Case):
    def recordings(self):
        program = self.compile("steps.c", "-pthread")
        for options in [], ["-g"], ["--call-graph", "dwarf"], ["-g", "--sampler", "ptrace"]:
            with self.subTest(options):
                self.assay("record", "-e", "cpu-clock", *options, program, "first=0.1")
                yield self.json("data", "stat")["events"][0]["samples"]

    def test_samply_has_every_sample_and_no_invented_thread(self):
        samply = self.conda("samply", "samply") / "bin/samply"
        for samples in self.recordings():
            self.run_tool(samply, "import", "--save-only", "perf.data", "-o", "profile.json")
            threads = json.loads((self.dir / "profile.json").read_text())["threads"]
            self.assertEqual(sum(thread["samples"]["length"] for thread in threads), samples)
            self.assertEqual({thread["name"] for thread in threads}, {"steps"})

    def test_hotspot_has_every_sample(self):
        parsers = glob.glob("/usr/lib/*/libexec/hotspot-perfparser")
        self.need(parsers, "hotspot is not installed")
        for samples in self.recordings():
            printed = self.run_tool(parsers[0], "--input", "perf.data", "--print-stats").stdout
            self.assertIn(f"samples: {samples}\n", printed)


class Recipes(Case):
    def inject_and_report(self, *command):
        said = self.assay("record", "-F", "9999", "-g", "-k", "1", "--no-runtime-flags",
                          *command).stdout
        self.assay("inject", "-i", "perf.data", "--jit", "--output", "perf.jit.data")
        return said, self.assay("report", "-g", "-i", "perf.jit.data").stdout

    def test_python(self):
        python = self.conda("python-3.13", "python=3.13") / "bin/python"
        _, report = self.inject_and_report("--call-graph", "dwarf", python, "-Xperf_jit",
                                           harness.PROGRAMS / "stacks/calls.py")
        self.assertIn("py::inner:", report)

    def test_node(self):
        self.need_tool("node")
        said, report = self.inject_and_report("node", "--perf-prof",
                                              harness.PROGRAMS / "names/hot.js")
        pathlib.Path(f"/tmp/perf-{said.split()[0]}.map").unlink(missing_ok=True)
        self.assertIn("hotLoop", report)


if __name__ == "__main__":
    harness.main()
