"""What every end-to-end test needs: the program, a scratch folder, and real workloads.

A test that lacks a tool or a permission says so with `need`, which skips it, or fails it in CI.
One that cannot apply to a machine, whatever is installed, says so with `only_where` or `only_on`.
tools/check-skips fails CI on any other skip.
"""
import json
import os
import pathlib
import platform
import shutil
import subprocess
import tempfile
import unittest

ROOT = pathlib.Path(__file__).resolve().parents[2]
ASSAY = pathlib.Path(os.environ.get("ASSAY", ROOT / "build/assay")).resolve()
SHARED = pathlib.Path(os.environ.get("ASSAY_SHARED", ROOT.parent / "shared"))
PROGRAMS = ROOT / "tests/programs"
DOWNLOADS = pathlib.Path(os.environ.get("ASSAY_CACHE", ASSAY.parent / "downloads"))
INAPPLICABLE = "does not apply here: "


def may_sample():
    level = int(pathlib.Path("/proc/sys/kernel/perf_event_paranoid").read_text())
    return os.geteuid() == 0 or level <= 2


def only_on(architecture, reason):
    """A decorator for a test, or a class of them, that is about one architecture."""
    return unittest.skipUnless(platform.machine() == architecture, INAPPLICABLE + reason)


class Case(unittest.TestCase):
    """Each test runs in its own folder, which is also its home and holds its build-id cache."""

    def setUp(self):
        self.dir = pathlib.Path(tempfile.mkdtemp(prefix="assay-test-"))
        self.addCleanup(shutil.rmtree, self.dir, ignore_errors=True)
        self.env = {**os.environ, "HOME": str(self.dir), "DEBUGINFOD_URLS": "",
                    "PERF_CONFIG_NOSYSTEM": "1"}
        for name in "PERF_BUILDID_DIR", "PERF_CONFIG":
            self.env.pop(name, None)

    def need(self, condition, reason):
        """Skips without something that CI must have."""
        if not condition:
            (self.fail if os.environ.get("CI") else self.skipTest)(reason)

    def only_where(self, condition, reason):
        """Skips, in CI too, where the hardware, the kernel or the build rules the test out."""
        if not condition:
            self.skipTest(INAPPLICABLE + reason)

    def need_sampling(self):
        self.need(may_sample(), "the kernel does not let this user sample")

    def need_tool(self, name):
        self.need(shutil.which(name), f"{name} is not installed")

    def shared(self, name):
        """A file from the folder of public recordings, which is no part of the repository."""
        self.only_where(SHARED.exists(), f"{SHARED} is absent")
        self.need((SHARED / name).exists(), f"{SHARED / name} is absent")
        return SHARED / name

    def conda(self, name, *packages):
        """The prefix of an environment from conda-forge, which is installed once."""
        prefix = DOWNLOADS / name
        if not prefix.exists():
            self.need_tool("micromamba")
            subprocess.run(["micromamba", "create", "-q", "-y", "-p", prefix, "-c", "conda-forge",
                            *packages], check=True)
        return prefix

    def run_tool(self, *command, status=0, text=True, env=None, **options):
        options.setdefault("timeout", 300)
        if "input" not in options:
            options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("stdout", subprocess.PIPE)
        done = subprocess.run([str(word) for word in command], cwd=self.dir,
                              env={**self.env, **(env or {})}, stderr=subprocess.PIPE,
                              errors="replace" if text else None, **options)
        if status is not None:
            self.assertEqual(done.returncode, status, f"{command}: {done.stderr}")
        return done

    def assay(self, *args, **options):
        return self.run_tool(ASSAY, *args, **options)

    def json(self, *args, **options):
        return json.loads(self.assay(*args, "--json", **options).stdout)

    def perf(self, *args, **options):
        self.need_tool("perf")
        return self.run_tool("perf", *args, **options)

    def compile(self, source, *flags, compiler="gcc", name=None):
        """Builds tests/programs/SOURCE into the test's folder."""
        self.need_tool(compiler)
        program = self.dir / (name or pathlib.Path(source).stem)
        self.run_tool(compiler, "-O2", "-g", PROGRAMS / source, *flags, "-o", program)
        return program


main = unittest.main
