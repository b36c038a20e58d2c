"""The flight recorder: `record --overwrite`."""
import signal
import time

import harness
import recording


class FlightRecorder(recording.Case):
    def saved(self):
        return sorted(path.name for path in self.dir.glob("perf.data*"))

    def functions(self, path="perf.data"):
        return {"first", "second"} & set(self.samples_by(path=path))

    def test_keeps_only_the_last_stretch_with_its_names(self):
        said = self.record("-g", "--keep", "200ms", self.steps, "fork", "first=0.1",
                           "second=0.4").stderr
        self.steps.unlink()
        self.assertEqual(self.saved(), ["perf.data"])
        self.assertEqual(self.functions(), {"second"})
        self.assert_mostly(self.stacks(), r"^steps;_start;.*;main;second", 0.9)
        self.assertEqual(self.stat()["records"]["SAMPLE"], self.announced(said))
        self.assertLess(self.stat()["events"][0]["period"], 0.25e9)
        self.assertIn("second", self.perf("report", "--stdio").stdout)

    def test_keeps_a_size(self):
        self.record("--keep", "8K", self.steps, "first=0.1", "second=0.2")
        self.assertEqual(self.functions(), {"second"})
        self.assertTrue(100 < self.stat()["records"]["SAMPLE"] <= 8192 // 40)

    def test_writes_nothing_until_the_signal(self):
        recorder = self.start(harness.ASSAY, "record", "-e", "cpu-clock", "--keep", "1h",
                              self.steps, "first=0.1", "say=ready", "listen", "second=0.1")
        recorder.stdout.readline()
        time.sleep(0.3)
        self.assertEqual(self.saved(), [])
        recorder.send_signal(signal.SIGUSR2)
        self.wait_until(self.saved)
        recorder.stdin.write("\n")
        self.finish(recorder)
        last, at_signal = self.saved()
        self.assertRegex(at_signal, r"^perf\.data\.\d{16}$")
        self.assertEqual([self.functions(at_signal), self.functions(last)], [{"first"}, {"second"}])

    def test_event_saves_what_led_up_to_it(self):
        self.need_root()
        self.record("--keep", "1h", "--switch-output-event", "syscalls:sys_enter_clock_nanosleep",
                    self.steps, "first=0.1", "nap=1", "second=0.1")
        self.assertEqual([self.functions(path) for path in self.saved()], [{"first"}, {"second"}])

    def test_wait_that_began_earlier_fills_the_stretch(self):
        self.need_root()
        self.record("--off-cpu", "--keep", "200ms", "--duration", "0.8", self.steps, "nap=100")
        waits = {row["sym"]: row["children"] for row in self.rows(event="offcpu-time")}
        self.assertAlmostEqual(waits["nap"] / 1e9, 0.2, delta=0.02)

    def test_bad_limits(self):
        self.assertIn("neither a time", self.record("--keep", "10", "true", status=1).stderr)
        self.assertIn("cannot go by size",
                      self.record("--overwrite", "--switch-output=1M", "true", status=1).stderr)


if __name__ == "__main__":
    harness.main()
