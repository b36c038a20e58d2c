"""One small program, built in each way that people build, has its whole stack by name."""
import itertools
import pathlib

import harness
from stack_checks import START, StackCase

CLONE = r"(\.[a-z_]+(\.\d+)?)*"  # the suffix of a function that the compiler specialised
CHAIN = f"{START};main;outer{CLONE};middle{CLONE};inlined;spin{CLONE}"
COMPILERS = ["gcc", "clang"]
NO_EH_FRAME = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]


class C(StackCase):
    def check(self, compiler, *flags, pattern=CHAIN, then=()):
        with self.subTest(compiler=compiler, flags=flags):
            program = self.compile("stacks/chain.c", *flags, compiler=compiler)
            for command in then:
                self.run_tool(*command)
            self.record(program)
            self.assert_stacks(pattern)

    def test_linkers(self):
        kinds = [["-fPIE", "-pie"], ["-fno-pie", "-no-pie"], ["-static"]]
        for compiler, linker, kind in itertools.product(COMPILERS, ["bfd", "gold", "lld", "mold"],
                                                        kinds):
            self.need_tool(f"ld.{linker}")
            self.check(compiler, f"-fuse-ld={linker}", *kind)

    def test_static_and_position_independent(self):
        for compiler in COMPILERS:
            self.check(compiler, "-fPIE", "-static-pie")

    def test_link_time_optimisation(self):
        self.check("gcc", "-flto")
        self.check("clang", "-flto", "-fuse-ld=lld")
        self.check("clang", "-flto=thin", "-fuse-ld=lld")

    def test_optimisation_and_frame_pointers(self):
        for compiler, flag in itertools.product(COMPILERS,
                                                ["-O0", "-Os", "-fno-omit-frame-pointer"]):
            self.check(compiler, flag)

    def test_kinds_of_debug_info(self):
        for compiler, flag in itertools.product(COMPILERS, ["-gdwarf-4", "-gsplit-dwarf", "-gz"]):
            self.check(compiler, flag)

    def test_debug_frame_only(self):
        for compiler in COMPILERS:
            self.check(compiler, *NO_EH_FRAME)
            self.check(compiler, *NO_EH_FRAME, "-gz")

    def test_debug_frame_in_a_separate_file(self):
        self.check("gcc", *NO_EH_FRAME,
                   then=[["objcopy", "--only-keep-debug", "chain", "chain.debug"],
                         ["objcopy", "--strip-all", "--add-gnu-debuglink=chain.debug", "chain"]])

    def test_frame_pointers_and_no_rules(self):
        for compiler in COMPILERS:
            self.check(compiler, *NO_EH_FRAME, "-g0", "-O0", pattern=CHAIN.replace("inlined;", ""))

    def test_no_index_and_no_build_id(self):
        self.check("gcc", "-Wl,--no-eh-frame-hdr")
        self.check("gcc", "-Wl,--build-id=none")

    def test_stripped_code_is_named_by_the_start_of_each_function(self):
        for compiler in COMPILERS:
            program = self.compile("stacks/chain.c", "-fPIE", "-pie", compiler=compiler)
            symbols = [line.split() for line in self.run_tool("nm", program).stdout.splitlines()]
            place = {row[2]: rf"chain\+0x{int(row[0], 16):x}" for row in symbols if len(row) == 3}
            self.run_tool("strip", program)
            self.record(program)
            self.assert_stacks(";".join([START.replace("_start", place["_start"])] + [
                place[name] for name in ["main", "outer", "middle", "spin"]]))


class OtherLanguages(StackCase):
    def test_cxx(self):
        for compiler in ["g++", "clang++"]:
            with self.subTest(compiler):
                self.record(self.compile("stacks/chain.cpp", compiler=compiler))
                self.assert_stacks(f"{START};main;shapes::measure<long>;"
                                   "shapes::Circle::area;shapes::spin", "--no-inline")

    def test_rust(self):
        self.need_tool("rustc")
        # A rustc from rustup looks for its toolchain under the real home.
        home = {"HOME": str(pathlib.Path.home())}
        for flags in [[], ["-Csymbol-mangling-version=v0"]]:
            with self.subTest(flags):
                self.run_tool("rustc", "-O", "-g", *flags, harness.PROGRAMS / "stacks/chain.rs",
                              env=home)
                self.record("./chain")
                self.assert_stacks(f"{START};main;std::rt::lang_start_internal;([^;]+;)*"
                                   "chain::main;chain::outer;<?chain::Wheel>?::turn;chain::spin",
                                   "--no-inline")

    def test_go(self):
        self.need_tool("go")
        for flags in [[], ["-buildmode=pie"]]:
            with self.subTest(flags):
                self.run_tool("go", "build", *flags, harness.PROGRAMS / "stacks/chain.go")
                self.record("./chain")
                stacks = self.assert_stacks(
                    r"runtime\.goexit[^;]*;(runtime\.main;main\.main|main\.main\.func1);"
                    r"main\.outer;main\.middle;main\.spin", "--no-inline")
                self.assertEqual(len(stacks), 2)

    def test_stripped_go(self):
        self.need_tool("go")
        self.run_tool("go", "build", "-ldflags=-s -w", harness.PROGRAMS / "stacks/chain.go")
        self.record("./chain")
        lines = self.assay("export", "--format", "folded").stdout.splitlines()
        hottest = sorted(lines, key=lambda line: int(line.rsplit(" ", 1)[1]))[-2:]
        self.assertEqual(sorted(line.count(";") for line in hottest), [5, 6])
        self.assertNotIn("[", "".join(hottest))


class CUnderPtrace(C):
    SAMPLER = "ptrace"


class OtherLanguagesUnderPtrace(OtherLanguages):
    SAMPLER = "ptrace"


if __name__ == "__main__":
    harness.main()
