"""The report's layout and its call graphs, on stacks whose shares are known."""
import collections
import random
import re

import harness
import madeup

TEXT = 0xffffffff81000000
STACKS = {"main;parse;read": 5, "main;parse": 1, "main;eval;eval;read": 3, "idle": 1}


class Table(harness.Case):
    def write(self, stacks):
        """The functions are the kernel's, as a list of its symbols is all that names them."""
        names = sorted({name for stack in stacks for name in stack.split(";")})
        address = {name: TEXT + 0x100 * index
                   for index, name in enumerate(["_text", *names, "_etext"])}
        (self.dir / "symbols").write_text("".join(f"{at:x} T {name}\n"
                                                  for name, at in address.items()))
        made = madeup.Recording()
        event = made.event("cpu-clock", fields=madeup.BASIC | madeup.CALLCHAIN, period=250000)
        made.comm(1, "app")
        made.mmap(-1, TEXT, 0x100000, "[kernel.kallsyms]_text", offset=TEXT)
        for stack, count in stacks.items():
            chain = [address[name] + 8 for name in reversed(stack.split(";"))]
            for _ in range(count):
                made.sample(event, time=1000, ip=chain[0], chain=[madeup.KERNEL, *chain],
                            mode=madeup.MODE_KERNEL)
        made.write(self.dir / "perf.data")

    def setUp(self):
        super().setUp()
        self.write(STACKS)

    def lines(self, *args):
        text = self.assay("report", "--kallsyms", "symbols", *args).stdout
        return [line.rstrip() for line in text.strip("\n").splitlines()]

    def test_the_table(self):
        self.assertEqual(self.lines("-g", "none", "-n")[-8:], [
            "# Children      Self       Samples  Command  Shared Object      Symbol",
            "# ........  ........  ............  .......  .................  .........",
            "#",
            "    90.00%     0.00%             0  app      [kernel.kallsyms]  [k] main",
            "    80.00%    80.00%             8  app      [kernel.kallsyms]  [k] read",
            "    60.00%    10.00%             1  app      [kernel.kallsyms]  [k] parse",
            "    30.00%     0.00%             0  app      [kernel.kallsyms]  [k] eval",
            "    10.00%    10.00%             1  app      [kernel.kallsyms]  [k] idle"])

    def test_chosen_fields_and_limits(self):
        quiet = ["-q", "-g", "none", "-t", ";"]
        self.assertEqual(self.lines(*quiet, "--no-children", "-F", "sym,period,overhead",
                                    "--show-time-info", "--percent-limit", "50"),
                         ["[k] read;2000000;80.00%;0.002000"])
        self.assertEqual(self.lines(*quiet, "-s", "sym", "--max-stack", "1")[0],
                         "80.00%;80.00%;[k] read")
        self.assertEqual(self.lines(*quiet, "-s", "sym", "-S", "parse,idle"),
                         ["10.00%;10.00%;[k] idle", "10.00%;10.00%;[k] parse"])
        (self.dir / "list").write_bytes(b"\xef\xbb\xbfparse\r\n\r\nidle\r\n")
        self.assertEqual(self.lines(*quiet, "-s", "sym", "-S", "file://list",
                                    "--percentage", "relative"),
                         ["50.00%;50.00%;[k] idle", "50.00%;50.00%;[k] parse"])

    def test_colour_is_for_terminals_or_by_request(self):
        self.assertNotIn("\x1b", "".join(self.lines()))
        self.assertIn("\x1b[31m90.00%\x1b[m", "".join(self.lines("--stdio-color", "always")))

    def test_a_graph_from_the_caller_down(self):
        self.assertEqual(self.lines("-q", "-s", "sym")[:11], [
            "    90.00%     0.00%  [k] main",
            "            |",
            "            ---main",
            "               |",
            "               |--60.00%--parse",
            "               |          |",
            "               |           --50.00%--read",
            "               |",
            "                --30.00%--eval",
            "                          eval",
            "                          read"])

    def test_a_fractal_graph_from_the_callee_up(self):
        self.assertEqual(self.lines("-q", "-s", "sym", "--no-children", "-g", "fractal,40")[:8], [
            "    80.00%  [k] read",
            "            |",
            "            ---read",
            "               |",
            "               |--62.50%--parse",
            "               |          main",
            "               |",
            "                --37.50%--[...]"])

    def test_flat_stacks(self):
        self.assertEqual(self.lines("-q", "-s", "sym", "--no-children", "-g", "flat,0,1")[:7], [
            "    80.00%  [k] read",
            "            50.00%",
            "                read",
            "                parse",
            "                main",
            "",
            "    10.00%  [k] idle"])

    def test_a_graph_starts_at_its_row_however_deep_that_lies(self):
        trunk = [f"f{number}" for number in range(100)]
        self.write({";".join([*trunk[skipped:], leaf]): 1
                    for skipped in range(40) for leaf in ("left", "right")})
        for row in 39, 48, 64, 99:
            lines = self.lines("-q", "-s", "sym", "-g", "folded,0,count")
            at = next(at for at, line in enumerate(lines) if line.endswith(f"[k] f{row}"))
            self.assertCountEqual(lines[at + 1:at + 3], [f"40 {';'.join(trunk[row:])};{leaf}"
                                                         for leaf in ("left", "right")])
            lines = self.lines("-q", "-s", "sym", "-g", "folded,0,count,callee")
            at = next(at for at, line in enumerate(lines) if line.endswith(f"[k] f{row}"))
            self.assertCountEqual(lines[at + 1:at + 41], [
                f"2 {';'.join(reversed(trunk[skipped:row + 1]))}" for skipped in range(40)])

    def test_random_stacks_come_back_whole_in_both_orders(self):
        chance = random.Random(3)
        stacks = collections.Counter(";".join(chance.choices("aaabbc", k=chance.randint(1, 12)))
                                     for _ in range(2000))
        self.write(stacks)
        for order, step in ("caller", 1), ("callee", -1):
            lines = self.lines("-q", "-s", "comm", "-g", f"folded,0,count,{order}")[1:]
            self.assertEqual({";".join(stack.split(";")[::step]): int(count)
                              for count, stack in map(str.split, lines)}, stacks)
        rows = self.json("report", "--kallsyms", "symbols")["events"][0]["rows"]
        self.assertEqual({row["sym"]: row["children_samples"] for row in rows},
                         {name: sum(count for stack, count in stacks.items() if name in stack)
                          for name in "abc"})

    def many_stacks(self):
        """Enough for several workers to share each step. Some functions call only light ones."""
        chance = random.Random(4)
        names = [f"f{number}" for number in range(150)]
        stacks = collections.Counter()
        for _ in range(7000):
            stack = chance.choices(names, k=chance.randint(1, 6))
            stacks[";".join(stack + ["f0", "f1"] * (chance.random() < .05))] += 1
        return stacks

    def test_many_stacks_give_the_same_rows_with_any_jobs(self):
        stacks = self.many_stacks()
        self.write(stacks)
        self.assertEqual(self.lines("-g", "graph,0.02", "--jobs", "1"),
                         self.lines("-g", "graph,0.02", "--jobs", "3"))
        own, children = collections.Counter(), collections.Counter()
        for stack, count in stacks.items():
            own[stack.split(";")[-1]] += count
            children.update(dict.fromkeys(stack.split(";"), count))
        rows = self.json("report", "--kallsyms", "symbols", "--jobs", "3")["events"][0]["rows"]
        self.assertEqual({row["sym"]: (row["samples"], row["children_samples"]) for row in rows},
                         {name: (own[name], children[name]) for name in children})

    def related_stacks(self):
        """Each grows out of an earlier one, with recursion, so they share their callers."""
        chance = random.Random(5)
        names = [f"f{number}" for number in range(25)]
        stacks = [["f0"]]
        while len(stacks) < 7000:
            earlier = chance.choice(stacks)
            kept = earlier[:len(earlier) - chance.randint(0, min(3, len(earlier)))]
            stacks.append(kept + chance.choices(names, k=chance.randint(not kept, 5)))
        return collections.Counter(map(";".join, stacks))

    def check_graphs(self, stacks, order, jobs):
        self.write(stacks)
        below = collections.defaultdict(collections.Counter)
        for stack, count in stacks.items():
            frames = stack.split(";")
            leaf = frames[-1]
            frames = frames if order == "caller" else frames[::-1]
            for row in set(frames):
                shown = frames if row == leaf else frames[frames.index(row):]
                below[row].update({tuple(shown[:depth + 1]): count for depth in range(len(shown))})
        for threshold in 0.11, 0.51, 1.01:
            text = "\n".join(self.lines("-q", "-s", "sym", "--children", "--jobs", jobs,
                                        "-g", f"graph,{threshold},count,{order}"))
            graphs = dict(re.findall(r"\[k\] (\w+)(.*?)(?=\[k\]|\Z)", text, re.DOTALL))
            self.assertCountEqual(graphs, below)
            for row, graph in graphs.items():
                heavy = [(count, way[-1]) for way, count in below[row].items()
                         if count >= threshold * 70]
                self.assertCountEqual(re.findall(r"f\d+", graph), [name for _, name in heavy],
                                      (row, threshold))
                for count, name in re.findall(r"--(\d+)--(\w+)", graph):
                    self.assertIn((int(count), name), heavy)

    def test_a_graph_has_every_branch_that_reaches_the_threshold(self):
        self.check_graphs(self.many_stacks(), "caller", "2")

    def test_stacks_with_the_same_callers_keep_their_own_weights(self):
        for order, jobs in ("caller", "1"), ("caller", "3"), ("callee", "3"):
            with self.subTest(order=order, jobs=jobs):
                self.check_graphs(self.related_stacks(), order, jobs)


if __name__ == "__main__":
    harness.main()
