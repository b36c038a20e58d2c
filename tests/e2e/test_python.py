"""Python functions in stacks, with this machine's own Python. tests/full has the other versions."""
import collections
import re
import sys

import harness
import pythons
from pythons import MS

QUALIFIED = sys.version_info >= (3, 11)


class Python(pythons.Case):
    def setUp(self):
        super().setUp()
        self.only_where((3, 10) <= sys.version_info[:2] <= (3, 14), "its frames are not read")

    def run_scenes(self, *options, scenes=("methods",), seconds=0.2):
        return self.record(*options, sys.executable, "-S", "svc.py", seconds, *scenes).stderr

    def test_scenes_beside_perf_events(self):
        self.check_scenes(sys.executable, qualified=QUALIFIED)

    def test_scenes_with_the_ptrace_sampler(self):
        self.check_scenes(sys.executable, "--sampler", "ptrace", qualified=QUALIFIED)

    def test_views(self):
        self.assertEqual(self.run_scenes("-g").count("with ptrace"), 1)
        (self.dir / "svc.py").unlink()
        for options in (), ("--no-children", "-g", "none"):
            rows = self.json("report", "--sort", "dso,sym", *options)["events"][0]["rows"]
            top = max(rows, key=lambda row: row["period"])
            self.assertEqual((top["dso"], top["sym"]), ("svc.py", "count"))
        self.assertIn("find_user (svc.py);count (svc.py)",
                      self.assay("export", "--format", "folded").stdout)
        self.assert_mostly(self.folded("--frames", "script"), r"^[^;]+;<module>;methods;repeat;")
        native = self.folded("--frames", "native")
        self.assert_mostly(native, ";_start;.*;PyEval_EvalCode;.")
        self.assertNotIn("find_user", "".join(native))
        self.assertEqual(sum(native.values()), sum(self.folded().values()))
        self.assertRegex(self.perf("script", "-F", "ip,dso").stdout, r"svc\.py:count\)")

    def test_it_can_be_turned_off(self):
        self.assertNotIn("ptrace", self.run_scenes("-g", "--no-runtime-flags"))
        self.assertNotIn("find_user", "".join(self.folded()))

    def test_times_are_true_beside_a_native_program(self):
        self.compile("traced.c", "-pthread")
        for rate in (), ("-c", "1000000"):  # with a fixed period, perf's samples are kept
            self.record("-g", *rate, "sh", "-c",
                        f"./traced work; '{sys.executable}' -S svc.py 0.3 methods; :")
            stacks = self.folded()
            native, python = (sum(time for stack, time in stacks.items() if name in stack) / MS
                              for name in (";work", ";methods"))
            # cpu-clock also counts time that the hypervisor took, and Python is found a bit late.
            self.assertTrue(100 < native < 300 and 170 < python < 500, (native, python))

    def test_attaching_and_kill_9(self):
        program = self.start(sys.executable, "-S", "svc.py", "0", "until_input_ends")
        program.stdout.readline()
        recorder = self.start_recording("-g", "-p", program.pid)
        self.wait_until(lambda: b"find_user" in
                        self.assay("script", "-f", text=False, status=None).stdout)
        recorder.kill()
        recorder.wait()
        self.assertRegex("\n".join(self.folded()), r";until_input_ends;(Users\.)?find_user")
        program.stdin.close()
        self.finish(program)

    def test_waits_have_python_frames_and_our_stops_are_none(self):
        self.need_root()
        for sampler in "perf", "ptrace":
            self.run_scenes("--off-cpu", "--sampler", sampler, scenes=["naps"], seconds=0.3)
            waits = self.folded("-e", "offcpu-time")
            blocked = collections.Counter({stack: time for stack, time in waits.items()
                                           if stack.endswith("[blocked]")})
            self.assert_mostly(blocked, ";<module>;naps;nap;")
            stops = self.assay("script").stdout
            self.assertLess(len(re.findall(r"ptrace_stop", stops)), 10)


if __name__ == "__main__":
    harness.main()
