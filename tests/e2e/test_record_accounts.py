"""`record` accounts for what its samples miss, and holds binaries no longer than it must."""
import os
import pathlib
import re
import signal

import harness
import recording


class Accounts(recording.Case):
    def test_counted_total_is_stored_and_rotated_files_share_it(self):
        self.record("--switch-output=8K", self.steps, "first=0.4")
        events = [self.stat(path)["events"][0] for path in self.dir.glob("perf.data.2*")]
        self.assertGreater(len(events), 3)
        # A hypervisor may take the CPU, which the clock counts and no sample sees.
        self.assertTrue(0.39 < sum(event.get("counted", 0) for event in events) / 1e9 < 0.8, events)

    def test_short_tasks_are_named(self):
        said = self.record("-F", "100", self.steps, "threads=300", "release=0.001").stderr
        self.assertRegex(said, r"The samples miss .* short tasks")

    def test_lost_mappings_are_not_lost_samples(self):
        recorder = self.start_recording("-c", "1000000000", "-m", "16", "sh", "-c",
                                        "echo; read x; for i in $(seq 400); do /bin/true; done; "
                                        "echo; read x")
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGSTOP)
        recorder.stdin.write("\n")
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGCONT)
        recorder.stdin.write("\n")
        said = self.finish(recorder)
        self.assertRegex(said, r"Lost \d+ records of mappings and threads")
        self.assertNotRegex(said, r"Lost \d+ samples")

    def test_no_samples_says_why(self):
        self.assertRegex(self.record("-F", "1", "true").stderr, "no samples: .*ran for only")
        self.assertIn("no samples: alignment-faults did not occur",
                      self.assay("record", "-e", "alignment-faults", "true").stderr
                      .replace(":u", ""))
        self.assertIn("no samples: nothing ran while sampling was enabled",
                      self.record("--delay", "60000", "true").stderr)
        sleeper = self.start(self.steps, "say=ready", "listen")
        sleeper.stdout.readline()
        state = pathlib.Path(f"/proc/{sleeper.pid}/stat")
        self.wait_until(lambda: ") S " in state.read_text())
        self.assertRegex(self.record("-p", sleeper.pid, "--duration", "0.05").stderr,
                         "no samples: the target was asleep.*--off-cpu")


class Binaries(recording.Case):
    def variants(self, count):
        """Copies of the program that differ in their build ids."""
        code = self.steps.read_bytes()
        at = code.index(b"\x03\0\0\0GNU\0") + 8
        for number in range(count):
            path = self.dir / f"p{number}"
            path.write_bytes(code[:at] + number.to_bytes(4, "big") + code[at + 4:])
            path.chmod(0o755)

    def test_those_that_are_deleted_at_once_keep_their_names(self):
        self.variants(20)
        self.record("sh", "-c", "for p in p[0-9]*; do ./$p first=0.01; rm $p; done")
        named = {row["dso"] for row in self.rows("dso,sym") if row["sym"] == "first"}
        self.assertGreaterEqual(len(named), 18 if os.geteuid() == 0 else 10)

    def test_rotated_file_lists_only_the_binaries_that_it_maps(self):
        self.variants(3)
        recorder = self.start_recording("--switch-output", "sh", "-c",
                                        "./p0 first=0.02; ./p1 first=0.02; sleep .1; echo; read x; "
                                        "./p2 first=0.02")
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGUSR2)
        self.wait_until(lambda: list(self.dir.glob("perf.data.2*")))
        recorder.stdin.write("\n")
        self.finish(recorder)
        listed = [re.findall(r"/(p\d)$", self.assay("buildid-list", "-i", path).stdout, re.M)
                  for path in sorted(self.dir.glob("perf.data.2*"))]
        self.assertEqual(listed, [["p0", "p1"], ["p2"]])

    def test_one_that_is_released_before_the_end_is_saved_first(self):
        self.variants(100)
        self.record("sh", "-c", "./p0 first=0.05; rm p0; sleep 1.1; "
                    "for p in p[0-9]*; do ./$p; done; sleep .3")
        self.assertIn(("p0", "first"), {(row["dso"], row["sym"]) for row in self.rows("dso,sym")})

    def test_large_one_that_is_emptied_costs_only_its_names(self):
        with open(self.steps, "ab") as file:
            file.truncate(9 << 20)
        recorder = self.start_recording("-g", "sh", "-c", "./steps say= listen first=0.05; "
                                        ": >steps; echo; read x")
        recorder.stdout.readline()
        self.wait_until(lambda: str(self.steps) in
                        pathlib.Path(f"/proc/{recorder.pid}/maps").read_text())
        recorder.send_signal(signal.SIGSTOP)
        recorder.stdin.write("\n")
        recorder.stdout.readline()
        recorder.send_signal(signal.SIGCONT)
        recorder.stdin.write("\n")
        said = self.finish(recorder)
        self.assertIn("steps was overwritten in place", said)
        self.assertGreater(self.announced(said), 20)


if __name__ == "__main__":
    harness.main()
