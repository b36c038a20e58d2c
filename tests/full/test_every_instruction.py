"""Takes a sample at each instruction of a run, on both architectures, and checks every address of
its stack against the calls and returns that were really made."""
import contextlib
import struct

import harness
import madeup
from emulator import Emulator

FRAMES_BELOW = 4  # main, two of libc's, and _start


class X86:
    name, options = "x86_64", []
    register_count, sp, pc = 17, 7, 16
    mask = 0xff01ff  # the order of perf's registers is that of GDB's, but for the place of pc

    def sampled(self, registers):
        return registers[:8] + registers[16:] + registers[8:16]

    def return_address(self, emulator, registers):
        return struct.unpack("<Q", emulator.memory(registers[7], registers[7] + 8))[0]

    def was_call(self, emulator, before, after):
        return (after[7] == before[7] - 8 and
                2 <= self.return_address(emulator, after) - before[16] <= 7)


class Arm:
    name, options = "aarch64", ["-L", "/usr/aarch64-linux-gnu", "-cpu", "max,pauth-impdef=on"]
    register_count, sp, pc = 33, 31, 32
    mask = (1 << 33) - 1

    def sampled(self, registers):
        return registers

    def return_address(self, emulator, registers):
        return registers[30]

    def was_call(self, emulator, before, after):
        return after[30] == before[32] + 4 != after[32]


def has_returned(machine, now, address, sp, by_call):
    return now[machine.sp] >= sp and (now[machine.pc] == address or (sp and not by_call))


def follow(emulator, machine, trampoline):
    """Yields registers, the stack's bytes and the frames, until the present function returns.
    As in perf's output, a return address is given less one."""
    now = emulator.registers(machine.register_count)
    top, end = now[machine.sp] + 768, machine.return_address(emulator, now)
    callers = []  # of (address, sp, whether a call made it)
    while now[machine.pc] != end:
        yield now, emulator.memory(now[machine.sp], top), [now[machine.pc]] + [
            address - by_call for address, _, by_call in reversed(callers)]
        signal = emulator.step()
        before, now = now, emulator.registers(machine.register_count)
        if signal:
            callers += [(now[machine.pc], now[machine.sp], False), (trampoline, 0, False)]
            emulator.step(signal)
            now = emulator.registers(machine.register_count)
        elif machine.was_call(emulator, before, now):
            callers.append((machine.return_address(emulator, now), before[machine.sp], True))
        else:
            # The emulator takes a system call and the return after it in one step.
            while callers and has_returned(machine, now, *callers[-1]):
                callers.pop()


def recording(machine, mappings, steps):
    made = madeup.Recording(arch=machine.name)
    event = made.event(fields=madeup.BASIC | madeup.CALLCHAIN | madeup.REGS_USER |
                       madeup.STACK_USER, user_registers=machine.mask, stack_size=16384)
    for start, end, offset, path in mappings:
        made.mmap(1, start, end - start, path, offset)
    for time, (registers, stack, _) in enumerate(steps, 1):
        made.sample(event, time=time, ip=registers[machine.pc], stack=stack,
                    registers=machine.sampled(registers))
    return made


class Stepping(harness.Case):
    def run_program(self, machine, program):
        rows = [line.split() for line in self.run_tool("nm", program).stdout.splitlines()]
        symbols = {row[2]: int(row[0], 16) for row in rows if len(row) == 3}
        with contextlib.closing(Emulator(machine.name, program, machine.options)) as emulator:
            base = min(start for start, _, _, path in emulator.mappings() if path == str(program))
            base *= program.read_bytes()[16] == 3  # only ET_DYN moves
            emulator.run_to(base + symbols["follow"])
            return emulator.mappings(), list(follow(emulator, machine,
                                                    base + symbols["leave_handler"]))

    def check(self, machine, compiler, *flags):
        self.need_tool(f"qemu-{machine.name}")
        program = self.compile("stacks/stepped.c", *flags, compiler=compiler)
        mappings, steps = self.run_program(machine, program)
        recording(machine, mappings, steps).write(self.dir / "perf.data")
        printed = self.assay("script", "-F", "ip,sym", "--no-inline").stdout.strip().split("\n\n")
        self.assertEqual(len(printed), len(steps))
        self.assertGreater(len(steps), 500)
        self.assertEqual(printed[0].split()[-1], "_start")
        stacks = [[int(line.split()[0], 16) for line in sample.strip().splitlines()]
                  for sample in printed]
        below = stacks[0][1:]
        self.assertEqual(len(below), FRAMES_BELOW)
        wrong = {step[2][0]: f"{text}\nwanted {' '.join(f'{address:x}' for address in step[2])}"
                 for step, stack, text in zip(steps, stacks, printed) if stack != step[2] + below}
        self.assertFalse(wrong and f"{len(wrong)} places", "\n".join(list(wrong.values())[:8]))


class Aarch64(Stepping):
    CLANG = ["--target=aarch64-linux-gnu", "-fuse-ld=lld"]

    def test_gcc(self):
        self.check(Arm(), "aarch64-linux-gnu-gcc")

    def test_gcc_static_without_frame_pointers(self):
        self.check(Arm(), "aarch64-linux-gnu-gcc", "-static", "-fomit-frame-pointer")

    def test_gcc_with_signed_return_addresses(self):
        self.check(Arm(), "aarch64-linux-gnu-gcc", "-static", "-mbranch-protection=standard")

    def test_clang(self):
        self.check(Arm(), "clang", *self.CLANG)

    def test_clang_unoptimised(self):
        self.check(Arm(), "clang", *self.CLANG, "-O0", "-Wl,-z,now")


@harness.only_on("x86_64", "it needs compilers for x86-64")
class X86_64(Stepping):
    def test_gcc(self):
        self.check(X86(), "gcc")

    def test_gcc_static_with_debug_frame(self):
        self.check(X86(), "gcc", "-static", "-fno-asynchronous-unwind-tables")

    def test_clang_and_lld(self):
        self.check(X86(), "clang", "-fuse-ld=lld")

    def test_mold(self):
        self.check(X86(), "gcc", "-fuse-ld=mold", "-fcf-protection")


if __name__ == "__main__":
    harness.main()
