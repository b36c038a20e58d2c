"""The browser of `assay report`, driven through tmux."""
import re

import harness
import madeup
import terminal

ROW = r"^[-+ ] +[\d.]+% +([\d.]+)%  \S+ +\S+ +\[\.\] "


class Table(terminal.TerminalCase):
    def test_shares_are_those_of_the_report(self):
        self.browse()
        event = self.json("report")["events"][0]
        heavy = next(row for row in event["rows"] if row["sym"] == "heavy")
        shown = self.see(ROW + "heavy$", f"cpu-clock\\S*: {event['samples']:,} samples")
        self.assertAlmostEqual(float(shown[1]), 100 * heavy["scaled"] / event["scaled"], delta=0.01)
        self.press("n")
        self.see("Samples", f" {heavy['samples']:,}  shares .* heavy$")
        self.press("s")
        self.see(r"^ +Self +Samples.*\n.* heavy$", without="Children")

    def test_it_opens_where_the_stacks_fork(self):
        self.browse()
        self.see(r"_start$")
        self.see_selected(r"\[\.\] outer")

    def test_long_names_are_shortened_and_whole_on_request(self):
        names = [f"sort<std::vector<shop::{fruit}, std::allocator<shop::{fruit}> > >::run"
                 for fruit in ("Apple", "Pear")]
        text = 0xffffffff81000000
        (self.dir / "symbols").write_text("".join(
            f"{text + 0x100 * index:x} T {name}\n"
            for index, name in enumerate(["_text", *(n.replace(" ", "") for n in names),
                                          "_etext"])))
        made = madeup.Recording()
        event = made.event()
        made.mmap(-1, text, 0x1000, "[kernel.kallsyms]_text", offset=text)
        for offset in 0x100, 0x100, 0x200:
            made.sample(event, time=1, ip=text + offset, mode=madeup.MODE_KERNEL)
        made.write(self.dir / "perf.data")
        self.open("report", "--kallsyms", "symbols")
        self.see("sort<.*Apple…>::run$", "sort<.*Pear…>::run$", without="allocator")
        self.tmux("set", "-s", "set-clipboard", "on")
        self.press("y", "w")
        whole = names[0].replace(" ", "")
        self.see(re.escape(whole), "Shared object")
        self.assertEqual(self.tmux("show-buffer"), whole)

    def test_callees_and_callers(self):
        self.browse()
        self.search("outer")
        self.see(ROW + "outer$", without="heavy")
        self.press("Enter")
        self.see(r"with callees", r"^- .* outer\n +[+ ] +[\d.]+% heavy  shares\n.*% light  shares")
        self.press("c")
        self.see(r"with callers", r"^- .* outer\n +\+ +[\d.]+% main  shares", without="heavy")
        self.press("Down", "Right")
        self.see(r"^ +- .* main  shares", r"^ + _start  shares")
        self.press("C")
        self.see(r"^\+ .* outer$", without="main")

    def test_hot_paths_open_at_once(self):
        self.browse()
        self.search("outer")
        self.press("e")
        self.see(r"% heavy  shares\n.* mix \(inlined\)")

    def test_search(self):
        self.browse()
        self.tmux("send-keys", "-l", "/LIGHTé")
        self.see("Nothing matches", "Search: LIGHTé")
        self.press("BSpace")
        self.see(ROW + "light$", "Search: LIGHT_", without="heavy")
        self.press("Escape")
        self.see(ROW + "heavy$")
        self.see_selected("light")

    def test_zoom_to_a_thread(self):
        self.browse()
        self.search("on_the_side")
        self.press("t")
        self.see_selected(r"\d+  sidekick")
        self.press("Enter")
        self.see(r"Zoomed to thread sidekick \(\d+\)")
        self.press("Escape")
        self.assertGreater(float(self.see(ROW + "on_the_side$", without="heavy|Esc clear")[1]), 70)
        self.press("t")
        self.see(ROW + "heavy$", without="Zoomed")

    def test_zoom_to_a_module(self):
        self.browse()
        in_libc = r"%.* libc[-.]"  # a row, not a note
        self.see(in_libc)
        self.search("heavy")
        self.press("d", "Escape")
        self.see("Zoomed to module shares", "light$", without=in_libc)
        self.press("Escape")
        self.see(in_libc, without="Zoomed")

    def test_events(self):
        self.browse(options=("-e", "cpu-clock,page-faults/period=1/"))
        self.see(r"^ cpu-clock\S* \(1 of 2\)")
        self.press("Tab")
        self.see(r"^ page-faults\S* \(2 of 2\)", r"\[\.\]", without=r"\d\d\.\d\d% .* heavy$")
        self.press("BTab")
        self.see(r"^ cpu-clock\S* \(1 of 2\)", "heavy$")

    def test_keys_and_facts(self):
        self.browse()
        self.press("?")
        self.see("In this view", "zoom to a thread")
        self.press("q", "i")
        self.see(r"Command +\S*assay record", "Complete stacks")
        self.press("q", "x")
        self.see("That key does nothing here", "heavy$")

    def test_notes_are_shown(self):
        self.record(self.build())
        data = self.dir / "perf.data"
        data.write_bytes(data.read_bytes()[:-3000])
        said = self.assay("report", "--stdio").stderr.splitlines()[0].removeprefix("assay: ")
        self.open("report")
        self.see(r"notes? \(i\): " + re.escape(said[:40]))


class Views(terminal.TerminalCase):
    def test_annotate(self):
        self.browse()
        self.need_disassembler()
        self.search("outer")
        self.press("a")
        self.see(r"in calls: outer", r"\| +heavy\(heavy_seconds\)")
        self.see_selected(r"call +0x\w+ <heavy>")
        self.press("Enter")
        self.see(r"% self.*: heavy", r"mix\.h: mix, inlined at shares\.c", r"\bdiv")
        self.press("s")
        self.see(r"\bdiv", without=r"mix\.h")
        self.press("q", "q")
        self.see(ROW + "outer$")

    def test_a_jump_is_followed(self):
        self.record(self.build())
        self.need_disassembler()
        self.open("annotate", "heavy")
        self.see_selected(r"\d%")
        self.search("jnz")
        target = self.see_selected(r"\+- *\w+ .*jnz +0x(\w+)")[1]
        self.see(rf"\+> *{target} +> ")
        self.press("Enter")
        self.see_selected(rf" {target} +> ")
        self.press("q")
        self.see_restored()

    def test_flame_graph(self):
        self.browse()
        self.press("f")
        self.see(r"^\|all$", r"^\|outer", r"^\|heavy +\|light")
        self.press("End")
        self.see(r"^ [\d.]+% ", without="all, from")
        self.press("Home")
        self.see("all, from the outermost")
        for _ in range(self.level_of("|heavy")):
            self.press("Down")
        heavy = float(self.see(r"^ ([\d.]+)% heavy  shares")[1])
        width = len(self.see(r"^\|heavy +")[0])
        self.assertAlmostEqual(width, heavy * 110 / 100, delta=1)
        self.press("Right", "Enter")
        self.see(r"% light  shares", r"^\|light$", without=r"\|heavy")
        self.press("Escape")
        self.see(r"^\|heavy +\|light")
        self.search("heavy")
        self.see(f"{heavy:.2f}% matched")
        self.press("c")
        self.see("from the sampled function", r"^\|all\n\|(mix|heavy)")

    def level_of(self, start):
        lines = self.screen().splitlines()
        below_root = lines[lines.index("|all"):]
        return next(level for level, line in enumerate(below_root) if line.startswith(start))


if __name__ == "__main__":
    harness.main()
