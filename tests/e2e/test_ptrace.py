"""The sampler that needs no perf_event_open: what it measures, and that programs do not notice."""
import collections
import os
import pathlib
import signal
import subprocess
import tempfile

import harness
import recording

MS = 1000000


class Case(recording.Case):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        folder = tempfile.TemporaryDirectory(prefix="assay-test-")
        cls.addClassCleanup(folder.cleanup)
        os.chmod(folder.name, 0o755)
        cls.traced, cls.deny_perf = (pathlib.Path(folder.name, name)
                                     for name in ("traced", "deny_perf"))
        for program in cls.traced, cls.deny_perf:
            subprocess.run(["gcc", "-O2", "-pthread", harness.PROGRAMS / f"{program.name}.c", "-o",
                            program], check=True)

    def record(self, *args, **options):
        return self.assay("record", "--sampler", "ptrace", *args, **options)

    def times(self, key, column="period", event=None):
        return collections.Counter({row[key]: row[column] for row in self.rows(key, event=event)})

    def status_of(self, pid):
        lines = pathlib.Path(f"/proc/{pid}/status").read_text().splitlines()
        return {key: value.strip() for key, value in (line.split(":", 1) for line in lines)}


class Fallback(Case):
    def test_an_ordinary_user_under_seccomp_gets_stacks_and_one_line(self):
        user, assay = self.as_nobody()
        said = self.run_tool(*user, self.deny_perf, assay, "record", "-g", self.traced, "work")
        told = [line for line in said.stderr.splitlines() if "ptrace" in line]
        self.assertEqual(len(told), 1, said.stderr)
        self.assertRegex(told[0], "no kernel frames or hardware events.*seccomp.*--cap-add PERFMON")
        self.assert_mostly(self.stacks(), r"^traced;_start;.*main;work")

    def test_what_only_perf_events_can_do_is_refused_with_the_cause(self):
        for words in (["-e", "page-faults"], ["-e", "cpu-clock:k"], ["-a"], ["-d"],
                      ["--sampler", "perf"]):
            said = self.run_tool(self.deny_perf, harness.ASSAY, "record", *words, "touch", "ran",
                                 status=1).stderr
            self.assertIn("seccomp", said)
            self.assertEqual(list(self.dir.glob("perf.data*")) + list(self.dir.glob("ran")), [])

    def test_cycles_become_cpu_clock(self):
        self.run_tool(self.deny_perf, harness.ASSAY, "record", "-e", "cycles", self.traced, "work")
        self.assertEqual([event["name"] for event in self.stat()["events"]], ["cpu-clock"])

    def test_another_users_process_is_refused(self):
        self.need_root()
        user, assay = self.as_nobody()
        said = self.run_tool(*user, assay, "record", "--sampler", "ptrace", "-p",
                             self.start("cat").pid, status=1).stderr
        self.assertIn("belongs to another user", said)


class Measuring(Case):
    def test_threads_children_and_execs_get_their_cpu_time(self):
        self.record("-g", self.traced, "family")
        times = self.times("comm")
        # Each stops once its own clock has passed the mark. A new thread has its parent's name.
        for name, expected in ("bursts", 100), ("child", 200), ("traced", 150):
            self.assertAlmostEqual(times[name] / MS, expected, delta=40, msg=times)
        self.assert_mostly(self.stacks(), r"^(bursts;.*;bursts|(child|traced);_start;.*;work)", 0.6)

    def test_a_stack_of_two_megabytes_is_whole(self):
        self.record("-g", self.traced, "deep")
        deepest = max(self.stacks(), key=len).split(";")
        self.assertEqual((deepest[1], deepest.count("recurse")), ("_start", 2001))

    def test_off_cpu_gives_an_ordinary_user_stacks_without_waking_anything(self):
        user, assay = self.as_nobody()
        done = self.run_tool(*user, self.deny_perf, assay, "record", "--off-cpu", self.traced,
                             "sleeper")
        self.assertEqual(done.stdout, "1\n")
        waited = self.times("sym", "children", "offcpu-time")
        self.assertGreater(waited["sleep_once"], 200 * MS, waited)

    def test_perf_reads_it_and_unwinds_kept_copies(self):
        for mode in "-g", "--call-graph=dwarf":
            count = self.announced(self.record(mode, self.traced, "work").stderr)
            self.assertEqual(len(self.perf("script", "-F", "tid").stdout.split()), count)
            self.assertRegex(self.perf("script", "-F", "ip,sym").stdout, r"work\n.* main\n")

    def test_attaching_and_leaving(self):
        program = self.start(self.traced, "until-told")
        program.stdout.readline()
        self.record("-g", "-p", program.pid, "sleep", "0.3")
        self.assert_mostly(self.stacks(), r"^traced;_start;.*until_told")
        self.wait_until(lambda: self.status_of(program.pid)["TracerPid"] == "0")
        program.terminate()
        self.assertEqual(program.stdout.read(), "0 lost\n")

    def test_a_second_tracer_is_told_of_the_first(self):
        program = self.start("cat")
        first = self.start_recording("--sampler", "ptrace", "-p", program.pid)
        self.assertIn("tracing it already",
                      self.record("-o", "second.data", "-p", program.pid, status=1).stderr)
        program.stdin.close()
        self.finish(first)


class Unnoticed(Case):
    def output(self, scene):
        return self.record("-g", "-F", "5000", self.traced, scene).stdout

    @harness.only_on("x86_64", "arm64 loses the first argument of an interrupted call")
    def test_blocking_calls_never_fail_with_eintr(self):
        self.assertEqual(self.output("blocking"), "0\n")

    @harness.only_on("x86_64", "arm64 loses the first argument of an interrupted call")
    def test_ignored_signals_neither_end_a_wait_nor_put_off_its_timeout(self):
        self.assertEqual(self.output("ignored"), "0 ok\n")

    def test_handlers_get_every_signal_and_still_interrupt(self):
        self.assertEqual(self.output("signals"), "200 interrupted\n")

    def test_job_control(self):
        self.assertEqual(self.output("job-control"), "stopped stayed 7\n")

    def test_exit_statuses(self):
        self.record("sh", "-c", "exit 3", status=3)
        self.record("sh", "-c", "kill -SEGV $$", status=128 + signal.SIGSEGV)
        self.assertIn("command not found", self.record("no-such-program", status=None).stderr)

    def test_after_kill_9_the_program_runs_on_and_has_lost_no_signal(self):
        for _ in range(5):  # it is in a stop for much of the time
            recorder = self.start_recording("--sampler", "ptrace", self.traced, "until-told")
            pid = int(recorder.stdout.readline())
            recorder.kill()
            recorder.wait()
            os.kill(pid, signal.SIGTERM)
            self.assertEqual(recorder.stdout.read(), "0 lost\n")


if __name__ == "__main__":
    harness.main()
