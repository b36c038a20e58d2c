"""`assay annotate` on real recordings, checked against objdump and the report."""
import os
import re
import sys

import harness
import terminal

E_MACHINE, EM_RISCV = 18, 243
on_x86 = harness.only_on("x86_64", "it expects x86 instructions")


class Annotate(terminal.Case):
    def function(self, *args):
        return self.json("annotate", *args)["events"][0]["functions"][0]

    def test_samples_add_up_to_the_report(self):
        self.record(self.build())
        rows = {row["sym"]: row for row in self.json("report", "-s", "sym")["events"][0]["rows"]}
        functions = self.json("annotate")["events"][0]["functions"]
        self.assertEqual([each["sym"] for each in functions[:3]], ["heavy", "light", "on_the_side"])
        for function in functions[:3]:
            row = rows[function["sym"]]
            for parts in function["instructions"], function["lines"]:
                self.assertEqual(sum(part["samples"] for part in parts), row["samples"])
            self.assertEqual(function["scaled"] + function["call_scaled"], row["children"])

    def test_inlined_code_is_under_its_own_file(self):
        self.record(self.build())
        heavy = self.function("heavy")
        hottest = max(heavy["lines"], key=lambda line: line["samples"])
        self.assertEqual((os.path.basename(hottest["file"]), hottest["line"], hottest["inlined"]),
                         ("mix.h", terminal.line_of("the inlined line", "mix.h"), "mix"))
        self.assertIn("the inlined line", hottest["source"])
        self.assertRegex(self.assay("annotate", "-l", "heavy").stdout, r"mix\.h, inlined\n")
        of_mix = self.assay("annotate", "mix")
        self.assertIn("mix is inlined; showing heavy", of_mix.stderr)
        self.assertTrue(of_mix.stdout.startswith("heavy in shares: "))

    def test_a_caller_shows_where_it_called(self):
        self.record(self.build())
        hottest = max(self.function("outer")["lines"], key=lambda line: line["call_samples"])
        self.assertEqual(hottest["line"], terminal.line_of("the call of heavy"))

    @on_x86
    def test_instructions_and_jumps_are_objdumps(self):
        for flags in ["-pie"], ["-no-pie"]:
            program = self.build(*flags)
            self.record(program)
            self.need_disassembler()
            listing = self.run_tool("objdump", "--disassemble=heavy", "--no-show-raw-insn",
                                    program).stdout
            instructions = self.function("heavy")["instructions"]
            self.assertEqual([each["address"][2:] for each in instructions],
                             re.findall(r"^ +(\w+):\t", listing, re.MULTILINE))
            targets = set(re.findall(r"\tj\w+ +(\w+) <heavy\+", listing))
            self.assertTrue(targets)
            self.assertEqual({each["address"][2:] for each in instructions if each["jump_target"]},
                             targets)
            self.assertIn("clock_gettime@plt", [each.get("target_sym") for each in instructions])

    def test_calls_through_the_got_are_named(self):
        self.record(self.build("-fno-plt"))
        function = self.function("heavy")
        self.only_where(function["disassembled"], "this build has no disassembler")
        named = [each for each in function["instructions"] if "target_sym" in each]
        self.assertEqual({each["target_sym"] for each in named}, {"clock_gettime"})
        self.assertFalse(any("target" in each for each in named))

    @on_x86
    def test_text(self):
        self.record(self.build())
        self.need_disassembler()
        text = self.assay("annotate", "--stdio", "heavy").stdout
        self.assertRegex(text, r"Hottest lines\n +[\d.]+%.* mix\.h:\d+ +return value")
        call = terminal.line_of("the call of mix")
        self.assertIn(f"mix.h: mix, inlined at shares.c:{call}", text)
        target = re.search(r"\^ jnz +0x(\w+)", text)[1]
        self.assertRegex(text, target + " +> ")
        shares = re.findall(r"([\d.]+)%", "".join(line[:16] for line in
                                                  text.split("Code\n")[1].splitlines()))
        self.assertAlmostEqual(sum(map(float, shares)), 100, delta=0.2)
        self.assertNotIn("\x1b", text)
        intel = self.assay("annotate", "-M", "intel", "--no-source", "--asm-raw", "heavy").stdout
        self.assertRegex(intel, r"4[89] f7 f\w +div +r")
        self.assertNotIn("mix.h", intel)

    @on_x86
    def test_without_debug_info(self):
        self.record(self.build("-g0"))
        self.need_disassembler()
        heavy = self.function("heavy")
        self.assertEqual(heavy["lines"], [])
        self.assertIn("build it with -g", heavy["notes"][0])
        self.assertTrue(any("div" in each["text"] for each in heavy["instructions"]))

    def test_another_architecture_gets_source_lines(self):
        program = self.build()
        self.record(program, options=("--no-buildid-cache",))
        with program.open("r+b") as file:
            file.seek(E_MACHINE)
            file.write(EM_RISCV.to_bytes(2, sys.byteorder))
        text = self.assay("annotate", "heavy").stdout
        self.assertIn("not disassembled", text)
        self.assertRegex(text, r"\d\d\.\d\d% +\d+ \| +return value")
        self.assertFalse(self.function("heavy")["disassembled"])

    def test_sources_as_people_save_them(self):
        sources = self.copy_of_sources()
        header = sources / "mix.h"
        header.write_bytes(b"\xef\xbb\xbf" + header.read_bytes().replace(b"\n", b"\r\n")
                           .replace(b"the inlined line", b"\x1b[31m \xff"))
        self.record(self.build(source=sources / "shares.c"))
        text = self.assay("annotate", "heavy").stdout
        self.assertIn("// \\x1b[31m \ufffd\n", text)
        self.assertNotRegex(text, r"\x1b|\\x0d")

    def test_sources_that_moved_or_changed(self):
        sources = self.copy_of_sources()
        program = self.build(source=sources / "shares.c")
        self.record(program)
        later = program.stat().st_mtime + 100
        os.utime(sources / "mix.h", (later, later))
        self.assertIn("mix.h is newer than shares", self.assay("annotate", "heavy").stdout)
        sources.rename(self.dir / "moved")
        self.assertIn("pass --prefix", self.assay("annotate", "heavy").stdout)
        found = self.assay("annotate", "--prefix", "moved", "--prefix-strip",
                           len(sources.parts) - 1, "heavy").stdout
        self.assertIn("the inlined line", found)

    def columns(self, *command):
        """The cells of each line in perf's layout, by address."""
        text = self.run_tool(*command).stdout
        return {address: [float(cell) for cell in cells.split()] for cells, address
                in re.findall(r"^((?: +[\d.]+)+) : +([0-9a-f]+): +\w", text, re.MULTILINE)}

    def test_under_the_name_perf_the_lines_are_perfs(self):
        self.record(self.build(), options=("-e", "cpu-clock:u"))
        self.need_tool("perf")
        (self.dir / "perf").symlink_to(harness.ASSAY)
        for options in [], ["-n"], ["--show-total-period"], ["--percent-type=local-hits"]:
            ours, perfs = (self.columns(program, "annotate", "--stdio", *options, "heavy")
                           for program in ("./perf", "perf"))
            self.assertEqual(ours.keys(), perfs.keys())
            self.assertGreater(len(ours), 20)
            for address, (value,) in ours.items():
                self.assertAlmostEqual(value, perfs[address][0], delta=0.011, msg=options)

    def test_percentages_of_the_whole_event(self):
        self.record(self.build())
        self.need_disassembler()
        cells = self.columns(harness.ASSAY, "annotate", "--group", "--percent-type=global-period",
                             "light").values()
        self.assertAlmostEqual(sum(value for value, in cells), self.function("light")["percent"],
                               delta=0.1)

    def test_events_side_by_side(self):
        self.record(self.build(), options=("-e", "cpu-clock,task-clock"))
        self.need_disassembler()
        cells = self.columns(harness.ASSAY, "annotate", "--group", "-n", "heavy").values()
        self.assertEqual([sum(column) for column in zip(*cells)],
                         [event["functions"][0]["samples"]
                          for event in self.json("annotate", "heavy")["events"]])

    def test_functions_without_code_can_be_skipped(self):
        self.need(os.geteuid() == 0, "only root may sample the kernel")
        self.record("dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=2000", options=())
        kernel = ("annotate", "--dsos", "[kernel.kallsyms]")
        self.assertIn("Note: no machine code", self.assay(*kernel).stdout)
        self.assertNotIn("Note:", self.assay(*kernel, "-q").stdout)
        self.assertIn("nothing to annotate", self.assay(*kernel, "--skip-missing", status=1).stderr)

    def test_mistakes(self):
        self.record(self.build())
        for args, said in [(["haevy"], "did you mean 'heavy'"), (["a", "b"], "only one function"),
                           (["-M", "arm"], "choose att or intel"), (["--tui"], "needs a terminal"),
                           (["--percent-limit", "101"], "lower --percent-limit"),
                           (["--percent-type=local"], "choose local-period"),
                           (["--data-type"], "assay does not have")]:
            self.assertIn(said, self.assay("annotate", *args, status=1).stderr)

    def test_public_recordings(self):
        for path in sorted(self.shared("corpus").glob("*.data*")):
            done = self.assay("annotate", "-f", "-i", path, status=None)
            if done.returncode:
                self.assertRegex(done.stderr, "no named function|nothing to annotate", path)


if __name__ == "__main__":
    harness.main()
