"""Stacks whose callers lie beyond the kernel's copy, and code that has moved."""
import pathlib

import harness
import recording
from stack_checks import LIBC, START, StackCase

OUTER = f"{START};main;outer"
FRAME_POINTERS = ["-fno-omit-frame-pointer", "-mno-omit-leaf-frame-pointer"]


class Beyond(StackCase):
    def play(self, scene, *flags, how=("-g",)):
        self.record(self.compile("stacks/beyond.c", "-fno-stack-clash-protection", *flags), scene,
                    how=how)

    def test_frames_larger_than_any_copy(self):
        self.play("large", *FRAME_POINTERS)
        self.assert_stacks(".*;main;outer;large;inner_large;large;spin")

    def test_an_untouched_array_with_frame_pointers(self):
        self.play("untouched", *FRAME_POINTERS)
        self.assert_stacks(".*;main;outer;untouched;spin")

    def test_a_chain_that_skips_a_caller_is_not_followed(self):
        self.play("frameless", *FRAME_POINTERS)
        self.assert_stacks(r"\[stack copy too short\];frameless;large;spin")

    @harness.only_on("x86_64", "the program holds x86-64 assembly")
    def test_the_cure_for_a_short_copy_is_one_not_yet_tried(self):
        program = self.compile("stacks/scenes.c", "-pthread")
        for size, cure in ("32768", "auto,65528"), ("65528", "--sampler ptrace"):
            said = self.assay("record", "--call-graph", f"auto,{size}", program, "large-frame")
            self.assertRegex(said.stderr, f"stacks are complete; .*{cure}")

    def test_a_handler_on_its_own_stack(self):
        for sampler in "perf", "ptrace":
            self.play("signal-stack", *FRAME_POINTERS, how=("-g", "--sampler", sampler))
            self.assert_stacks(f".*;main;outer;interrupted;{LIBC};handler;spin")

    def test_the_ptrace_sampler_needs_no_frame_pointers(self):
        for scene, pattern in (("untouched", "untouched"), ("large", "large;inner_large;large")):
            with self.subTest(scene):
                self.play(scene, how=("-g", "--sampler", "ptrace"))
                self.assert_stacks(f"{OUTER};{pattern};spin")

    @harness.only_on("x86_64", "the program aligns its text for x86-64's huge pages")
    def test_text_that_moved_to_huge_pages(self):
        self.record(self.compile("stacks/moved.c", "-no-pie"))
        self.assert_stacks(f"{START};main;outer;spin")


class Asleep(recording.Case):
    def test_a_sleeper_in_code_with_frame_pointers(self):
        program = self.start(self.compile("stacks/beyond.c", "-O0"), "asleep")
        program.stdout.readline()
        self.wait_until(lambda: ") S " in pathlib.Path(f"/proc/{program.pid}/stat").read_text())
        for sampler in "perf", "ptrace":
            with self.subTest(sampler):
                self.record("--off-cpu", "--sampler", sampler, "-p", program.pid,
                            "--duration", "0.2")
                waits = self.assay("export", "--format=folded", "-e", "offcpu-time").stdout
                self.assertRegex(waits, rf"\Abeyond;{OUTER};asleep;.*\n\Z")


if __name__ == "__main__":
    harness.main()
