"""`record --off-cpu`. A busy machine makes sleeps longer, so the program times its own."""
import os
import pathlib
import signal
import time

import harness
import recording


class Waits(recording.Case):
    def waited(self, below=None, path="perf.data"):
        """Seconds, in all or below one function."""
        rows = self.rows("sym", path, "offcpu-time")
        return sum(row["children"] for row in rows if row["sym"] == below) / 1e9 if below else \
            sum(row["period"] for row in rows) / 1e9

    def test_sleeping_function_shows_its_time(self):
        self.need_root()
        slept = float(self.record("--off-cpu", self.steps, "first=0.1", "nap=10").stdout)
        self.assertGreaterEqual(slept, 0.5)
        self.assertAlmostEqual(self.waited("nap"), slept, delta=0.05)
        self.assert_mostly(self.samples_by(), "^first$")
        self.assertIn("context-switches", self.perf("report", "--stdio").stdout)

    def test_wait_that_is_open_at_the_end_counts(self):
        self.need_root()
        recorder = self.start_recording("--off-cpu", self.steps, "say=ready", "listen")
        recorder.stdout.readline()
        time.sleep(0.5)
        recorder.send_signal(signal.SIGTERM)
        self.finish(recorder, 128 + signal.SIGTERM)
        self.assertGreater(self.waited(), 0.45)
        self.assertGreater(self.waited("listen_for_line"), 0)

    def test_wait_that_began_before_attaching_counts(self):
        process = self.start(self.steps, "say=ready", "listen")
        process.stdout.readline()
        state = pathlib.Path(f"/proc/{process.pid}/stat")
        self.wait_until(lambda: ") S " in state.read_text())
        self.record("--off-cpu", "-p", process.pid, "--duration", "0.3")
        self.assertGreater(self.waited("listen_for_line" if os.geteuid() == 0 else None), 0.25)

    def test_wait_ends_when_recording_is_switched_off(self):
        for name in ("ctl", "ack"):
            os.mkfifo(self.dir / name)
        began = time.monotonic()
        recorder = self.start_recording("--off-cpu", "--control", "fifo:ctl,ack", self.steps,
                                        "threads=1", "send=disable", "say=off", "nap=20")
        recorder.stdout.readline()
        enabled = time.monotonic() - began
        self.finish(recorder)
        self.assertLess(max(row["period"] for row in self.rows("tid", event="offcpu-time")) / 1e9,
                        enabled)

    def test_wait_is_shared_between_pieces(self):
        began = time.monotonic()
        self.record("--off-cpu", "--switch-output=200ms", "sleep", "0.7")
        elapsed = time.monotonic() - began
        waits = [self.waited(path=piece) for piece in self.dir.glob("perf.data.2*")]
        self.assertGreaterEqual(sum(wait > 0 for wait in waits), 2)
        self.assertTrue(0.69 < sum(waits) < elapsed, waits)

    def test_wait_keeps_its_stack_in_each_rotated_file(self):
        self.need_root()
        recorder = self.start_recording("--off-cpu", "--switch-output", self.steps, "say=ready",
                                        "listen")
        recorder.stdout.readline()
        for count in (1, 2, 3):
            recorder.send_signal(signal.SIGUSR2)
            self.wait_until(lambda: len(list(self.dir.glob("perf.data.2*"))) == count)
        recorder.stdin.write("\n")
        self.finish(recorder)
        third = sorted(self.dir.glob("perf.data.2*"))[2]
        self.assertGreater(self.waited(path=third), 0)
        self.assertEqual(self.waited("listen_for_line", third), self.waited(path=third))

    def test_ordinary_user_gets_the_times_and_the_reason(self):
        lower, assay = self.as_nobody()
        done = self.run_tool(*lower, assay, "record", "--off-cpu", self.steps, "nap=10")
        if int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text()) > 1:
            self.assertIn("waits are timed but have no stacks", done.stderr)
        self.assertGreater(self.waited(), float(done.stdout) - 0.05)


if __name__ == "__main__":
    harness.main()
