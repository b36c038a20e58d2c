"""`record` on a command: what it samples, what it says, and that perf agrees."""
import collections
import os
import re
import shutil
import signal

import harness
import recording


class Sampling(recording.Case):
    def perfs(self):
        self.need_tool("perf")
        newest = os.path.join(os.environ.get("ASSAY_BENCH", "/nonexistent"), "peers/bin/perf-new")
        return ["perf", *filter(shutil.which, [newest])]

    def assert_perf_agrees(self, samples, hot, piped=False):
        for perf in self.perfs():
            with open(self.dir / "perf.data", "rb") as data:
                lines = self.run_tool(perf, "script", "-G", "-F", "ip,sym", "-i",
                                      "-" if piped else "perf.data", stdin=data).stdout.splitlines()
            self.assertEqual(len(lines), samples, perf)
            self.assert_mostly(collections.Counter(line.split()[1] for line in lines), hot)

    def test_count_is_exact_in_every_mode(self):
        for mode in ([], ["-B"], ["-z"], ["-g"], ["-g", "-z5"], ["--call-graph", "fp"],
                     ["--call-graph", "dwarf"], ["-c", "1000000", "-P", "-T", "-d", "--sample-cpu"],
                     ["-k", "none", "-m", "64", "-N"], ["--user-regs=sp", "-I", "-W"]):
            with self.subTest(mode=mode):
                count = self.announced(self.record(*mode, self.steps, "first=0.1").stderr)
                self.assertGreater(count, 30)
                self.assertEqual(self.stat()["records"]["SAMPLE"], count)
                self.assert_mostly(self.samples_by(), "^first$")
                self.assert_perf_agrees(count, "^first$")

    def test_pipe_carries_no_output_of_the_command(self):
        for mode in ([], ["-g"]):
            with self.subTest(mode=mode), open(self.dir / "perf.data", "wb") as data:
                said = self.record(*mode, "-o", "-", self.steps, "say=hello", "first=0.1",
                                   stdout=data).stderr
                self.assertIn("hello\n", said)
                self.assertEqual(self.stat()["records"]["SAMPLE"], self.announced(said))
                self.assert_perf_agrees(self.announced(said), "^first$", piped=True)

    def test_default_event(self):
        said = self.assay("record", self.steps, "first=0.1").stderr
        self.assertRegex(said.splitlines()[-1], r"Captured and wrote|Throttled|The samples miss")
        self.assertIn("Captured and wrote", said)
        name = self.stat()["events"][0]["name"]
        self.assertEqual("cpu-clock" in name, "cpu-clock" in said)
        self.assertRegex(name, "cycles|cpu-clock")

    def test_several_events_and_groups(self):
        self.assay("record", "-e", "{cpu-clock,task-clock}", "-e", "page-faults/period=1/", "-g",
                   self.steps, "first=0.1")
        self.assertEqual([event["samples"] > 20 for event in self.stat()["events"]], [True] * 3)

    def test_counter_values_weigh_the_samples(self):
        self.record("-R", self.steps, "threads=2", "release=0.1")
        self.assertIn("READ", self.assay("evlist", "-v").stdout)
        event = self.stat()["events"][0]
        self.assertGreater(event["period"], 0.15e9)
        self.assertEqual(event["scaled"], event["period"])

    def test_follows_children_and_threads_unless_told_not_to(self):
        steps = (self.steps, "first=0.05", "fork", "second=0.05", "threads=2", "release=0.05")
        self.record(*steps)
        self.assertLessEqual({"first", "second", "worker"}, set(self.samples_by()))
        self.record("--no-inherit", *steps)
        self.assertEqual({"first", "second", "worker"} & set(self.samples_by()), {"first"})

    def test_stacks_are_complete_without_frame_pointers(self):
        said = self.record("-g", self.steps, "first=0.3").stderr
        self.assert_mostly(self.stacks(), r"^steps;_start;.*;main;first", 0.9)
        self.assertGreater(float(re.search(r"([\d.]+)% of stacks are complete", said)[1]), 90)

    def test_stack_memory_reaches_the_disk_only_when_asked_for(self):
        secret = {"SECRET": "correct horse battery staple"}
        for mode, is_kept in (("auto", False), ("dwarf,65528", True)):
            self.record("--call-graph", mode, self.steps, "secret", "first=0.1", env=secret)
            self.assertEqual(secret["SECRET"].encode() in (self.dir / "perf.data").read_bytes(),
                             is_kept)

    def test_unfinished_stacks_say_why_and_name_the_cure(self):
        said = self.record("--call-graph", "auto,4096", self.steps, "deep=0.1").stderr
        self.assertRegex(said, r"% of stacks are complete; .*--call-graph")
        self.assert_mostly(self.stacks(), r"^steps;\[[^;]*short[^;]*\];deep;.*bottom")

    def test_options_of_cargo_flamegraph(self):
        self.assay("record", "-F", "997", "--call-graph", "dwarf,64000", "-g", "-o", "perf.data",
                   self.steps, "first=0.1")
        self.assertIn("STACK_USER", self.assay("evlist", "-v").stdout)
        self.assert_mostly(self.stacks(), ";main;first")

    def test_as_an_ordinary_user(self):
        lower, assay = self.as_nobody()
        said = self.run_tool(*lower, assay, "record", "-g", self.steps, "first=0.2").stderr
        self.assertEqual(self.stat()["records"]["SAMPLE"], self.announced(said))
        self.assert_mostly(self.stacks(), r"^steps;_start;.*;main;first", 0.9)

    def test_losses_are_counted(self):
        recorder = self.start_recording("-c", "100000", "-m", "1", self.steps, "listen",
                                        "first=0.2", "say=done", "listen")
        recorder.send_signal(signal.SIGSTOP)
        recorder.stdin.write("\n")
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGCONT)
        recorder.stdin.write("\n")
        said = self.finish(recorder)
        lost = int(re.search(r"samples\) \]\n\[ assay record: Lost (\d+) samples", said)[1])
        self.assertGreater(lost, 500)
        self.assertEqual(self.stat()["lost"], lost)

    def test_stacks_are_given_up_before_samples_when_the_output_stalls(self):
        recorder = self.start(harness.ASSAY, "record", "-e", "cpu-clock", "-g", "-F", "5000", "-o",
                              "-", self.steps, "deep=2", "say=done")
        self.assertEqual(recorder.stderr.readline(), "done\n")
        (self.dir / "perf.data").write_bytes(recorder.stdout.buffer.read())
        said = self.finish(recorder)
        self.assertNotIn("given up to keep pace", said)
        given_up = int(re.search(r"Gave up the stacks of (\d+) samples", said)[1])
        self.assertEqual(sum(count for stack, count in self.stacks().items()
                             if re.match(r"steps;\[no stack copy\]", stack)), given_up)

    def test_binary_in_another_mount_namespace(self):
        self.need(self.run_tool("unshare", "-m", "true", status=None).returncode == 0,
                  "this user may not make a mount namespace")
        self.record("-g", "unshare", "-m", "sh", "-c", "mkdir in && mount -t tmpfs none in && "
                    "mv steps in && in/steps first=0.3")
        self.assert_mostly(self.stacks(), r"^steps;_start;.*;main;first")

    def test_quiet_and_verbose(self):
        self.assertEqual(self.assay("record", "-q", "true").stderr, "")
        said = self.record("-v", "-g", self.steps, "first=0.05").stderr
        self.assertIn(self.assay("data", "size").stdout, said)


class Binaries(recording.Case):
    def cached(self):
        return {path.parent.parent.name for path in self.dir.glob(".debug/**/elf")}

    def test_every_binary_has_its_id_and_those_hit_are_saved(self):
        self.record("sh", "-c", "./steps first=0.1")
        listed = [line.split(" ", 1) for line in self.assay("buildid-list").stdout.splitlines()]
        self.assertIn([self.assay("buildid-list", "-i", self.steps).stdout.strip(),
                       str(self.steps)], listed)
        self.assertEqual([path for build_id, path in listed if not build_id.strip("0")], [])
        self.steps.unlink()
        self.assert_mostly(self.samples_by(), "^first$")

    def test_cache_can_be_left_alone(self):
        for option in ("-N", "-B"):
            self.record(option, self.steps, "first=0.05")
            self.assertEqual(self.cached(), set())
        self.record(self.steps, "first=0.05")
        self.assertIn("steps", self.cached())

    def test_binary_that_is_replaced_while_recording(self):
        self.record("-g", "sh", "-c", "./steps first=0.3 && rm steps && cp /bin/true steps")
        self.assert_mostly(self.stacks(), r"^steps;_start;.*;main;first")


class Ending(recording.Case):
    def test_exits_with_the_commands_status(self):
        self.record(self.steps, "exit=42", status=42)
        self.record("sh", "-c", "kill -KILL $$", status=128 + signal.SIGKILL)

    def interrupt(self, send, *command):
        recorder = self.start_recording(*command, start_new_session=True)
        recorder.stdout.readline()
        send(recorder.pid)
        return recorder

    def test_sigterm_ends_the_command_too(self):
        recorder = self.interrupt(lambda pid: os.kill(pid, signal.SIGTERM),
                                  self.steps, "first=0.1", "say=ready", "listen")
        count = self.announced(self.finish(recorder, 128 + signal.SIGTERM))
        self.assertEqual((self.stat()["records"]["SAMPLE"], self.stat()["truncated"]),
                         (count, False))

    def test_ctrl_c(self):
        def press(group):
            os.killpg(group, signal.SIGINT)

        # Whoever runs the tests in the background passes SIGINT on as ignored.
        self.addCleanup(signal.signal, signal.SIGINT,
                        signal.signal(signal.SIGINT, signal.default_int_handler))
        recorder = self.interrupt(press, self.steps, "first=0.1", "say=ready", "listen")
        self.assertGreater(self.announced(self.finish(recorder, -signal.SIGINT)), 30)
        tidy = "trap '' TERM; trap 'exit 3' INT; echo ready; read line"
        self.finish(self.interrupt(press, "sh", "-c", tidy), 3)

    def test_mistakes_get_one_line(self):
        for args, cause in (([], "nothing to record"),
                            (["./absent"], "cannot run './absent'"),
                            (["-e", "cpu-clok", "true"], "cpu-clock"),
                            (["-F", "0", "true"], "above 0"),
                            (["-F", "9", "-c", "9", "true"], "-F and -c"),
                            (["--call-graph", "dwraf", "true"], "dwarf"),
                            (["-z23", "true"], "level"),
                            (["-k", "sundial", "true"], "monotonic"),
                            (["-D", "20-10", "true"], "rising"),
                            (["-D", "-1", "true"], "--control"),
                            (["--duration", "soon", "true"], "not a time"),
                            (["--switch-output=often", "true"], "neither"),
                            (["--switch-output", "-o", "-", "true"], "another -o"),
                            (["--switch-max-files", "2", "true"], "needs --switch-output"),
                            (["--control", "fifo:steps", "true"], "not a FIFO"),
                            (["-g", "-m", "1", "true"], "no room"),
                            (["-g", "--user-regs", "true"], "dwarf"),
                            (["--snapshot", "true"], "assay does not have"),
                            (["-o", "absent/perf.data", "true"], "No such file"),
                            (["-o", ".", "true"], "directory")):
            with self.subTest(args=args):
                said = self.assay("record", *args, status=1).stderr
                self.assertRegex(said, rf"\Aassay: .*{re.escape(cause)}.*\n\Z")
                self.assertEqual(os.listdir(self.dir), ["steps"])


if __name__ == "__main__":
    harness.main()
