"""Stacks of programs without CFI, of 32-bit ones, and of runtimes that switch stacks."""
import re

import harness
from stack_checks import StackCase
from test_derived_rules import M32


class Kinds(StackCase):
    def assert_share(self, pattern, least, among=""):
        lines = self.assay("export", "--format", "folded", "--no-inline").stdout.splitlines()
        stacks = {stack.split(";", 1)[1]: int(count) for stack, count in
                  (line.rsplit(" ", 1) for line in lines) if re.search(among, stack)}
        others = {stack: count for stack, count in stacks.items() if not re.search(pattern, stack)}
        self.assertGreaterEqual(sum(stacks.values()), 10)
        self.assertLessEqual(sum(others.values()), (1 - least) * sum(stacks.values()), others)

    def check_library(self, *flags, compiler):
        with self.subTest(flags):
            self.record(self.compile("stacks/library.c", "-pthread", *flags, compiler=compiler))
            self.assert_share(r"^[^\[]*;work;(sort|format|call_kernel)(;|$)", 0.95)

    def test_musl(self):
        for flags in ["-static"], []:
            self.check_library(*flags, compiler="musl-gcc")

    @harness.only_on("x86_64", "it runs 32-bit x86 programs")
    def test_i386(self):
        for flags in [], ["-static"], ["-O0", "-g0", "-fno-asynchronous-unwind-tables"]:
            self.check_library(*M32, *flags, compiler="gcc")

    def test_the_entry_of_a_fiber_is_a_root(self):
        self.record(self.compile("stacks/fiber.cpp", "-lboost_context", compiler="g++"))
        self.assert_stacks("make_fcontext;.*;spin", "--no-inline")

    def check_go(self, go, *flags):
        with self.subTest(go=go, flags=flags):
            self.run_tool(go, "build", *flags, "-o", "app", harness.PROGRAMS / "stacks/runtime.go",
                          env={"CGO_ENABLED": "1", "CC": "gcc"})
            self.record("./app")
            self.assert_share(r"^runtime\.goexit[^;]*;runtime\.main;main\.main;main\.callC;", 0.95,
                              among=r"asmcgocall(?!.*pthread_create)")
            self.assert_share(r"^runtime\.goexit", 0.9, among=r"runtime\.gcDrain")

    def test_cgo_and_the_collector(self):
        self.need_tool("go")
        self.check_go("go")

    def test_go_1_26(self):
        go = self.conda("go-1.26", "go-nocgo=1.26") / "bin/go"
        self.check_go(go)
        self.check_go(go, "-ldflags=-s -w")

    def test_the_trampolines_of_python(self):
        # Only the second mode writes a jitdump, which has their CFI.
        for version, mode in ("3.12", "perf"), ("3.13", "perf_jit"):
            python = self.conda(f"python-{version}", f"python={version}") / "bin/python"
            with self.subTest(mode):
                self.record(python, "-S", "-X", mode, harness.PROGRAMS / "stacks/calls.py",
                            how=("-g", "--no-runtime-flags"))
                self.assert_share("^_start;.*;py::<module>:.*;py::outer:.*;py::inner:", 0.95,
                                  among="py::inner")


class UnderPtrace(Kinds):
    SAMPLER = "ptrace"


if __name__ == "__main__":
    harness.main()
