"""Command lines from guides and from perf's tests, run through a link named perf.

What they record is also read by the newest perf, which must find the same counts.
"""
import collections
import re
import shutil
import subprocess

import harness

NEWEST = harness.DOWNLOADS / "peers/bin/perf-new"


class Commands(harness.Case):
    def setUp(self):
        super().setUp()
        self.need_sampling()
        lines = self.shared("cases/perf-commands.txt").read_text().splitlines()
        self.lines = [line for line in lines if line and not line.startswith("#")]
        self.run_tool(harness.ROOT / "bench/get-peers", NEWEST.parents[1], timeout=900)
        (self.dir / "bin").mkdir()
        (self.dir / "bin/perf").symlink_to(harness.ASSAY)
        self.env["PATH"] = f"{self.dir}/bin:{self.env['PATH']}"
        self.compile(self.shared("cases/work.c"))
        self.perf("record", "-g", "-o", "first.data", "./work")

    def run_line(self, line):
        for name in "perf.data", "perf.data.old":
            shutil.copy(self.dir / "first.data", self.dir / name)
        with subprocess.Popen([self.dir / "work", "100000" if "$PID" in line else "0"]) as running:
            try:
                self.run_tool("bash", "-o", "pipefail", "-c", line, env={"PID": str(running.pid)})
            finally:
                running.kill()

    def totals(self, program):
        """The samples and periods of each event, and of the program's own hot functions."""
        text = self.run_tool(program, "script", "-G", "--no-inline",
                             "-F", "event,period,ip,sym").stdout
        totals = collections.Counter()
        for period, event, symbol in re.findall(r"^ *(\d+) +(\S+): +\w+ (.*)$", text, re.M):
            key = event, symbol if symbol in ("hot", "warm", "cmp") else ""
            totals[(*key, "samples")] += 1
            totals[(*key, "period")] += int(period)
        return totals

    def test_every_line(self):
        compared = 0
        for line in self.lines:
            with self.subTest(line):
                self.run_line(line)
                if line.startswith("perf record") and not re.search(r"-o (?!perf\.data)", line):
                    ours = self.totals(harness.ASSAY)
                    self.assertEqual(ours, self.totals(NEWEST))
                    compared += bool(ours)
        self.assertGreater(compared, 20)


if __name__ == "__main__":
    harness.main()
