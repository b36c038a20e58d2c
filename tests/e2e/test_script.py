"""assay script and the raw dump, beside real perf."""
import os
import re
import signal
import subprocess

from harness import ASSAY, Case, main

BARE = ("-nostdlib", "-static", "-fno-stack-protector")


def words(text):
    """Versions of perf pad their columns differently."""
    return [line.split() for line in text.splitlines()]


class ScriptCase(Case):
    def record(self, program, *options):
        self.need_sampling()
        self.perf("record", "-q", "-N", "-B", "-o", "perf.data", *options, "--", program)

    def record_forks(self, *options):
        self.record(self.compile("forks.c", "-fno-omit-frame-pointer"), *options)

    def script(self, *options):
        return self.assay("script", *options).stdout

    def assert_like_perf(self, *options, keep=lambda line: True):
        ours = list(filter(keep, words(self.script(*options))))
        theirs = list(filter(keep, words(self.perf("script", *options).stdout)))
        self.assertTrue(any(theirs), options)
        self.assertEqual(ours, theirs, options)
        return ours


class LikePerf(ScriptCase):
    def test_default_layout_and_chosen_fields(self):
        self.record(self.compile("calls.c", *BARE), "-e", "cpu-clock:u", "--sample-cpu",
                    "-k", "monotonic", "--user-regs=sp")
        for options in ([], ["--ns"], ["-F", "+pid,-cpu"], ["-F", "+misc,+tod"], ["-F", "+uregs"],
                        ["-F", "comm,period"], ["-F", "ip,sym"], ["-F", "sw:pid,ip,dso"],
                        ["-F", "-symoff", "-F", "+pid"], ["--reltime"], ["--deltatime", "--ns"],
                        ["-S", "inner"], ["-c", "calls"]):
            self.assert_like_perf(*options)

    def test_several_events_and_groups_that_are_read(self):
        program = self.compile("calls.c", *BARE)
        for events in ("cpu-clock:u,page-faults:u", "{cpu-clock,task-clock}:Su"):
            self.record(program, "-e", events)
            lines = self.assert_like_perf("-F", "tid,time,period,event,ip")
            self.assertEqual(len({line[3] for line in lines}), 2)

    def test_stacks(self):
        self.record(self.compile("calls.c", *BARE, "-O0"), "-e", "cpu-clock:u", "-g")
        self.assert_like_perf("-G")
        # perf 6.1 gives a frame's offset in its file, and later ones its address.
        for options in ([], ["--max-stack", "2"]):
            ours, theirs = (
                [line[1:] for line in words(tool("script", "--no-inline", *options).stdout)
                 if "[unknown]" not in line] for tool in (self.assay, self.perf))
            self.assertEqual(ours, theirs)
            self.assertTrue(any(line and line[0].startswith("outer+0x") for line in ours))

    def test_other_records(self):
        self.record_forks("-e", "cpu-clock", "--switch-events", "--sample-cpu")
        for kind, names in (("mmap", {"MMAP2"}), ("task", {"COMM", "FORK", "EXIT"}),
                            ("switch", {"SWITCH"})):
            lines = self.assert_like_perf(f"--show-{kind}-events",
                                          keep=lambda line: "PERF_RECORD_" in line[4])
            self.assertLessEqual(names, {re.match("PERF_RECORD_([A-Z2]+)", line[4])[1]
                                         for line in lines})

    def test_data_addresses(self):
        self.record_forks("-e", "page-faults:u", "-c", "1", "-d", "-W", "--data-page-size",
                          "--code-page-size")
        lines = self.assert_like_perf("-F", "tid,addr,weight,ip,data_page_size,code_page_size")
        self.assertGreater(len(lines), 128)

    def test_raw_dump(self):
        self.record_forks("-e", "cpu-clock", "--sample-cpu", "--switch-events")
        kinds = r"PERF_RECORD_(?:SAMPLE|MMAP2?|COMM|FORK|EXIT|SWITCH)\b"
        ours, theirs = (tool("script", "-D").stdout for tool in (self.assay, self.perf))
        self.assertEqual(ours, self.assay("report", "-D").stdout[:len(ours)])
        for pattern in (rf"^\d+ \d+ 0x\w+ \[0x\w+\]: {kinds}.*?(?= *$)", r"^\.  \w{4}:  .{47}",
                        r"^ \.\.\. thread: .*"):
            wanted = sorted(re.findall(pattern, theirs, re.M))
            self.assertGreater(len(wanted), 10)
            self.assertEqual(sorted(re.findall(pattern, ours, re.M)), wanted)

    def test_public_recordings(self):
        for name, fields in (("quipper-weight_struct.data", "tid,cpu,addr,weight,ins_lat"),
                             ("perfparser-probe-file.data", "comm,tid,time,event,trace")):
            self.assert_like_perf("-f", "-i", self.shared("corpus") / name, "-F", fields)
        options = ("script", "-f", "-i", self.shared("corpus/quipper-branch-4.14.data"),
                   "-F", "brstack")
        ours, theirs = (re.findall(r"0x\w+/0x\w+/./././\d+", tool(*options).stdout)
                        for tool in (self.assay, self.perf))
        self.assertGreater(len(theirs), 100)
        self.assertEqual(ours, theirs)


class Tracepoints(ScriptCase):
    EVENTS = "sched:sched_process_fork,sched:sched_process_exec,raw_syscalls:sys_enter"

    def setUp(self):
        super().setUp()
        self.need(os.geteuid() == 0, "only root may read tracepoints")
        self.need_tool("unshare")

    def run_tool(self, *command, **options):
        """A recorder gets tracefs in a mount namespace of its own."""
        if command[1] == "record":
            folder = "/sys/kernel/tracing"
            mount = f"mountpoint -q {folder} || mount -t tracefs nodev {folder}"
            command = ("unshare", "--mount", "sh", "-c", f'{mount} && exec "$@"', "-", *command)
        return super().run_tool(*command, **options)

    def test_fields_in_perfs_recordings_and_in_ours(self):
        program = self.compile("forks.c")
        for recorder in (self.perf, self.assay):
            recorder("record", "-q", "-B", "-o", "perf.data", "-e", self.EVENTS, "--", program)
            lines = self.assert_like_perf()
            self.assertTrue(any(f"filename={program}" in line for line in lines))

    def test_through_a_pipe_with_stacks(self):
        program = self.compile("forks.c")
        piped = self.perf("record", "-q", "-g", "-o", "-", "-e", "sched:sched_process_fork", "--",
                          program, text=False).stdout
        text = self.assay("script", "-i", "-", input=piped, text=False).stdout.decode()
        self.assertRegex(text, r"\Aforks +\d+ \[\d+\] +[\d.]+: sched:sched_process_fork: "
                               r"comm=forks pid=\d+ child_comm=forks child_pid=\d+\n\t")

    def test_kernel_addresses_in_fields_get_names(self):
        self.record_forks("-e", "timer:hrtimer_start")
        self.assertRegex(self.script(), r"function=hrtimer_wakeup\b")

    def test_damaged_formats_cost_only_the_fields(self):
        self.record_forks("-e", "sched:sched_process_fork")
        whole = (self.dir / "perf.data").read_bytes()
        damages = (whole.replace(b"Dtracing", b"Dbroken!"),
                   whole.replace(b"offset:4;\tsize:4;\tsigned:1;", b"offset:19999999999;\tsize:4;"))
        for damaged in damages:
            self.assertNotEqual(damaged, whole)
            (self.dir / "perf.data").write_bytes(damaged)
            done = self.assay("script")
            self.assertIn("sched:sched_process_fork:", done.stdout)
            self.assertIn("not shown", done.stderr)
        (self.dir / "perf.data").write_bytes(whole.replace(b"REC->parent_pid", b"1000000000000/0"))
        self.assertRegex(self.script(), r"\[FAILED TO PARSE\] parent_comm=forks parent_pid=\d+ ")

    def test_fields_with_sigchld_ignored(self):
        self.record_forks("-e", "sched:sched_process_fork")
        done = self.assay("script",
                          preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
        self.assertIn("child_comm=forks", done.stdout)


class Behaviour(ScriptCase):
    def setUp(self):
        super().setUp()
        self.program = self.compile("calls.c", *BARE)

    def test_exact_columns_with_inline_frames_and_lines(self):
        self.record(self.program, "-e", "cpu-clock:u", "--call-graph", "dwarf,512")
        where = re.escape(f"({self.program})")
        self.assertRegex(self.script(), r"(?m)^calls [ \d]{7} [ \d]{5,}\.\d{6}: [ \d]{10} "
                         r"cpu-clock:u: \n"
                         r"\t[ \w]{16} mix\+0x\w+ \(inlined\)\n"
                         rf"\t[ \w]{{16}} inner\+0x\w+ {where}\n"
                         rf"\t[ \w]{{16}} outer\+0x\w+ {where}\n")
        self.assertRegex(self.script("-F", "ip,sym,srcline"),
                         r" mix\n  calls.c:[89] \(inlined\)\n\t.* inner\n  calls.c:13\n")
        self.assertNotIn("mix", self.script("--no-inline"))
        self.assertEqual(self.script("--jobs", "1"), self.script("--jobs", "8"))
        self.assertRegex(self.script("--header"), r"(?s)\A# =+\n.*# hostname.*\ncalls ")
        self.assertNotIn("\ncalls ", self.script("--header-only"))

    def test_a_hostile_name_stays_text(self):
        self.record(self.program.rename(self.dir / "a\x1b[2J\nb"), "-e", "cpu-clock:u")
        text = self.script("--show-task-events", "--show-mmap-events") + self.script("-D")
        self.assertNotIn("\x1b", text)
        self.assertIn(r"a\x1b[2J\x0ab", text)

    def test_refusals(self):
        self.record(self.program, "-e", "cpu-clock:u")
        for options, said in ((["-F", "cpu"], "record with --sample-cpu"),
                              (["-F", "+tod"], "-k"),
                              (["-F", "perod"], "did you mean 'period'"),
                              (["-F", "+pid,tid"], "before every field"),
                              (["-F", "insn"], "assay does not have"),
                              (["-F", ""], "at least one"),
                              (["--itrace"], "assay does not have"),
                              (["--reltime", "--deltatime"], "choose one")):
            done = self.assay("script", *options, status=1)
            self.assertIn(said, done.stderr)
            self.assertEqual((done.stdout, done.stderr.count("\n")), ("", 1))
        self.assertEqual(self.script("-F", "sw:"), "")

    def test_a_reader_that_goes_away_and_a_full_disk(self):
        self.record(self.program, "-e", "cpu-clock:u")
        reading, writing = os.pipe()
        os.close(reading)
        self.addCleanup(os.close, writing)
        self.assertEqual(self.assay("script", stdout=writing).stderr, "")
        with open("/dev/full", "w") as full:
            self.assertIn("No space left", self.assay("script", stdout=full, status=1).stderr)

    def test_serves_cargo_flamegraph_under_the_name_perf(self):
        self.need_sampling()
        perf = self.dir / "perf"
        perf.symlink_to(ASSAY)
        self.run_tool(perf, "--help", stdout=subprocess.DEVNULL)
        self.assertRegex(self.run_tool(perf, "--version").stdout, r"^perf version \d+\.\d+ .assay")
        self.run_tool(perf, "record", "--call-graph", "dwarf,64000", "-F", "997", "-g", "-o",
                      "perf.data", self.program)
        self.assertRegex(self.run_tool(perf, "script", "--force").stdout,
                         r" inner\+.*\n.* outer\+.*\n.* _start\+")
        self.assertIn("a command of perf", self.run_tool(perf, "kvm", status=1).stderr)


if __name__ == "__main__":
    main()
