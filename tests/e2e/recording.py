"""What the tests of `record` share: the program with steps, and ways to look at a recording."""
import collections
import os
import pathlib
import re
import shutil
import subprocess
import tempfile
import time

import harness

NOBODY = 65534
SUMMARY = re.compile(r"^\[ assay record: Captured and wrote [\d.]+ MB .* \((\d+) samples\) \]$",
                     re.MULTILINE)


class Case(harness.Case):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="assay-test-")
        cls.addClassCleanup(folder.cleanup)
        cls.built = pathlib.Path(folder.name) / "steps"
        subprocess.run(["gcc", "-O2", "-pthread", "-Wl,--build-id", harness.PROGRAMS / "steps.c",
                        "-o", cls.built], check=True)

    def setUp(self):
        super().setUp()
        self.need_sampling()
        self.steps = pathlib.Path(shutil.copy(self.built, self.dir))

    def need_root(self):
        self.need(os.geteuid() == 0, "this needs root")

    def as_nobody(self):
        """The words before a command that an ordinary user is to run, and that user's assay."""
        if os.geteuid() != 0:
            return [], harness.ASSAY
        self.need_tool("setpriv")
        level = int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text())
        self.need(level <= 2, "the kernel does not let ordinary users sample")
        os.chown(self.dir, NOBODY, NOBODY)
        return (["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"],
                shutil.copy(harness.ASSAY, self.dir))

    def record(self, *args, **options):
        return self.assay("record", "-e", "cpu-clock", *args, **options)

    def start(self, *command, **options):
        """A process in the background, whose three streams are ours."""
        process = subprocess.Popen([str(word) for word in command], cwd=self.dir, env=self.env,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, text=True, bufsize=1, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start_recording(self, *args, **options):
        """Returns once it samples: only then does the file get its name."""
        recorder = self.start(harness.ASSAY, "record", "-e", "cpu-clock", *args, **options)
        self.wait_until(lambda: (self.dir / "perf.data").exists() or recorder.poll() is not None)
        return recorder

    def finish(self, process, status=0):
        process.wait(timeout=120)
        said = process.stderr.read()
        self.assertEqual(process.returncode, status, said)
        return said

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            self.assertLess(time.monotonic(), deadline, "waited in vain")
            time.sleep(0.02)

    def announced(self, said):
        """The number of samples in record's last words."""
        self.assertRegex(said, SUMMARY)
        return int(SUMMARY.search(said)[1])

    def stat(self, path="perf.data"):
        return self.json("data", "stat", "-f", "-i", path)

    def rows(self, keys="sym", path="perf.data", event=None):
        events = self.json("report", "-f", "-i", path, "--sort", keys)["events"]
        return next(each for each in events if event in (None, each["name"]))["rows"]

    def samples_by(self, key="sym", path="perf.data"):
        return collections.Counter({row[key]: row["samples"] for row in self.rows(key, path)})

    def stacks(self, path="perf.data"):
        folded = self.assay("export", "-f", "-i", path, "--format", "folded").stdout
        return collections.Counter({stack: int(count) for stack, count in
                                    (line.rsplit(" ", 1) for line in folded.splitlines())})

    def assert_mostly(self, counts, pattern, share=0.5):
        matching = sum(count for name, count in counts.items() if re.search(pattern, name))
        self.assertGreater(matching, share * sum(counts.values()), counts.most_common(5))
