"""The rarer options of perf script."""
import random
import struct

import madeup
from harness import ASSAY, Case, main


class Options(Case):
    def setUp(self):
        super().setUp()
        self.made = madeup.Recording()
        self.events = {name[0]: self.made.event(name)
                       for name in ("page-faults", "cycles", "instructions")}
        self.made.comm(1, "a-long-thread-name"[:15])

    def samples(self, letters):
        for number, letter in enumerate(letters, 1):
            self.made.sample(self.events[letter], time=number * 1000, ip=0x1000 + number)
        self.made.write(self.dir / "perf.data")

    def numbers(self, *options):
        text = self.assay("script", "-F", "ip", *options).stdout
        return [int(word, 16) - 0x1000 for word in text.split()]

    def test_switching_on_and_off(self):
        self.samples("cpcpicpc")
        between = ("--switch-on", "page-faults", "--switch-off", "instructions")
        self.assertEqual(self.numbers(*between), [3, 4, 8])
        self.assertEqual(self.numbers(*between, "--show-on-off-events"), [2, 3, 4, 5, 7, 8])
        self.assertEqual(self.numbers("--switch-off", "instructions"), [1, 2, 3, 4])
        self.assertIn("did you mean 'cycles'",
                      self.assay("script", "--switch-on", "cycle", status=1).stderr)

    def test_addresses(self):
        self.samples("cccccc")
        self.assertEqual(self.numbers("-S", "0x1002,main,1005"), [2, 5])
        self.assertEqual(self.numbers("-S", "0x1002", "--addr-range", "3"), [2, 3, 4])
        self.assay("script", "-S", "main", "--addr-range", "3", status=1)

    def test_a_file_for_each_event(self):
        self.samples("cpc")
        self.assertEqual(self.numbers("--per-event-dump"), [])
        self.assertEqual({path.name: path.read_text().split() for path in self.dir.glob("*.dump")},
                         {"perf.data.cycles.dump": ["1001", "1003"],
                          "perf.data.page-faults.dump": ["1002"]})

    def test_narrow_columns(self):
        self.samples("c")
        self.assertEqual(self.assay("script", "-L", "-F", "comm,cpu").stdout, "a-long-t   0 \n")

    def test_file_order_and_misordered_samples(self):
        for time in (5000, 4000, None, 6000, None, 7000, None, 1000):
            if time:
                self.made.sample(self.events["c"], time=time)
            else:
                self.made.end_round()
        self.made.write(self.dir / "perf.data")
        lines = self.assay("script", "--dump-unsorted-raw-trace").stdout.splitlines()
        self.assertEqual([line.split()[1] for line in lines if "RECORD_SAMPLE" in line],
                         ["5000", "4000", "6000", "7000", "1000"])
        self.assertEqual(self.assay("script", "--debug-mode").stdout, "Misordered timestamps: 1\n")

    def test_text_pokes(self):
        self.made.side_band(20, struct.pack("<QHH3B", 0xabc, 1, 2, 0xcc, 0x66, 0x90), time=5)
        self.samples("")
        self.assertRegex(self.assay("script", "--show-text-poke-events").stdout,
                         r"TEXT_POKE abc old len 1 new len 2\s+Old bytes: cc\s+New bytes: 66 90\n")

    def test_stack_ends_at_a_function(self):
        self.need_sampling()
        program = self.compile("calls.c", "-nostdlib", "-static", "-fno-stack-protector")
        self.assay("record", "-g", "-e", "cpu-clock:u", program)
        stacks = [stack.split()[1::2] for stack in self.assay(
            "script", "-F", "ip,sym", "--no-inline", "--stop-bt", "outer").stdout.split("\n\n")]
        self.assertEqual({stack[-1] for stack in stacks if "outer" in stack}, {"outer"})

    def test_stacks_that_share_their_outer_frames(self):
        """Also those too deep, or with too much text, to be remembered whole."""
        made, rng = madeup.Recording(), random.Random(1)
        event = made.event("cpu-clock", fields=madeup.IP | madeup.TID | madeup.TIME
                           | madeup.CALLCHAIN)
        for pid in range(1, 7):
            made.mmap(pid, 0x1000 * pid, 0x1000, "/gone/" + "x" * (1 if pid % 2 else 200))
        stacks, wanted = {pid: [] for pid in range(1, 7)}, []
        for time in range(1, 400):
            pid = rng.randint(1, 6)
            stack = stacks[pid] = [0x1000 * pid + rng.randint(1, 9) for _ in range(
                rng.choice((1, 3, 200)))] + stacks[pid][rng.choice((0, 2, 300)):][-400:]
            made.sample(event, pid, time, stack[0], chain=[2**64 - 512, *stack])
            wanted.append([address % 0x1000 for address in stack])
        made.write(self.dir / "perf.data")
        for jobs in 1, 3:
            text = self.assay("script", "-F", "ip,dso", "--jobs", jobs).stdout
            self.assertEqual([[int(word, 16) % 0x1000 for word in stack.split()[::2]]
                              for stack in text.strip().split("\n\n")], wanted)

    def test_missing_addresses_in_the_words_that_perf2bolt_looks_for(self):
        self.samples("c")
        (self.dir / "perf").symlink_to(ASSAY)
        said = self.run_tool("./perf", "script", "-F", "pid,event,addr,ip", status=1).stderr
        self.assertRegex(said, "Samples for '.*' event do not have ADDR attribute set. "
                               "Cannot print 'addr' field.")


if __name__ == "__main__":
    main()
