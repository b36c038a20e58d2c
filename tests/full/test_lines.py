"""Inline frames and lines equal llvm-symbolizer's, however the debug info was made."""
import itertools
import json
import pathlib
import random
import re

import harness
from naming import NamingCase

COMPILERS = ["gcc", "clang"]
LINKERS = ["bfd", "gold", "lld", "mold"]


class Lines(NamingCase):
    def reference(self, program, addresses):
        self.need_tool("llvm-symbolizer")
        answers = self.run_tool("llvm-symbolizer", "--output-style=JSON", "--no-demangle", "-e",
                                program, input="".join(f"{each:#x}\n" for each in addresses))
        return [[(frame["FunctionName"], f"{pathlib.Path(frame['FileName']).name}:{frame['Line']}")
                 for frame in json.loads(line)["Symbol"]] for line in answers.stdout.splitlines()]

    def check(self, program, then=lambda: None, same_code=None):
        """`then` changes the program's debug info after the reference has read it."""
        addresses = [address for start, size in self.symbols(program).values()
                     for address in range(start, start + size)]
        addresses = random.Random(1).sample(addresses, min(len(addresses), 3000))
        wanted = self.reference(same_code or program, addresses)
        samples = self.samples_in(program, addresses)
        then()
        found = self.frames(samples, "--no-demangle")
        self.assertEqual(len(found), len(wanted))
        self.assertGreater(sum(len(frames) > 1 for frames in wanted), 20)
        for address, ours, theirs in zip(addresses, found, wanted):
            if not theirs[-1][1].endswith(":0"):  # the symbol may be any of its aliases
                # Where gcc wrote no mangled name, only we add the scope.
                ours = [(plain if name.endswith(f"::{plain}") else name, line)
                        for (name, line), (plain, _) in zip(ours, theirs)] + ours[len(theirs):]
                self.assertEqual(ours[:-1] + [ours[-1][1]], theirs[:-1] + [theirs[-1][1]],
                                 hex(address))

    def check_flags(self, compiler, *flags):
        with self.subTest(compiler=compiler, flags=flags):
            self.check(self.nested(*flags, compiler=compiler))

    def test_versions(self):
        for compiler, flag in itertools.product(COMPILERS, ["-gdwarf-2", "-gdwarf-3", "-gdwarf-4",
                                                            "-gdwarf-5", "-gdwarf64", "-g1"]):
            self.check_flags(compiler, flag)

    def test_linkers_that_discard_code(self):
        for compiler, linker, version in itertools.product(COMPILERS, LINKERS, "45"):
            self.check_flags(compiler, f"-fuse-ld={linker}", f"-gdwarf-{version}",
                             "-ffunction-sections", "-Wl,--gc-sections")

    def test_link_time_optimisation(self):
        self.check_flags("gcc", "-flto")
        self.check_flags("clang", "-flto", "-fuse-ld=lld")

    def test_aarch64(self):
        self.check_flags("aarch64-linux-gnu-gcc")

    def split(self, compiler, version):
        flags = [f"-gdwarf-{version}", "-ffunction-sections"]
        whole = self.nested(*flags, compiler=compiler, name="whole")
        for path in self.dir.glob("*.dw?"):
            path.unlink()
        return self.nested(*flags, "-gsplit-dwarf", compiler=compiler), whole

    def test_split_dwarf(self):
        for compiler, version in itertools.product(COMPILERS, "45"):
            with self.subTest(compiler=compiler, version=version):
                program, whole = self.split(compiler, version)
                self.check(program, same_code=whole)

    def test_packages_of_split_dwarf(self):
        for compiler, version, tool in [("gcc", 4, "dwp"), ("clang", 4, "llvm-dwp"),
                                        ("clang", 5, "llvm-dwp")]:
            with self.subTest(compiler=compiler, version=version):
                program, whole = self.split(compiler, version)
                self.run_tool(tool, *self.dir.glob("*.dwo"), "-o", "nested.dwp")
                for path in self.dir.glob("*.dwo"):
                    path.unlink()
                self.check(program, same_code=whole)

    def test_dwz(self):
        self.need_tool("dwz")
        for flags in [[], ["--dwarf-5"]]:
            with self.subTest(flags):
                program, other = self.nested(), self.nested("-O1", name="other")
                self.check(program, lambda: self.run_tool("dwz", *flags, "-m", "shared", program,
                                                          other))
                (self.dir / "shared").unlink()
                self.assertIn("shared is missing", self.assay("script", "-F", "ip,sym").stderr)

    def test_an_archive_holds_the_other_files(self):
        def pack_and_delete(*patterns):
            self.assay("archive", "--all", "-o", "all.tar")
            for path in itertools.chain(*map(self.dir.glob, [".debug", *patterns])):
                self.run_tool("rm", "-r", path)

        for flags in [["-gsplit-dwarf"], []]:
            with self.subTest(flags):
                program, other = self.nested(*flags), self.nested("-O1", name="other")
                if not flags:
                    self.run_tool("dwz", "-m", "shared", program, other)
                start, size = self.symbols(program)["hidden"]
                samples = self.samples_in(program, range(start, start + size))
                wanted = self.frames(samples)
                self.assertIn("once", [frames[0][0] for frames in wanted])
                pack_and_delete("nested*", "shared")
                self.assertEqual(self.frames(samples, "-i", "all.tar"), wanted)

    def test_cxx(self):
        for compiler in ["g++", "clang++"]:
            with self.subTest(compiler):
                self.check(self.compile("names/templates.cpp", compiler=compiler))

    def test_rust(self):
        self.need_tool("rustc")
        self.run_tool("rustc", "-O", "-g", harness.PROGRAMS / "stacks/chain.rs",
                      env={"HOME": str(pathlib.Path.home())})
        self.check(self.dir / "chain")

    def test_go_with_and_without_symbols(self):
        self.need_tool("go")
        self.run_tool("go", "build", harness.PROGRAMS / "stacks/chain.go")
        program = self.dir / "chain"
        self.check(program)
        at = self.symbols(program)
        self.run_tool("strip", program)
        names = ["main.spin", "main.main", "runtime.mallocgc"]
        samples = self.samples_in(program, [sum(at[name]) - 1 for name in names])
        self.assertEqual(self.names(samples), names)


class Stubs(NamingCase):
    def check(self, compiler, *flags, objdump="objdump"):
        """Each call of a stub leads to the name that the source calls."""
        with self.subTest(compiler=compiler, flags=flags):
            program = self.nested(*flags, compiler=compiler)
            code = self.run_tool(objdump, "-d", "--disassemble=main", program).stdout
            first_call = re.search(r"\t(?:call|bl)\s+(\w+) <", code)[1]
            self.assertEqual(self.names(self.samples_in(program, [int(first_call, 16)])),
                             ["strtol@plt"])

    def test_each_linker(self):
        for linker, flags in itertools.product(LINKERS, [[], ["-Wl,-z,now"], ["-no-pie"]]):
            self.check("gcc", "-O0", f"-fuse-ld={linker}", *flags)

    def test_aarch64(self):
        protected = ["-mbranch-protection=standard", "-no-pie", "-Wl,-z,force-bti,-z,pac-plt"]
        for flags in [[], protected]:
            self.check("aarch64-linux-gnu-gcc", "-O0", *flags, objdump="aarch64-linux-gnu-objdump")


if __name__ == "__main__":
    harness.main()
