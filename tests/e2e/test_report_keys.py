"""The report's sort keys, weights and filters, on recordings whose answers are known."""
import harness
import madeup
from madeup import BASIC, CALLCHAIN

TEXT = 0xffffffff81000000
FUNCTIONS = ["main", "parse", "eval", "read", "serial", "parallel", "start_thread"]
ADDRESS = {name: TEXT + 0x100 * index for index, name in enumerate(["_text", *FUNCTIONS, "_etext"])}
MS = 1000000


class Made(harness.Case):
    """The functions are the kernel's, as a list of its symbols is all that names them."""

    def begin(self, name="cpu-clock", fields=BASIC | CALLCHAIN, **more):
        (self.dir / "symbols").write_text("".join(f"{at:x} T {name}\n"
                                                  for name, at in ADDRESS.items()))
        self.made = madeup.Recording(cpus=2)
        self.event = self.made.event(name, fields=fields, period=MS, **more)
        self.made.comm(1, "app")
        self.made.mmap(-1, TEXT, 0x100000, "[kernel.kallsyms]_text", offset=TEXT)
        self.time = 1000 * MS

    def add(self, stack, count=1, event=None, **more):
        chain = [ADDRESS[name] + 8 for name in reversed(stack.split(";"))]
        for _ in range(count):
            self.made.sample(event or self.event, time=self.time, ip=chain[0],
                             chain=[madeup.KERNEL, *chain], mode=madeup.MODE_KERNEL, **more)
            self.time += MS

    def run_on_it(self, *args, **options):
        self.made.write(self.dir / "perf.data")
        return self.assay(*args, "--kallsyms", "symbols", **options)

    def events(self, *args):
        self.made.write(self.dir / "perf.data")
        return self.json("report", "--kallsyms", "symbols", *args)["events"]

    def column(self, keys, *args, of="samples"):
        rows = self.events("--no-children", "-s", keys, *args)[0]["rows"]
        return {";".join(str(row[key]) for key in keys.split(",")): row[of] for row in rows}

    def lines(self, *args, command=("report",)):
        text = self.run_on_it(*command, "-q", "-g", "none", *args).stdout
        return [line.rstrip() for line in text.splitlines() if line]


class Stacks(Made):
    def setUp(self):
        super().setUp()
        self.begin()
        self.add("main;parse;read", 5)
        self.add("main;parse")
        self.add("main;eval;read", 3)
        self.add("serial")

    def test_focus_and_ignore(self):
        self.assertEqual(self.column("sym", "--focus", "parse"), {"read": 5, "parse": 1})
        self.assertEqual(self.column("sym", "--ignore", "^pa", "--ignore", "serial"), {"read": 3})
        self.assertEqual(self.column("sym", "--focus", "main", "--ignore", "read"), {"parse": 1})
        # A marker's brackets are no character class.
        self.assertEqual(self.column("sym", "--focus", "[blocked]|eval"), {"read": 3})
        self.assertEqual(self.lines("--no-children", "-s", "sym", "--focus", "eval"),
                         ["    30.00%  [k] read"])
        self.assertIn("not a valid regular",
                      self.run_on_it("report", "--focus", "(", status=1).stderr)

    def test_focus_in_the_other_views(self):
        folded = self.run_on_it("export", "--format", "folded", "--focus", "eval").stdout
        self.assertEqual(folded, "app;main;eval;read 3\n")
        script = self.run_on_it("script", "-F", "comm", "--focus", "eval").stdout
        self.assertEqual(script.split(), ["app"] * 3)

    def test_parent(self):
        self.assertEqual(self.column("parent", "-p", "parse|eval|main"),
                         {"parse": 6, "eval": 3, "[other]": 1})
        self.assertEqual(self.lines("--no-children", "-s", "sym", "-p", "eval", "-x", "-t", ","),
                         ["30.00%,[k] read,eval"])

    def test_ignore_callees(self):
        self.assertEqual(self.column("sym", "--ignore-callees", "parse"),
                         {"parse": 6, "read": 3, "serial": 1})

    def test_symbol_filter_and_unresolved(self):
        self.assertEqual(self.column("sym", "--symbol-filter", "se"), {"parse": 1, "serial": 1})
        for _ in range(10):
            self.made.sample(self.event, time=self.time, ip=0x1234, chain=[madeup.USER, 0x1234])
        self.assertEqual(self.lines("--no-children", "-s", "sym", "-U")[0], "    80.00%  [k] read")
        self.assertEqual(self.lines("--no-children", "-s", "dso", "--show-cpu-utilization", "-t",
                                    ","),
                         ["50.00%,50.00%,0.00%,[kernel.kallsyms]", "50.00%,0.00%,50.00%,[unknown]"])

    def test_hierarchy(self):
        self.made.comm(2, "other")
        self.add("read", 10, pid=2)
        self.add("eval", 5, pid=2)
        self.assertEqual(self.lines("-H", "-s", "comm,sym", "--percent-limit", "5"), [
            "    60.00%  other",
            "       40.00%  [k] read",
            "       20.00%  [k] eval",
            "    40.00%  app",
            "       32.00%  [k] read"])

    def test_time_steps_come_in_order(self):
        self.assertEqual(self.lines("--no-children", "-s", "time,sym", "--time-quantum", "4ms",
                                    "-F",
                                    "sample", "-t", ","),
                         ["4,1.000000,[k] read", "3,1.004000,[k] read", "1,1.004000,[k] parse",
                          "1,1.008000,[k] read", "1,1.008000,[k] serial"])

    def test_the_heading_follows_the_filters(self):
        def heading(*args):
            return self.run_on_it("report", "-g", "none", *args).stdout
        self.assertIn("Complete stacks: 90.0% (9 of 10,", heading())
        self.assertIn("Complete stacks: 100.0% (3 of 3,", heading("--focus", "eval"))
        self.assertRegex(heading("--time", "1.008,"), r"Samples: 2 of[^!]*stacks: 50.0% \(1 of 2,")

    def test_fixed_widths(self):
        self.assertEqual(self.lines("--no-children", "-w", "7,2,4")[0],
                         "   80.00%  ap  [ker  [k] read")


class Latency(Made):
    def setUp(self):
        super().setUp()
        self.begin(context_switch=1)
        self.made.switch(1, out=False, time=self.time)
        self.add("serial", 100)
        self.made.switch(1, tid=2, out=False, time=self.time, cpu=1)
        for _ in range(100):
            self.add("parallel")
            self.time -= MS
            self.add("parallel", tid=2, cpu=1)
        self.made.exit(1, tid=2, time=self.time, cpu=1)

    def test_the_serial_part_has_a_third_of_the_cpu_and_half_of_the_latency(self):
        self.assertEqual(self.lines("--latency", "--no-children", "-s", "sym", "-t", ","),
                         ["50.00%,66.67%,[k] parallel", "50.00%,33.33%,[k] serial"])
        self.assertEqual(self.column("sym", "--latency", of="latency_ns"),
                         {"serial": 100 * MS, "parallel": 100 * MS})
        self.assertEqual(self.column("sym", "--latency", of="scaled"),
                         self.column("sym", of="scaled"))

    def test_parallelism(self):
        self.add("main", 7)
        self.assertEqual(self.column("parallelism"), {"1": 107, "2": 200})
        self.assertEqual(self.column("sym", "--parallelism", "1"), {"serial": 100, "main": 7})

    def test_it_needs_context_switches(self):
        self.begin()
        self.add("main")
        self.assertIn("record with --latency",
                      self.run_on_it("report", "--latency", status=1).stderr)


class Keys(Made):
    def test_cgroups(self):
        self.begin(fields=BASIC | madeup.CGROUP)
        for number, path in (7, b"/web"), (8, b"/db"):
            self.made.side_band(19, self.made.pack("Q", number) + path + b"\0")
        self.add("main", 3, cgroup=7)
        self.add("read", 2, cgroup=8)
        self.add("read", cgroup=9)
        self.assertEqual(self.column("cgroup"), {"/web": 3, "/db": 2, "[cgroup 9]": 1})

    def test_memory_accesses_weigh_their_latency(self):
        load, store, hit, l1, l3 = 2, 4, 2 << 5, 8 << 5, 0x40 << 5
        self.begin("cycles", BASIC | madeup.ADDR | madeup.WEIGHT | madeup.DATA_SRC)
        self.add("parse", 10, weight=4, data_source=load | hit | l1, address=0x1008)
        self.add("eval", 1, weight=150, data_source=load | hit | l3, address=0x1030)
        self.add("read", 10, weight=0, data_source=store | hit | l1, address=0x2000)
        self.assertEqual(self.lines("-s", "op,mem", "-x", ",", command=("mem", "report")),
                         ["75.00%,1,LOAD,L3 hit", "20.00%,10,LOAD,L1 hit", "5.00%,10,STORE,L1 hit"])
        self.assertEqual(self.lines("-s", "sym", "-t", "store", "-x,", command=("mem", "report")),
                         ["100.00%,10,[k] read"])
        self.assertEqual(self.column("dcacheline", "--mem-mode", of="period"),
                         {"0x0000000000001000": 190, "0x0000000000002000": 10})

    def test_memory_shares_are_those_of_perf(self):
        table = self.assay("report", "-f", "-i", self.shared("corpus/quipper-weight_struct.data"),
                           "--mem-mode", "-q").stdout
        self.assertEqual([line.split()[0] for line in table.splitlines()[:2]], ["14.43%", "13.91%"])

    def test_choosing_events_and_windows(self):
        self.begin()
        on, off = (self.made.event(name, fields=self.event.fields)
                   for name in ("page-faults:u", "context-switches"))
        for event, count in (None, 1), (on, 1), (None, 2), (off, 1), (None, 4), (on, 1), (None, 8):
            self.add("main", count, event)
        self.assertEqual([(event["name"], event["samples"])
                          for event in self.events("-e", "page-faults")],
                         [("page-faults:u", 2)])
        self.assertIn("has cpu-clock, page", self.run_on_it("report", "-e", "x", status=1).stderr)
        window = ["--switch-on", "page-faults", "--switch-off", "context-switches"]
        self.assertEqual([event["samples"] for event in self.events(*window)], [10, 0, 0])
        self.assertEqual([event["samples"]
                          for event in self.events(*window, "--show-on-off-events")],
                         [10, 2, 1])

    def test_a_group_can_be_ordered_by_any_of_its_events(self):
        self.begin(fields=BASIC)
        faults, unused = (self.made.event(name) for name in ("page-faults", "context-switches"))
        self.made.group(self.event, faults, unused)
        self.add("parse", 3)
        self.add("eval", 1)
        self.add("eval", 1, faults)
        self.assertEqual(self.lines("-s", "sym", "-t,", "--group-sort-idx", 1, "--skip-empty"),
                         ["25.00%,100.00%,[k] eval", "75.00%,0.00%,[k] parse"])

    def test_tasks_and_their_counts(self):
        self.begin()
        self.made.fork(2, 1, time=1)
        self.made.fork(3, 1, time=2)
        self.made.fork(2, 2, tid=4, time=3)
        self.made.comm(3, "late", time=4)
        self.made.mmap(3, 0x1000, 0x1000, "/bin/late", time=5)
        for cpu, count in enumerate((30, 12)):
            self.made.side_band(8, self.made.pack("iiQ", 2, 4, count), time=6, cpu=cpu)
        self.add("main")
        self.assertEqual([line.split("|")[-1] for line in self.lines("--tasks")[1:]],
                         ["app", " app", "  app", " late"])
        self.assertRegex(self.lines("--mmaps")[-1], "1000-2000 r-xp .* /bin/late")
        self.assertEqual([line.split() for line in self.lines("-T")[-2:]],
                         [["#", "PID", "TID", "cpu-clock"], ["2", "4", "42"]])

    def test_binaries_of_one_name_are_apart_unless_they_are_one_build(self):
        self.begin()
        for index, (path, build) in enumerate([("/x/a/lib.so", b"1"), ("/x/b/lib.so", b"2"),
                                               ("/copy/lib.so", b"1"), ("/x/other.so", b"3")], 1):
            self.made.mmap(1, index << 20, 0x1000, path, build_id=build * 20)
            self.made.sample(self.event, time=self.time, ip=index << 20)
        self.assertEqual(self.column("dso"), {"a/lib.so": 2, "b/lib.so": 1, "other.so": 1})
        self.assertEqual(self.column("dso", "--dsos", "b/lib.so"), {"b/lib.so": 1})

    def test_remarks_on_names_need_a_percent_and_names_in_the_output(self):
        self.begin(fields=BASIC)
        self.made.mmap(1, 0x1000, 0x1000, "/gone/lib.so")
        self.made.sample(self.event, time=self.time, ip=0x1000)
        self.add("main", 50)
        self.assertIn("lib.so lacks names", self.run_on_it("report").stderr)
        self.assertEqual(self.run_on_it("report", "-s", "comm,dso").stderr, "")
        self.add("main", 100)
        self.assertEqual(self.run_on_it("report").stderr, "")
        self.assertIn("lib.so lacks names", self.run_on_it("report", "-v").stderr)

    def test_bidirectional_controls_are_escaped_in_json(self):
        self.begin()
        self.made.comm(1, "a\u202eb")
        self.add("main")
        self.assertIn(r'"a\u202eb"', self.run_on_it("report", "--json").stdout)

    def test_header_with_stats(self):
        self.begin()
        self.add("main")
        self.assertRegex(self.run_on_it("report", "--header", "--stats").stdout,
                         r"(?s)# hostname : made-up.*SAMPLE events")


class SourceFiles(harness.Case):
    def test_files_of_one_name_are_apart(self):
        self.need_sampling()
        self.need_tool("gcc")
        for name in "ab":
            (self.dir / name).mkdir()
            (self.dir / name / "mod.c").write_text(
                f"void {name}(void) {{ for (volatile int i = 0; i < 30000000; i++); }}")
        (self.dir / "m.c").write_text("void a(void), b(void); int main(void) { a(); b(); }")
        self.run_tool("gcc", "-O1", "-g", "m.c", "a/mod.c", "b/mod.c", "-o", "m")
        self.assay("record", "./m")

        def lines(*options):
            rows = self.json("report", "-s", "srcline", *options)["events"][0]["rows"]
            return {row["srcline"] for row in rows if "mod.c" in row["srcline"]}
        self.assertEqual(lines(), {"a/mod.c:1", "b/mod.c:1"})
        self.assertEqual(lines("--full-source-path"),
                         {f"{self.dir.resolve()}/{name}/mod.c:1" for name in "ab"})


if __name__ == "__main__":
    harness.main()
