"""Names from perf maps and jitdump files."""
import os
import pathlib
import random
import subprocess
import time

import harness
from jitdump import JitDump
from naming import BASE, NamingCase, Samples

NOBODY = 65534


class PerfMap(NamingCase):
    def setUp(self):
        super().setUp()
        pid = random.randrange(1 << 23, 1 << 30)
        self.map = pathlib.Path(f"/tmp/perf-{pid}.map")
        self.addCleanup(self.map.unlink, missing_ok=True)
        self.samples = Samples(pid).map("//anon", 0x1000, 0x1000).at(0x1000, 0x1040, 0x10ff, 0x1100)

    def test_the_last_line_wins(self):
        self.map.write_text("1040 8 oldest\n1000 100 old\n1000 80 new one\n1040 1 newest\n")
        self.assertEqual(self.names(self.samples), ["new one", "newest", "old", "[unknown]"])

    def test_samples_at_reused_addresses_are_counted(self):
        self.map.write_text("1030 20 old\n1000 100 new\n10f0 20 new\n")
        self.samples.at(0x102f, 0x1030, 0x104f, 0x1050)
        self.assertEqual(self.report(self.samples), {"new": 8})
        self.assertRegex(self.notes, r"\b3 samples may have the wrong name.*--perf-prof")
        for command in ["report", "--sort", "srcline"], ["export", "--format", "folded"]:
            self.assertIn(" 3 samples may have", self.assay(*command).stderr)

    def test_few_samples_at_reused_addresses_are_noted_on_request(self):
        self.map.write_text("1040 1 old\n1000 200 new\n")
        self.report(self.samples.at(*[0x1000] * 1000))
        self.assertNotIn("wrong name", self.notes)
        self.report(None, "-v")
        self.assertIn("1 sample may have the wrong name", self.notes)

    def test_untidy_maps(self):
        for text in ["\ufeff1000 40 a ü\r\n\r\n1040 c0 b\r\n", "0x1000\t0X40\ta ü \n  1040  C0 b",
                     "1000 40 a ü\n1040 c0 b\n1100 2"]:
            self.map.write_bytes(text.encode())
            self.assertEqual(self.names(self.samples), ["a ü", "b", "b", "[unknown]"], text)
            self.assertNotIn("skipped", self.notes)

    def test_bad_lines_are_counted(self):
        self.map.write_text("1000 40 a\nnonsense\n10000000000001040 c0 too far\n")
        self.assertEqual(self.names(self.samples)[:2], ["a", "[unknown]"])
        self.assertIn("skipped 2 lines", self.notes)

    def test_an_empty_map_says_so(self):
        self.map.touch()
        self.report(self.samples)
        self.assertIn(f"{self.map} names no code", self.notes)

    def test_a_missing_map_has_a_cure(self):
        os.mkfifo(self.map)
        self.report(self.samples)
        self.assertRegex(self.notes, f"lacks names in 4 samples.*{self.map}.*--perf-basic-prof")

    def test_a_stranger_s_map_is_ignored(self):
        self.need(os.geteuid() == 0, "only root can give a file away")
        self.map.write_text("1000 1000 planted\n")
        os.chown(self.map, NOBODY, NOBODY)
        self.assertEqual(set(self.names(self.samples)), {"[unknown]"})
        self.assertRegex(self.notes, f"{self.map} is ignored.*-f")
        self.assertEqual(set(self.names(self.samples, "-f")), {"planted"})

        self.map.unlink()
        self.map.symlink_to(self.place("private", b"1000 1000 secret\n"))
        os.lchown(self.map, NOBODY, NOBODY)
        self.assertEqual(set(self.names(self.samples)), {"[unknown]"})


class Dump(NamingCase):
    def samples(self, dump):
        samples = Samples()
        samples.map(self.place(f"jit-{samples.pid}.dump", dump), BASE, 4096)
        return samples.map("//anon", 0x1000, 0x2000)

    def test_an_address_has_the_name_that_it_had_at_the_time(self):
        for order in "<>":
            dump = JitDump(order=order).load(10, 0x1000, 32, 1, "first")
            dump.move(20, 0x1000, 0x2000, 32, 1).load(30, 0x1000, 16, 2, "second")
            samples = self.samples(dump.data).at(0x1004, time=15)
            self.assertEqual(self.names(samples.at(0x2004, time=25).at(0x1004, time=35)),
                             ["first", "first", "second"])

    def test_lines(self):
        dump = JitDump().lines(1, 0x1000, (0, 7, b"/src/app.js"), (8, 9, b"\xff"))
        samples = self.samples(dump.load(1, 0x1000, 16, 1, "f").load(1, 0x1010, 4, 2, "").data)
        frames = self.frames(samples.at(0x1007, 0x1008, 0x1010, time=5))
        self.assertEqual(frames[:2], [[("f", "app.js:7")], [("f", "app.js:9")]])
        self.assertEqual(frames[2][0][0], "[unnamed]")
        self.assertNotIn("app.js", frames[2][0][1])

    def test_v8_s_lines_are_shifted_and_may_be_rubbish(self):
        dump = JitDump(padding=0xdeadbeef)
        for index, file in enumerate([b"app.js", b"\xd2\xf4\x03\0\0\0\0\0+\x16\xad2S,\x91s"]):
            address = 0x1000 + 16 * index
            dump.lines(1, address, (64, 7, file), (72, 9, file)).load(1, address, 16, index, "f")
        frames = self.frames(self.samples(dump.data).at(0x1007, 0x1008, 0x1010, time=5))
        self.assertEqual([each[0][1] for each in frames[:2]], ["app.js:7", "app.js:9"])
        self.assertRegex(frames[2][0][1], r"^\[JIT\]")

    def test_a_cut_or_damaged_file_keeps_what_came_before(self):
        first = JitDump().load(1, 0x1000, 16, 1, "first").data
        both = JitDump().load(1, 0x1000, 16, 1, "first").load(2, 0x1010, 16, 2, "second").data
        for dump, is_damaged in [(both[:-1], False), (first + bytes(64), True)]:
            self.assertEqual(self.names(self.samples(dump).at(0x1000, 0x1010, time=5)),
                             ["first", "[unknown]"])
            self.assertEqual(f"damaged at offset {len(first)}" in self.notes, is_damaged)


class Recorded(NamingCase):
    def check(self, *wrapper):
        self.need_sampling()
        self.dir.chmod(0o755)
        command = [harness.ASSAY, "record", "-e", "cpu-clock:u", "--", *wrapper,
                   self.compile("names/jit.c", "-fno-stack-protector")]
        with subprocess.Popen(command, cwd=self.dir, env=self.env, text=True, stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE) as recorder:
            path = pathlib.Path(recorder.stdout.readline().strip())
            self.wait_until_held(recorder)
            errors = recorder.communicate()[1]
        self.assertEqual(recorder.returncode, 0, errors)
        counts = self.report(None)
        if "--mount" not in wrapper:
            path.unlink()
        self.assertEqual(max(counts, key=counts.get), "generated loop", self.notes)

    def wait_until_held(self, recorder):
        """Until the recorder has samples on disk, and so has seen the mapping before them."""
        data = self.dir / "perf.data"
        while recorder.poll() is None and not (data.exists() and b"//anon" in data.read_bytes()):
            time.sleep(0.05)

    def test_own_process(self):
        self.check()

    def test_another_user_s_process(self):
        self.need(os.geteuid() == 0, "only root can change user")
        self.check("setpriv", f"--reuid={NOBODY}")

    def test_a_container_that_is_gone(self):
        unshare = ["unshare", "--map-root-user", "--mount", "--pid", "--fork"]
        self.need(self.run_tool(*unshare, "true", status=None).returncode == 0, "no namespaces")
        self.check(*unshare, "sh", "-c", 'exec 3<"$0"; mount -t tmpfs none /tmp && exec /dev/fd/3')


if __name__ == "__main__":
    harness.main()
