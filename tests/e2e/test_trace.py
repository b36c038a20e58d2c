"""`assay trace`, beside strace."""
import json
import signal

import harness
import recording

# A 32-bit program needs no 32-bit libraries if it makes its calls itself: getpid, then exit.
NARROW = (".globl _start\n_start: mov $20, %eax\nint $0x80\n"
          "mov $1, %eax\nxor %ebx, %ebx\nint $0x80\n")


class Trace(recording.Case):
    def setUp(self):
        super().setUp()
        self.need_root()
        self.program = self.compile("syscalls.c")

    def totals(self, *args, status=7):
        self.assay("trace", "-s", "--json", "-o", "totals", *args, status=status)
        return json.loads((self.dir / "totals").read_text())

    def counts(self, *args, **options):
        return {row["name"]: (row["calls"], row["errors"])
                for row in self.totals(*args, **options)["syscalls"]}

    def test_counts_equal_those_of_strace(self):
        self.need_tool("strace")
        self.run_tool("strace", "-f", "-c", "-U", "name,calls,errors", "-o", "table", self.program,
                      status=7)
        lines = (self.dir / "table").read_text().splitlines()[2:-2]
        rows = [line.split() + ["0"] for line in lines]
        theirs = {row[0]: (int(row[1]), int(row[2])) for row in rows}
        self.assertEqual(theirs["write"], (25, 0))
        self.assertEqual(self.counts(self.program), theirs)

    def test_lines(self):
        lines = self.assay("trace", "-e", "write,open*,exit_group", self.program, status=7).stderr
        self.assertEqual(lines.count("count: 3) = 3\n"), 25)
        self.assertRegex(lines, r"\( *[\d.]+ ms\): syscalls/\d+ openat\(dfd: -100, filename: "
                                r'(0x\w+|"/no/such/file"), flags: 0, .* = -1 ENOENT')
        self.assertRegex(lines, r"exit_group\(error_code: 7\) = \?\n")
        self.assertNotIn("mmap", lines)

    def test_filters(self):
        slow = self.totals("--duration", "45", self.program)["syscalls"]
        self.assertIn("clock_nanosleep", [row["name"] for row in slow])
        self.assertGreaterEqual(min(row["max_ns"] for row in slow), 45 * 10**6)
        failed = self.counts("--failure", "-e", "!access", self.program)
        self.assertFalse({"write", "access"} & set(failed))
        self.assertGreaterEqual(failed["openat"][1], 3)
        self.assertIn("did you mean 'write'",
                      self.assay("trace", "-e", "wrte", "true", status=1).stderr)

    def test_loss_is_stated(self):
        totals = self.totals("-e", "write", "-m", "1", self.program, "20000")
        self.assertGreaterEqual(totals["syscalls"][0]["calls"] + totals["lost"], 20000)
        self.assertGreater(totals["lost"], 0)

    def test_running_process_until_interrupted(self):
        process = self.start("sh", "-c", "while read line; do echo $line; done")
        tracer = self.start(harness.ASSAY, "trace", "-S", "-e", "write", "-o", "lines", "-p",
                            process.pid)
        self.wait_until((self.dir / "lines").exists)
        for _ in range(5):
            process.stdin.write("hello\n")
            process.stdout.readline()
        self.wait_until(lambda: (self.dir / "lines").read_text().count("= 6\n") == 5)
        tracer.send_signal(signal.SIGINT)
        self.finish(tracer)
        self.assertRegex((self.dir / "lines").read_text(), r"\nwrite +5 +0 ")

    def test_recording(self):
        self.assay("record", "-e", "raw_syscalls:*", self.program, status=7)
        self.assertEqual(self.counts("-i", "perf.data", status=0)["write"], (25, 0))

    @harness.only_on("x86_64", "the program is in i386 assembly")
    def test_32_bit_program_has_other_numbers(self):
        (self.dir / "narrow.s").write_text(NARROW)
        self.run_tool("gcc", "-m32", "-nostdlib", "-static", "narrow.s", "-o", "narrow")
        self.only_where(self.run_tool("sh", "-c", "./narrow", status=None).returncode == 0,
                        "the kernel runs no 32-bit programs")
        self.assertEqual(self.counts("./narrow", status=0), {"execve": (1, 0), "getpid": (1, 0)})


if __name__ == "__main__":
    harness.main()
