"""Stacks through unusual frames, and each reason why a stack can end early."""
import re

import harness
from stack_checks import LIBC, START, StackCase

MAIN = f"{START};main"


@harness.only_on("x86_64", "the program holds x86-64 assembly")
class Scenes(StackCase):
    def play(self, scene, how=("-g",)):
        self.record(self.compile("stacks/scenes.c", "-fno-builtin", "-pthread",
                                 "-fno-stack-clash-protection"), scene, how=how)

    def check(self, scene, pattern, how=("-g",), **options):
        self.play(scene, how)
        return self.assert_stacks(pattern, "--no-inline", **options)

    def test_unwinding_in_step_gives_the_frames_of_the_full_walk(self):
        """Analysis walks several copies at once where it can; a conversion never does."""
        self.need_sampling()
        program = self.compile("stacks/scenes.c", "-fno-builtin", "-pthread")
        scenes = "signal stubs vdso generated framed-assembly thread coroutine deep large-frame"
        self.perf("record", "-N", "--call-graph", "dwarf", "-e", "cpu-clock:u", "-F", "2000",
                  "-o", "perf.data", "sh", "-c", f"for s in {scenes}; do {program} $s; done")
        self.assay("data", "convert", "--unwind", "-o", "unwound.data")
        self.assertGreater(len(self.stacks()), 8)
        for view in ("export", "--format", "folded"), ("script", "-F", "time,ip,sym"):
            # As in perf, only a copy's return addresses are shown one byte back.
            texts = [re.sub(r"(?m)^\t *\w+ ", "", self.assay(*view, "-i", file).stdout)
                     for file in ("perf.data", "unwound.data")]
            self.assertEqual(*texts)

    def test_signal_handler(self):
        self.check("signal", f"{MAIN};take_signal(;{LIBC}){{2,4}};handler;spin")

    def test_stubs(self):
        stacks = self.check("stubs", f"{MAIN};call_stubs(;[^;]+)?", through="labs|call_stubs$")
        self.assertTrue(any(stack.endswith(";labs@plt") for stack in stacks), stacks)

    def test_vdso(self):
        stacks = self.check("vdso", f"{MAIN};call_vdso(;[^;]+)*", through="clock_gettime|call_vdso")
        self.assertTrue(any(";clock_gettime;" in stack for stack in stacks), stacks)

    def test_generated_code(self):
        self.check("generated", f"{MAIN};call_generated_code;[^;]+;spin")

    def test_assembly_with_a_frame_pointer(self):
        self.check("framed-assembly", f"{MAIN};framed_assembly;spin")

    def test_thread(self):
        self.check("thread", f"{LIBC};{LIBC};worker;spin")

    def test_coroutine(self):
        self.check("coroutine", f"{LIBC};coroutine;spin")

    def test_a_thousand_frames(self):
        self.check("deep", f"{MAIN}(;descend){{1000}};spin")

    def test_copy_too_short(self):
        self.check("large-frame", r"\[stack copy too short\];large_frame;spin")

    def test_untouched_pages(self):
        self.check("untouched-frame", r"\[stack unreadable\];large_frame;spin")

    def test_no_rules(self):
        self.check("bare-assembly", r"\[no unwind rules for scenes\];bare_assembly;spin")

    def test_no_mapping(self):
        self.check("lost-return", r"\[no mapping at this address\];[^;]+;lost_return;spin")

    def test_corrupt(self):
        self.check("lost-frame", r"\[stack corrupt\];lost_frame;spin")

    def test_too_deep(self):
        self.check("too-deep", r"\[stack too deep\](;descend){4095};spin",
                   how=("--call-graph", "dwarf,65000"))

    def test_another_stack(self):
        self.check("signal-stack", rf"\[callers on another stack\];{LIBC};{LIBC};handler;spin")


class Files(StackCase):
    CHAIN = f"{MAIN};outer;middle;inlined;spin"

    def record_with_perf(self, program):
        self.need_sampling()
        self.perf("record", "-N", "--call-graph", "dwarf", "-e", "cpu-clock:u", "-F", "1000",
                  "-o", "perf.data", program)

    def test_a_recording_by_perf(self):
        self.record_with_perf(self.compile("stacks/chain.c"))
        self.assert_stacks(self.CHAIN)
        self.assertEqual(self.stacks("--jobs", "1"), self.stacks("--jobs", "8"))

    def test_binary_missing(self):
        program = self.compile("stacks/chain.c")
        self.record_with_perf(program)
        program.unlink()
        self.assert_stacks(r"\[binary missing: chain\];0x.*", through="missing|spin")

    def test_a_rebuilt_binary_lends_no_rules(self):
        self.record_with_perf(self.compile("stacks/chain.c"))
        self.compile("stacks/chain.c", "-O0")
        self.assert_stacks(r"\[binary missing: chain\];0x.*", through="missing|spin")


if __name__ == "__main__":
    harness.main()
