"""-e uprobe:BINARY:FUNCTION counts and samples each call, and leaves nothing behind."""
import os
import re
import subprocess

import counting
import harness


class Uprobe(counting.Case):
    def setUp(self):
        super().setUp()
        self.need_root()
        self.only_where(self.assay("list", "uprobe:*").stdout, "this kernel has no uprobes")
        self.probed = self.compile("probed.cpp", "-pthread", compiler="g++", name="my app")

    def probes_of(self, pid):
        script = "mount -t tracefs nodev /sys/kernel/tracing; cat /sys/kernel/tracing/uprobe_events"
        defined = self.run_tool("unshare", "-m", "sh", "-c", script).stdout
        return re.findall(f"assay_{pid}_", defined)

    def test_calls_in_threads_and_children(self):
        events = "uprobe:./my app:up,faults,uprobe:my app:shop::sell"
        self.assertEqual(self.counts("-r2", "-e", events, self.probed, 70)[::2], [210, 210])
        self.assay("record", "-g", "-e", f"uprobe:{self.probed}:up/period=1/", self.probed, 50)
        self.assertEqual(+self.samples_by(), {"up": 150})
        self.assertEqual(self.assay("script").stdout.count(" work"), 150)
        self.assertEqual(self.perf("script", "-F", "event").stdout.count("my app:up"), 150)

    def test_no_call_is_missed_when_a_sibling_exits(self):
        siblings = self.compile("siblings.c")
        event = f"uprobe:{siblings}:up"
        self.assertEqual(self.counts("-e", event, siblings, 1), [1000])
        self.assay("record", "-e", f"{event}/period=1/", siblings, 1)
        self.assertEqual(+self.samples_by(), {"up": 1000})
        release = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
        self.only_where(release >= (6, 12), "this kernel misses calls in later generations")
        self.assertEqual(self.counts("-e", event, siblings, 3), [1000])

    def test_probes_are_removed(self):
        for ending in "terminate", "kill":
            process = self.start_counted([], [])
            stat, _ = self.start_stat("-e", "uprobe:my app:up", "-p", process.pid)
            self.assertEqual(len(self.probes_of(stat.pid)), 1)
            getattr(stat, ending)()
            stat.wait()
            if ending == "kill":
                self.counts("-e", "uprobe:my app:up", "true")
            self.assertEqual(self.probes_of(stat.pid), [])

    def test_mistakes(self):
        libc = re.search(r"/\S+/libc\.so\S*", subprocess.getoutput(f"ldd '{self.probed}'"))[0]
        for event, said in [("my app:mian", "did you mean 'main'"), ("my app:sink", "unknown func"),
                            ("my app", "uprobe:BINARY:FUNCTION"), ("./none:f", "cannot find"),
                            ("/etc/passwd:f", "ELF"), (f"{libc}:strlen", "IFUNC")]:
            done = self.assay("stat", "-e", f"uprobe:{event}", "true", status=1)
            self.assertIn(said, done.stderr)
        lower, assay = self.as_nobody()
        self.assertIn("run assay with sudo", self.run_tool(
            *lower, assay, "stat", "-e", "uprobe:my app:up", "true", status=1).stderr)


if __name__ == "__main__":
    harness.main()
