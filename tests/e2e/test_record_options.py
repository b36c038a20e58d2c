"""The options of `record` and `top` that perf's users type less often."""
import os
import pathlib
import re

import harness
import recording


class Record(recording.Case):
    def test_counts_by_thread(self):
        # On one CPU the threads switch to each other, where the kernel would swap their events.
        self.record("-s", "-n", "taskset", "-c", min(os.sched_getaffinity(0)), self.steps,
                    "first=0.1", "threads=2", "release=0.03")
        table = self.assay("report", "-T").stdout
        counts = sorted(int(count) / 1e9
                        for count in re.findall(r"^ +\d+ +\d+ +(\d+)$", table, re.M))
        self.assertEqual(len(counts), 3, table)
        self.assertGreater(counts[0], 0.029)
        self.assertGreater(counts[2], 0.099)
        self.assertAlmostEqual(sum(counts), self.stat()["events"][0]["counted"] / 1e9)

    def test_per_thread_follows_no_children(self):
        self.record("--per-thread", self.steps, "first=0.05", "fork", "second=0.05")
        self.assertEqual({"first", "second"} & set(self.samples_by()), {"first"})

    def test_cgroups_are_named(self):
        lines = pathlib.Path("/proc/self/cgroup").read_text().splitlines()
        paths = [line.split(":", 2)[2] for line in lines if "perf_event" in line] or \
            [line[3:] for line in lines if line.startswith("0::")]
        self.only_where(paths and " cgroup" in pathlib.Path("/proc/mounts").read_text(),
                        "no cgroup file system is mounted")
        self.record("--all-cgroups", "--synth=cgroup", self.steps, "first=0.05")
        self.assertEqual(list(self.samples_by("cgroup")), paths)
        self.assertEqual(self.perf("report", "-q", "--stdio", "--sort", "cgroup").stdout.split(),
                         ["100.00%", *paths])

    def test_namespaces(self):
        self.need_root()
        self.record("--namespaces", self.steps, "fork", "first=0.01")
        inode = pathlib.Path("/proc/self/ns/mnt").stat().st_ino
        self.assertEqual(self.perf("script", "--show-namespace-events").stdout.count(hex(inode)), 2)

    def test_build_ids_only_in_the_header(self):
        self.record("--no-buildid-mmap", self.steps, "first=0.05")
        self.assertRegex(self.perf("script", "--show-mmap-events").stdout,
                         rf" {self.steps.stat().st_ino} \d+\]: r-xp {self.steps}")
        self.steps.unlink()
        self.assert_mostly(self.samples_by(), "^first$")

    def test_recorder_can_be_left_out(self):
        self.need_root()
        self.assay("record", "-a", "-B", "-e", "syscalls:sys_enter_*poll", "--exclude-perf",
                   "--duration", "0.2", "sh", "-c", "echo $PPID >pid; exec sleep 1")
        pid = int((self.dir / "pid").read_text())
        others = {row["pid"] for row in self.json("report", "--sort", "pid")["events"][0]["rows"]}
        self.assertNotIn(str(pid), {str(each).split(":")[0] for each in others})

    def test_options_that_only_tune_perf(self):
        self.record("--aio", "--threads=package", "--affinity", "cpu", "--mmap-flush", "16M",
                    "--no-timestamp", "--no-data", self.steps, "first=0.05")
        self.assert_mostly(self.samples_by(), "^first$")

    def test_bpf_program_that_was_loaded_earlier_has_its_name(self):
        self.need_root()
        process = self.start(self.compile("bpf_filter.c"))
        jit = pathlib.Path("/proc/sys/net/core/bpf_jit_enable")
        self.only_where(process.stdout.readline() and jit.exists() and int(jit.read_text()),
                        "the kernel compiles no BPF program for us")
        self.record("-p", process.pid, "--duration", "0.3")
        self.assert_mostly(self.samples_by(), "^bpf_prog_[0-9a-f]{16}_slow_filter$", 0.1)


class Top(recording.Case):
    def top(self, *args):
        return self.assay("top", "-e", "cpu-clock", "--decay", "0", *args, "--", self.steps,
                          "first=0.15", "second=0.02").stdout.rsplit("# assay top", 1)[1]

    def test_columns_and_count_filter(self):
        table = self.top("--fields", "sample,sym", "-f", "200")
        self.assertRegex(table, r"\n +\d+ +\[\.\] first")
        self.assertNotIn("second", table)

    def test_call_graph_takes_how_to_record_and_how_to_print(self):
        self.assertRegex(self.top("--call-graph", "dwarf,4096,folded", "--no-children"),
                         r"first;main")


if __name__ == "__main__":
    harness.main()
