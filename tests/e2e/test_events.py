"""Tracepoints, breakpoints, `list`, `doctor`, and what the real kernel refuses."""
import json

import counting
import harness

SEEKS = "syscalls:sys_enter_lseek"
UNMOUNT = "umount -a -l -t tracefs,debugfs"
MOUNT = f"{UNMOUNT}; mount -t tracefs nodev /sys/kernel/tracing"


class Tracepoints(counting.Case):
    """Each command has a mount namespace of its own, so the machine's mounts stay as they are."""

    def privately(self, setup, *command, **options):
        return self.run_tool("unshare", "--mount", "sh", "-c", f'{setup} && exec "$@"', "-",
                             *command, **options)

    def traced(self, *args, **options):
        return self.privately(MOUNT, harness.ASSAY, *args, **options)

    def setUp(self):
        super().setUp()
        self.need_tool("unshare")
        folder = "/sys/kernel/tracing/events/" + SEEKS.replace(":", "/")
        self.need(self.privately(MOUNT, "test", "-d", folder, status=None).returncode == 0,
                  "tracefs cannot be mounted, or has no system calls")

    def test_globs_and_filters(self):
        lines = self.lines_of(self.traced(
            "stat", "-j", "-e", "syscalls:sys_e*_lseek", "-e", SEEKS, "--filter", "fd == 77",
            self.counted, "seek=40").stderr)
        self.assertEqual([(line["event"], float(line["counter-value"])) for line in lines],
                         [(SEEKS, 41), ("syscalls:sys_exit_lseek", 41), (SEEKS, 40)])
        said = self.traced("stat", "-e", SEEKS, "--filter", "fb == 1", "true", status=1).stderr
        self.assertIn(f"'assay list -v {SEEKS}' shows its fields", said)
        self.assertIn(" fd;", self.traced("list", "-v", SEEKS).stdout)

    def test_perf_decodes_the_formats_in_a_recording(self):
        self.need_tool("perf")
        events = ("-e", SEEKS, "--filter", "fd == 77", "-e", "sched:sched_process_exec")
        self.traced("record", *events, self.counted, "seek=40")
        piped = self.traced("record", "-o", "-", *events, self.counted, "seek=40", text=False)
        for source, data in (("perf.data", b""), ("-", piped.stdout)):
            shown = self.privately(UNMOUNT, "perf", "script", "-i", source, input=data,
                                   text=False).stdout.decode()
            self.assertEqual(shown.count("fd: 0x0000004d"), 40)
            self.assertIn(f"filename={self.counted}", shown)

    def test_tracefs_is_not_mounted(self):
        done = self.privately(UNMOUNT, harness.ASSAY, "stat", "-j", "-e", SEEKS, "--filter",
                              "fd == 77", "sh", "-c", f"{self.counted} seek=40; cat /proc/mounts")
        self.assertEqual(self.values_of(done.stderr), [40])
        self.assertNotIn("tracefs", done.stdout)
        lower, assay = self.as_nobody()
        for words, status in ((("stat", "-e", SEEKS, "true"), 1), (("list", "tracepoint"), 0)):
            said = self.privately(UNMOUNT, *lower, assay, *words, status=status).stderr
            self.assertIn("sudo mount -t tracefs nodev /sys/kernel/tracing", said)


class Machine(counting.Case):
    def test_breakpoint_samples_each_store(self):
        self.need_breakpoints()
        said = self.assay("record", "-e", counting.STORES, "-c1", self.counted, "store=77").stderr
        self.assertEqual(self.announced(said), 77)
        self.assertEqual(self.samples_by(), {"main": 77})

    def test_what_is_listed_can_be_counted(self):
        self.need_root()
        events = self.json("list", "hw", "sw", "cache", "msr/*")["events"]
        self.assertIn(("page-faults", "faults", "sw"),
                      [(event["name"], event["alias"], event["kind"]) for event in events])
        said = self.assay("stat", "-j", "-e", ",".join(event["name"] for event in events), "true")
        self.assertEqual({line["event"].strip("/").split("/")[-1]
                          for line in self.lines_of(said.stderr)
                          if line["counter-value"] != "<not supported>"},
                         {event["name"].strip("/").split("/")[-1] for event in events})

    def test_list_patterns(self):
        self.assertEqual(self.assay("list", "--raw-dump", "m??or-faults").stdout.split(),
                         ["minor-faults", "major-faults"])
        self.assertRegex(self.assay("list", "Context-Sw").stdout,
                         r"^  context-switches OR cs +\[Software event\]\n")
        self.assertIn("no event", self.assay("list", "no-such-event").stderr)

    def test_doctor_foretells_what_happens(self):
        trials = {"own_programs": "-e cpu-clock:u", "kernel_mode": "-e cpu-clock:k",
                  "whole_machine": "-e dummy -a", "hardware_counters": "-e instructions:u",
                  "breakpoints": f"-e {counting.STORES}", "tracepoints": "-e sched:sched_switch"}
        for lower, assay in (([], harness.ASSAY), self.as_nobody()):
            checks = json.loads(self.run_tool(*lower, assay, "doctor", "--json").stdout)["checks"]
            text = self.run_tool(*lower, assay, "doctor").stdout
            self.assertEqual(text.count("  yes  "), sum(c["possible"] for c in checks.values()))
            for key, words in trials.items():
                with self.subTest(key, user=lower):
                    done = self.run_tool(*lower, assay, "record", "-N", "-o", "/dev/null",
                                         *words.split(), "true",
                                         status=int(not checks[key]["possible"]))
                    self.assertIn(checks[key]["reason"] or "", done.stderr)

    def test_seccomp_filter(self):
        sandbox = (self.counted, "sandbox", harness.ASSAY)
        for words in (["stat", "-a", "touch", "ran"], ["record", "-a", "touch", "ran"], ["doctor"]):
            done = self.run_tool(*sandbox, *words, status=None if words == ["doctor"] else 1)
            self.assertIn("a seccomp filter blocks perf_event_open", done.stdout + done.stderr)
        self.assertFalse((self.dir / "ran").exists())

    def test_limit_on_open_files(self):
        self.need_tool("prlimit")
        words = (harness.ASSAY, "stat", "-e", ",".join(["faults"] * 100), "sh", "-c", "ulimit -n")
        self.assertEqual(self.run_tool("prlimit", "--nofile=50:500", *words).stdout, "50\n")
        self.assertIn("the limit on open files is 50",
                      self.run_tool("prlimit", "--nofile=50", *words, status=1).stderr)

    def test_another_users_process(self):
        self.need_root()
        lower, assay = self.as_nobody()
        process = self.start_counted([], [])
        said = self.run_tool(*lower, assay, "stat", "-p", process.pid, "true", status=1).stderr
        self.assertIn("belongs to another user; run assay with sudo", said)


if __name__ == "__main__":
    harness.main()
