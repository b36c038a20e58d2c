"""`stat` on real programs, beside perf."""
import os
import re
import signal

import counting
import harness
from counting import STORES


def shape(text):
    """Without the numbers, which vary, and the blanks around them."""
    return [re.sub(r" *\d[\d.]*( [KMG](?=/sec))? *", "#", line).rstrip()
            for line in text.splitlines() if line.strip()]


class Counts(counting.Case):
    def test_page_faults_agree_with_perf(self):
        words = ("stat", "-x,", "-e", "page-faults", self.counted, "touch=20000")
        ours, theirs = (int(run(*words).stderr.split(",")[0]) for run in (self.assay, self.perf))
        self.assertAlmostEqual(ours, theirs, delta=0.02 * theirs)
        self.assertAlmostEqual(ours, 20000, delta=400)

    def test_breakpoint_counts_exactly(self):
        self.need_breakpoints()
        self.assertEqual(self.counts("-e", STORES, self.counted, "store=123"), [123])

    def test_children_count_unless_left_out(self):
        command = ("-e", "faults", "sh", "-c", "./counted touch=5000; ./counted touch=5000; :")
        self.assertGreater(self.counts(*command)[0], 10000)
        self.assertLess(self.counts("-i", *command)[0], 1000)

    def test_modes_and_groups(self):
        self.need_root()
        user, kernel, both = self.counts("-e", "{faults:u,faults:k,faults}", self.counted,
                                         "touch=999")
        self.assertEqual(user + kernel, both)
        self.assertLess(self.counts("--all-kernel", "-e", "faults", self.counted, "touch=999")[0],
                        99)

    def test_repeats(self):
        (self.dir / "pages").write_text("0")
        grow = "echo $(($(cat pages) + 4000)) >pages"
        line, = self.lines_of(self.assay(
            "stat", "-j", "-r3", "-e", "faults", "--pre", grow, "--post", "echo >>runs", "sh", "-c",
            "read n <pages; exec ./counted touch=$n").stderr)
        self.assertAlmostEqual(float(line["counter-value"]), 8000, delta=400)
        self.assertAlmostEqual(line["variance"], 100 * 4000 / 3 ** 0.5 / 8000, delta=2)
        self.assertEqual((self.dir / "runs").read_text(), "\n" * 3)
        table = self.assay("stat", "-r3", "--table", "-n", "true").stderr
        self.assertEqual(len(re.findall(r"\([-+][\d.]+\) #", table)), 3)
        self.assertRegex(table, r"(?s)'true' \(3 runs\).* \+- [\d.]+ seconds time elapsed")

    def test_intervals_add_up_to_the_total(self):
        *intervals, total = self.lines_of(self.assay(
            "stat", "-j", "-I10", "--summary", "-e", "faults", "sh", "-c",
            "./counted touch=3000; sleep 0.1; ./counted touch=3000").stderr)
        times = [line["interval"] for line in intervals]
        self.assertEqual(times, sorted(set(times)))
        self.assertEqual(sum(float(line["counter-value"]) for line in intervals
                             if line["counter-value"] != "<not counted>"),
                         float(total["counter-value"]))

    def test_limits_end_the_command(self):
        said = self.assay("stat", "-x,", "-I10", "--interval-count=3", "-e", "faults", "sleep",
                          "600").stderr
        self.assertEqual(len(said.splitlines()), 3)
        self.assertIn("elapsed", self.assay("stat", "--timeout=10", "sleep", "600").stderr)

    def test_control_counts_one_part(self):
        stat, tell = self.start_stat("-j", "-D", "-1", "-e", "faults", self.counted, "touch=9000",
                                     "say", "listen", "touch=1000", "say", "listen", "touch=9000")
        for command in (b"enable", b"disable"):
            stat.stdout.readline()
            tell(command)
            stat.stdin.write("\n")
        self.assertAlmostEqual(self.values_of(self.finish(stat))[0], 1000, delta=100)
        self.assertIn("<not counted>",
                      self.assay("stat", "-D600000", "-e", "faults", "true").stderr)

    def test_each_cpu(self):
        self.need_root()
        cpu = max(os.sched_getaffinity(0))
        work = ("-e", "faults", "taskset", "-c", cpu, self.counted, "touch=5000")
        lines = self.lines_of(self.assay("stat", "-j", "-aA", *work).stderr)
        self.assertEqual(len(lines), os.sysconf("SC_NPROCESSORS_ONLN"))
        self.assertGreater(next(float(line["counter-value"]) for line in lines
                                if line["cpu"] == str(cpu)), 5000)
        self.assertGreater(self.counts("-C", cpu, *work)[0], 5000)

    def test_times_of_a_cgroup_fit_into_the_run(self):
        self.need_root()
        done = self.assay("stat", "-j", "-G", "/", "-e", "faults,duration_time", self.counted,
                          "touch=5000", status=None)
        self.only_where("no cgroup file system" not in done.stderr, "no cgroups are mounted")
        faults, duration = self.lines_of(done.stderr)
        self.assertEqual(faults["cgroup"], "/")
        self.assertGreater(float(faults["counter-value"]), 5000)
        self.assertLess(faults["event-runtime"],
                        1.05 * duration["event-runtime"] * os.sysconf("SC_NPROCESSORS_ONLN"))

    def test_as_an_ordinary_user(self):
        lower, assay = self.as_nobody()
        said = self.run_tool(*lower, assay, "stat", self.counted, "touch=5000").stderr
        self.assertRegex(said, r" 5\d\d\d +page-faults")
        if ":u" in said:
            self.assertIn("sudo sysctl kernel.perf_event_paranoid=1", said)
            self.assertRegex(said, "<not counted> +context-switches:u")
        self.lines_of(self.run_tool(*lower, assay, "stat", "--json", "true").stderr)


class Attach(counting.Case):
    def test_threads_born_while_attaching_count_once(self):
        self.need_breakpoints()
        process = self.start_counted(["store=5", "breed=1000"], ["release"])
        said = self.count_the_rest(process, "-j", "-o", "out", "-e", STORES, "-p", process.pid)
        stores, = self.values_of((self.dir / "out").read_text())
        self.assertLessEqual(stores, 1000)
        self.assertTrue(stores == 1000 or "may be left out" in said, stores)

    def test_each_thread(self):
        process = self.start(self.steps, "threads=2", "say=", "listen", "release=0.01")
        process.stdout.readline()
        names = {f"steps-{tid}" for tid in os.listdir(f"/proc/{process.pid}/task")}
        lines = self.lines_of(self.count_the_rest(process, "-j", "--per-thread", "-e", "task-clock",
                                                  "-p", process.pid))
        self.assertEqual({line["thread"] for line in lines}, names)

    def test_one_thread_on_one_cpu_is_not_scaled(self):
        cpus = sorted(os.sched_getaffinity(0))
        process = self.start_counted([], ["touch=9000", "say", "listen", "touch=1000"])
        os.sched_setaffinity(process.pid, cpus[:1])
        stat, _ = self.start_stat("-j", "-e", "faults", "-t", process.pid, "-C", cpus[-1])
        process.stdin.write("\n")
        process.stdout.readline()
        os.sched_setaffinity(process.pid, cpus[-1:])
        process.stdin.write("\n")
        self.assertAlmostEqual(self.values_of(self.finish(stat))[0],
                               1000 if len(cpus) > 1 else 10000, delta=100)

    def test_interrupt_shows_the_counts_and_leaves_the_process(self):
        process = self.start_counted([], [])
        stat, _ = self.start_stat("-p", process.pid)
        stat.send_signal(signal.SIGINT)
        self.assertIn(f"stats for process id '{process.pid}'", self.finish(stat))
        self.assertIsNone(process.poll())


class Output(counting.Case):
    def test_layouts_are_perfs(self):
        self.need_root()
        self.only_where("version 6.1." in self.perf("--version").stdout,
                        "the layouts are those of perf 6.1")
        for options in ("", "-r2", "-x;", "-x; -r2", "-aA", "-aA -x; -I9999", "-a --per-core",
                        "-a --per-socket -x;", "-a --per-node -x;", "-I9999"):
            # perf leaves out a spread of zero, which two runs' faults may well have.
            events = "cpu-clock,task-clock" if "-r" in options else "cpu-clock,faults"
            words = ("stat", "-e", events, *options.split(), "sleep", "0.05")
            # perf prints no interval if the command has ended before it first looks.
            theirs = next(filter(None, (self.perf(*words).stderr for _ in range(20))))
            ours = re.sub(r"\n *[\d.]+ MB peak resident memory\n", "", self.assay(*words).stderr)
            with self.subTest(options):
                self.assertEqual(*(shape(re.sub("[KMG]/sec", "/sec", re.sub(" +", " ", said)))
                                   for said in (ours, theirs)))

    def test_default_events_and_detail(self):
        names = [line["event"].removesuffix(":u") for line in
                 self.lines_of(self.assay("stat", "-j", "-d", "true").stderr)]
        self.assertEqual(names[:4], ["task-clock", "context-switches", "cpu-migrations",
                                     "page-faults"])
        self.assertIn("LLC-load-misses", names[-1])

    def test_report_repeats_what_was_recorded_by_either_program(self):
        def faults(said):
            self.assertRegex(said, r"\d +page-faults")
            return re.search(r"(\d+) +page-faults", said)[1]

        for recorder, reporters in (self.assay, [self.assay, self.perf]), (self.perf, [self.assay]):
            counted = faults(recorder("stat", "record", "-o", "perf.data", "-e", "page-faults",
                                      self.counted).stderr)
            for reporter in reporters:
                self.assertEqual(faults(reporter("stat", "report").stderr), counted)

    def test_times_as_events(self):
        elapsed, user, system = self.counts("-e", "duration_time,user_time,system_time", self.steps,
                                            "first=0.05", "nap=2")
        self.assertGreater(elapsed, 0.15e9)
        self.assertTrue(0.04e9 < user + system < elapsed)

    def test_file(self):
        out = self.dir / "counts.csv"
        words = ("stat", "-x,", "-e", "faults:u", "-o", out)
        out.write_text("earlier\n")
        self.assay(*words, "./absent", status=1)
        self.assertEqual(out.read_text(), "earlier\n")
        self.assertEqual(self.assay(*words, "true").stderr, "")
        self.assay(*words, "--append", "true")
        self.assertRegex(out.read_text(), r"\A(# started on .*\n\n\d+,,faults:u,.*\n){2}\Z")
        self.assertIn("No space left",
                      self.assay("stat", "-o", "/dev/full", "true", status=1).stderr)
        self.assertIn("elapsed", self.assay("stat", "--log-fd=1", "true").stdout)

    def test_exit_status_is_the_commands(self):
        self.assay("stat", "sh", "-c", "exit 7", status=7)
        self.assertIn("sh: Killed", self.assay("stat", "sh", "-c", "kill -9 $$", status=137).stderr)
        stat, _ = self.start_stat("-r9", "sleep", "600")
        stat.terminate()
        self.assertIn("(1 runs)", self.finish(stat, status=128 + signal.SIGTERM))

    def test_input_describes_a_recording(self):
        self.record(self.steps, "first=0.02")
        self.assertEqual(self.json("stat", "--input", "perf.data"), self.stat())

    def test_mistakes_get_one_line(self):
        for words, expected in [
                ("-e page-fault true", "did you mean 'page-faults'"),
                ("no-such-program", "command not found"),
                ("-p 2147483647", "there is no process"),
                ("-u no-such-user", "there is no user"),
                ("-C 60000 true", "not online"),
                ("-a -p 1", "choose one"),
                ("-A true", "need -a or -C"),
                ("--per-thread true", "needs running threads"),
                ("-r2 -I10 true", "does not go with -I"),
                ("-x, --json true", "choose one"),
                ("-e cs --filter x true", "names a tracepoint"),
                ("--pre false true", "ended with status 1"),
                ("--input perf.data -e cs", "unknown option '-e'"),
                ("-M ipc true", "does not have")]:
            with self.subTest(words):
                said = self.assay("stat", *words.split(), status=1).stderr
                self.assertIn(expected, said)
                self.assertEqual(said.count("\n"), 1)


if __name__ == "__main__":
    harness.main()
