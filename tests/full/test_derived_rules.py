"""The test of every instruction, for programs that have no CFI at all, not even in their C library.
A stack may end early there, and say so; what it has must be right."""
import contextlib
import re
import struct

import harness
from emulator import Emulator
from test_every_instruction import X86, Arm, follow, recording

ROOT_MARK = 0xffffffffffffa000
# gcc-multilib, which links <asm/...> for -m32, conflicts with the cross compilers.
M32 = ["-m32", "-idirafter", "/usr/include/x86_64-linux-gnu"]


class I386:
    name, options = "i386", []
    register_count, sp, pc = 9, 4, 8
    mask = 0x1ff

    def sampled(self, registers):
        return [registers[number] for number in (0, 3, 1, 2, 6, 7, 5, 4, 8)]

    def return_address(self, emulator, registers):
        return struct.unpack("<I", emulator.memory(registers[4], registers[4] + 4))[0]

    def was_call(self, emulator, before, after):
        # A call to the next instruction only fetches the pc.
        return (after[4] == before[4] - 4 and after[8] != before[8] + 5 and
                2 <= self.return_address(emulator, after) - before[8] <= 7)


class Stepping(harness.Case):
    def steps(self, machine, program):
        rows = [line.split() for line in self.run_tool("nm", program).stdout.splitlines()]
        symbols = {row[2]: int(row[0], 16) for row in rows if len(row) == 3}
        with contextlib.closing(Emulator(machine.name, program, machine.options)) as emulator:
            emulator.run_to(symbols["follow"])
            return list(follow(emulator, machine, symbols["leave_handler"]))

    def unwound(self, machine, program, steps):
        """For each step, its addresses and whether they count as complete."""
        segments = re.findall(r"LOAD +(\w+) (\w+) \w+ (\w+) \w+ R E",
                              self.run_tool("readelf", "-lW", program).stdout)
        mappings = [(int(start, 16), int(start, 16) + int(size, 16), int(offset, 16), str(program))
                    for offset, start, size in segments]
        recording(machine, mappings, steps).write(self.dir / "perf.data")
        printed = self.assay("script", "-F", "ip,sym", "--no-inline").stdout.strip().split("\n\n")
        self.assertEqual(len(printed), len(steps))
        stacks = [[int(line.split()[0], 16) for line in sample.strip().splitlines()]
                  for sample in printed]
        return [([address for address in stack if address < ROOT_MARK], stack[-1] < ROOT_MARK)
                for stack in stacks]

    def check_file(self, machine, program, steps, least_complete):
        stacks = self.unwound(machine, program, steps)
        below = stacks[0][0][1:]
        self.assertGreaterEqual(len(below), 2)
        wrong, whole = {}, 0
        for (_, _, frames), (stack, is_complete) in zip(steps, stacks):
            wanted = frames + below
            whole += is_complete
            if stack != (wanted if is_complete else wanted[:len(stack)]):
                wrong[frames[0]] = (f"got {' '.join(f'{at:x}' for at in stack)} ({is_complete}), "
                                    f"wanted {' '.join(f'{at:x}' for at in wanted)}")
        self.assertFalse(wrong and f"{len(wrong)} places", "\n".join(list(wrong.values())[:8]))
        self.assertGreaterEqual(100 * whole / len(steps), least_complete,
                                {f"{stack[-1]:x}" for stack, done in stacks if not done})

    def check(self, machine, compiler, *flags, objcopy="objcopy", least_complete=98, stages=2):
        self.need_tool(f"qemu-{machine.name}")
        program = self.compile("stacks/stepped.c", "-static", *flags, compiler=compiler)
        steps = self.steps(machine, program)
        self.assertGreater(len(steps), 500)
        with self.subTest("as built"):
            self.check_file(machine, program, steps, 100)
        for name, options in [("no CFI", ["-R", ".eh_frame", "-R", ".eh_frame_hdr", "-g"]),
                              ("no symbols either", ["-S"])][:stages]:
            self.run_tool(objcopy, *options, program)
            with self.subTest(name):
                self.check_file(machine, program, steps, least_complete)


class Aarch64(Stepping):
    OBJCOPY = "aarch64-linux-gnu-objcopy"

    def test_gcc(self):
        self.check(Arm(), "aarch64-linux-gnu-gcc", objcopy=self.OBJCOPY)

    def test_gcc_without_frame_pointers(self):
        self.check(Arm(), "aarch64-linux-gnu-gcc", "-fomit-frame-pointer",
                   "-mbranch-protection=standard", objcopy=self.OBJCOPY)

    def test_clang(self):
        self.check(Arm(), "clang", "--target=aarch64-linux-gnu", "-fuse-ld=lld",
                   "-fomit-frame-pointer", objcopy=self.OBJCOPY)


@harness.only_on("x86_64", "it needs compilers for x86")
class X86Family(Stepping):
    def test_musl(self):
        self.check(X86(), "musl-gcc")

    def test_gcc_for_size_with_stack_probes(self):
        self.check(X86(), "gcc", "-Os", "-fstack-clash-protection", "-fstack-protector-all",
                   least_complete=95)  # no rule is derived while a frame is being realigned

    def test_clang(self):
        self.check(X86(), "clang")

    def test_i386(self):
        # Its calls need not align the stack, so without symbols few rules can be confirmed.
        self.check(I386(), "gcc", *M32, stages=1)

    def test_i386_with_frame_pointers(self):
        self.check(I386(), "gcc", *M32, "-O0", stages=1)


if __name__ == "__main__":
    harness.main()
