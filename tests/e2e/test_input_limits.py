"""Input past a limit is refused or contained, in bounded memory."""
import sys

import madeup
from harness import ASSAY, Case, main
from madeup import Recording

SANITIZED = any(name in ASSAY.read_bytes() for name in (b"__asan_init", b"__tsan_init"))
BLOCK = 1 << 17


class Limits(Case):
    def capped(self, data, status):
        """A sanitizer needs more address space than any cap allows."""
        (self.dir / "perf.data").write_bytes(data)
        cap = "" if SANITIZED else "ulimit -v 600000; "
        return self.run_tool("sh", "-c", cap + 'exec "$0" data stat --jobs 1', ASSAY, status=status)

    def setUp(self):
        super().setUp()
        self.made = Recording()
        self.event = self.made.event()

    def patched(self, offset, value):
        self.made.sample(self.event, time=1)
        data = self.made.as_file()
        return data[:offset] + self.made.pack("Q", value) + data[offset + 8:]

    def filler(self, blocks):
        """Unknown records of 2056 bytes of 8 each, in four bytes for each block."""
        size = BLOCK // 2056 * 2056
        return madeup.zstd_block(1, size, b"\x08") * blocks

    def test_no_number_in_the_header_sizes_an_allocation(self):
        for offset in [*range(8, 104, 8), 240, 248]:
            for value in (2**31, 2**40, 2**64 - 1):
                done = self.capped(self.patched(offset, value), None)
                self.assertIn(done.returncode, (0, 1), (offset, value, done.stderr))
                self.assertNotIn("memory", done.stderr)

    def test_too_many_events(self):
        for _ in range(16384):
            self.made.event()
        attr = self.made.framed(64, 0, self.made.attr(self.event))
        for data in (self.made.as_file(), b"PERFILE2" + self.made.pack("Q", 16) + attr * 16385):
            self.assertIn("limit of 16384 events", self.capped(data, 1).stderr)

    def test_too_many_ids(self):
        data = self.patched(248, 8 * (2**22 + 1)) + bytes(8 * 2**22)
        self.assertIn("limit of 4194304 event ids", self.capped(data, 1).stderr)

    def test_a_compressed_record_that_expands_without_end(self):
        bomb = self.made.compressed_record(81, madeup.ZSTD_FRAME_START + self.filler(16000))
        self.assertIn("limit of 256 MiB", self.capped(self.made.as_pipe() + bomb, 1).stderr)

    def test_a_payload_that_is_not_there(self):
        trace = self.made.framed(71, 0, self.made.words([2**30, 0, 0, 0, 0]))
        done = self.assay("data", "stat", "-i", "-", input=self.made.as_pipe() + trace, text=False)
        self.assertIn(b"truncated", done.stderr)

    def test_rounds_too_large_to_hold_are_given_early(self):
        self.made.sample(self.event, time=5)
        sample = self.made.records.pop()
        piece = (madeup.zstd_block(0, len(sample), sample) + self.filler(2)) * 500
        records = [self.made.compressed_record(81, start + piece)
                   for start in [madeup.ZSTD_FRAME_START] + [b""] * 5]
        done = self.capped(self.made.as_pipe() + b"".join(records), 0)
        self.assertIn("rounds too large to sort", done.stderr)
        self.assertRegex(done.stdout, r"SAMPLE events: +3000\n")

    def test_a_large_file_without_rounds_stays_out_of_memory(self):
        self.only_where(not SANITIZED, "a sanitizer has memory of its own")
        made = Recording()
        event = made.event(fields=madeup.BASIC | madeup.STACK_USER, stack_size=8192)
        made.sample(event, time=5, stack=b"")
        sample = made.records.pop()
        with (self.dir / "perf.data").open("wb") as file:
            file.write(made.as_pipe())
            file.writelines([sample] * 25000)
        # A fresh interpreter, because a child's peak starts at its parent's.
        peak = ("import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
                "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)")
        text = self.run_tool(sys.executable, "-c", peak, ASSAY, "data", "stat").stdout
        self.assertRegex(text, r"SAMPLE events: +25000\n")
        self.assertLess(int(text.split()[-1]), 60 * 1024)


if __name__ == "__main__":
    main()
