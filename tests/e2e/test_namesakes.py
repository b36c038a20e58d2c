"""One function has one row, and a name that a person would use."""
import harness
import naming
from jitdump import JitDump
from stack_checks import StackCase


class Namesakes(StackCase):
    def play(self, *flags):
        self.record(self.compile("names/namesakes.cpp", *flags, compiler="g++"))

    def test_overloads(self):
        self.play()
        rows = self.json("report", "--no-children", "--sort", "sym")["events"][0]["rows"]
        self.assertEqual(sorted(row["label"] for row in rows if row["sym"] == "work"),
                         ["work(double)", "work(int)"])
        listing = self.assay("annotate", "--stdio", "work(int)").stdout
        self.assertIn("sink += step", listing)
        self.assertNotIn("static_cast", listing)

    def test_inlined_functions_of_internal_linkage_keep_their_scope(self):
        self.play()
        leaves = {stack.split(";steps;")[1] for stack in self.stacks() if ";steps;" in stack}
        for wanted in "Lexer::step", "Parser::step", r"steps.*::.*lambda.*::operator\(\)":
            self.assertRegex("\n".join(leaves), f"(?m){wanted}$")

    def test_functions_that_the_linker_folded_are_all_named(self):
        self.need_tool("ld.gold")
        self.play("-fno-ipa-icf", "-ffunction-sections", "-fuse-ld=gold", "-Wl,--icf=all")
        [stack] = [stack for stack in self.stacks("--no-inline") if "twin" in stack]
        self.assertIn("never_runs", stack.rsplit(";", 1)[1])


class Spellings(naming.NamingCase):
    def test_versions_and_internal_aliases_are_hidden_but_match(self):
        source = self.dir / "library.c"
        source.write_text('int __GI___sorter(void) { return 1; }\n'
                          '__attribute__((symver("copier@@V2"))) int copier_2(void) { return 2; }')
        (self.dir / "versions").write_text("V2 { global: *; };")
        library = self.compile(source, "-shared", "-g0", "-Wl,--version-script=versions")
        self.run_tool("objcopy", "-N", "copier_2", library)
        at = self.symbols(library)
        self.samples_in(library, [at["__GI___sorter"][0], at["copier@@V2"][0]]).write(
            self.dir / "perf.data")
        self.assertNotRegex(self.assay("export", "--format", "svg").stdout, "@@|__GI_")
        for spelling in "copier", "copier@@V2", "__sorter", "__GI___sorter":
            self.assertEqual(self.json("report", "--symbols", spelling)["events"][0]["samples"], 1,
                             spelling)

    def test_jvm_descriptors(self):
        samples = naming.Samples()
        dump = self.place(f"jit-{samples.pid}.dump", JitDump(samples.pid).load(
            0, 0x1000, 16, 1, "Ljava/lang/String;indexOf([CIJ)I").data)
        samples.map(dump).map("//anon", start=0x1000, size=0x1000).at(0x1004)
        self.assertEqual(self.names(samples), ["java.lang.String.indexOf(char[], int, long)"])


if __name__ == "__main__":
    harness.main()
