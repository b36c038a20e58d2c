"""Which file names a module, and what its symbols are called."""
import lzma
import os
import random
import re

import harness
from naming import BASE, NamingCase, Samples


class Symbols(NamingCase):
    def test_first_and_last_byte_of_each_function(self):
        for flags in [[], ["-no-pie"], ["-shared", "-fPIC"], ["-fuse-ld=gold"]]:
            program = self.nested(*flags)
            wanted = [(start + edge, name) for name, (start, size) in self.symbols(program).items()
                      for edge in (0, size - 1)]
            samples = self.samples_in(program, [address for address, _ in wanted])
            self.assertEqual(self.names(samples), [name for _, name in wanted], flags)

    def test_plt_stubs_are_named_as_objdump_names_them(self):
        for flags in [[], ["-Wl,-z,now"], ["-fuse-ld=gold"], ["-shared", "-fPIC"]]:
            program = self.nested(*flags)
            code = self.run_tool("objdump", "-d", program).stdout
            stubs = re.findall(r"^(\w+) <(\w+@plt)>:", code, re.M)
            self.assertIn("abort@plt", [name for _, name in stubs])
            samples = self.samples_in(program, [int(address, 16) + 2 for address, _ in stubs])
            self.assertEqual(self.names(samples), [name for _, name in stubs], flags)

    def assemble(self, text):
        source = self.place("code.s", text.encode())
        self.run_tool("gcc", "-shared", "-nostdlib", source, "-o", "code.so")
        rows = map(str.split, self.run_tool("nm", "code.so").stdout.splitlines())
        return self.dir / "code.so", {row[2]: int(row[0], 16) for row in rows}

    def test_aliases_labels_and_symbols_without_a_size(self):
        program, at = self.assemble("""
            .globl __global, global
            .weak weak_and_long
            .irp name, local_and_long, weak_and_long, __global, global
            .type \\name, %function; .size \\name, 32; \\name:
            .endr
            .skip 16; label: .skip 16; sizeless: .skip 32; next: .skip 8
            """)
        samples = self.samples_in(program, [at["global"], at["label"] + 4, at["sizeless"] + 31])
        self.assertEqual(self.names(samples), ["global", "global", "sizeless"])

    def test_demangling(self):
        wanted = {
            "_ZNSt6vectorIiSaIiEE2atEm": "std::vector<int, std::allocator<int> >::at",
            "_ZN3app4workEv.cold": "app::work",
            "_ZN4core3fmt5write17h0123456789abcdefE": "core::fmt::write",
            "_ZN4core3ptr13drop_in_place17hfedcba9876543210E.llvm.123": "core::ptr::drop_in_place",
            "_RNvNtCs1234_5crate6module8function": "crate::module::function",
            "_Z1fI" + "9Parameter" * 200 + "Evv": f"f<{', '.join(['Parameter'] * 200)}>",
            "_Z1fI" + "P" * 8100 + "iEvv": "_Z1fI" + "P" * 8100 + "iEvv",  # too deep
            "_Zunfinished": "_Zunfinished",
        }
        program, at = self.assemble("".join(f"{name}: .skip 8\n" for name in wanted))
        samples = self.samples_in(program, [at[name] for name in wanted])
        self.assertEqual(self.names(samples), list(wanted.values()))
        self.assertEqual(self.names(samples, "--no-demangle"), list(wanted))

    def test_stripped_code_is_not_charged_to_its_neighbour(self):
        program = self.nested("-shared", "-fPIC")
        at = self.symbols(program)
        self.run_tool("strip", program)
        hidden = at["hidden"][0]
        samples = self.samples_in(program, [hidden + 1, hidden + 9, at["exported"][0]])
        self.assertEqual(self.report(samples), {f"nested+{hidden:#x}": 2, "exported": 1})
        self.assertRegex(self.notes, "nested lacks names in 2 samples.*stripped.*DEBUGINFOD_URLS")


class Finding(NamingCase):
    def prepare(self, *flags, name=None):
        self.program = self.nested(*flags, name=name)
        self.hex = self.build_id(self.program).hex()
        self.start, size = self.symbols(self.program)["hidden"]
        self.samples = self.samples_in(self.program, range(self.start, self.start + size))
        self.wanted = self.frames(self.samples)
        self.assertIn([("once", "nested.h:6"), ("twice", "nested.h:11"), ("hidden", "nested.c:8")],
                      self.wanted)

    def split(self):
        self.run_tool("objcopy", "--only-keep-debug", self.program, "separate")
        self.run_tool("objcopy", "--strip-all", "--add-gnu-debuglink=separate", self.program)
        debug = (self.dir / "separate").read_bytes()
        (self.dir / "separate").unlink()
        return debug

    def assert_found_at(self, places, contents, *options):
        self.assertEqual(set(self.names(self.samples, *options)), {"[unknown]"})
        for place in places:
            path = self.place(place, contents)
            self.assertEqual(self.frames(self.samples, *options), self.wanted, place)
            path.unlink()

    def test_another_build_is_never_used(self):
        self.prepare()
        self.nested("-O1")
        self.assertTrue(all(name.startswith("0x") for name in self.report(self.samples)))
        self.assertEqual(self.notes.count("is not the build that was recorded"), 1)
        self.assertRegex(self.notes, f"lacks names.*--symfs.*{self.hex}")

    def test_a_binary_that_is_gone(self):
        self.prepare(name="a prögram")
        contents = self.program.read_bytes()
        self.program.unlink()
        self.assert_found_at([f".debug/.build-id/{self.hex[:2]}/{self.hex[2:]}/elf",
                              f"root{self.program}", "root/a prögram"], contents, "--symfs", "root")

    def test_separate_debug_files(self):
        self.prepare()
        by_id = f".build-id/{self.hex[:2]}/{self.hex[2:]}"
        self.assert_found_at(["separate", ".debug/separate", "nested.debug",
                              f".debug/{by_id}/debug", f"root/usr/lib/debug/{by_id}.debug",
                              f"root/usr/lib/debug{self.dir}/separate"],
                             self.split(), "--symfs", "root")

    def test_a_debug_file_without_its_binary(self):
        for flags in [[], ["-no-pie"], ["-fuse-ld=gold"]]:
            self.prepare(*flags)
            debug = self.split()
            self.program.unlink()
            self.assert_found_at([f".debug/.build-id/{self.hex[:2]}/{self.hex[2:]}/debug"], debug)

    def test_a_debug_link_without_a_build_id_is_checked_by_its_checksum(self):
        self.prepare("-Wl,--build-id=none")
        debug = self.split()
        self.place("separate", debug + b"\0")
        self.assert_found_at(["separate"], debug)

    def test_mini_debug_info(self):
        self.prepare()
        self.place("mini", self.split())
        self.run_tool("objcopy", "--strip-debug", "mini")
        self.place("mini.xz", lzma.compress((self.dir / "mini").read_bytes()))
        self.run_tool("objcopy", "--add-section", ".gnu_debugdata=mini.xz", self.program)
        self.assertEqual(set(self.names(self.samples)), {"hidden"})

    def test_compressed_sections(self):
        self.prepare()
        for method in ["zlib-gnu", "zlib-gabi", "zstd"]:
            self.need(method in self.run_tool("objcopy", "--help").stdout,
                      f"this objcopy lacks {method}")
            self.run_tool("objcopy", "--decompress-debug-sections", self.program)
            self.run_tool("objcopy", f"--compress-debug-sections={method}", self.program)
            self.assertEqual(self.frames(self.samples), self.wanted, method)

    def test_split_dwarf_that_is_moved_or_stale(self):
        self.prepare("-gsplit-dwarf")
        (self.dir / "moved").mkdir()
        for path in {*self.dir.glob("nested*"), *self.dir.glob("*.dwo")}:
            path.rename(self.dir / "moved" / path.name)
        samples = self.samples_in(self.dir / "moved/nested",
                                  range(self.start, self.start + len(self.wanted)))
        self.assertEqual(self.frames(samples), self.wanted)
        first, second = sorted((self.dir / "moved").glob("*.dwo"))
        second.replace(first)
        self.assertEqual(self.frames(samples),
                         [[("hidden", frames[0][1])] for frames in self.wanted])
        self.assertIn("nested.dwp", self.notes)

    def test_a_fifo_a_device_or_a_folder_does_not_hang_it(self):
        os.mkfifo(self.dir / "fifo")
        for path in [self.dir / "fifo", "/dev/null", self.dir]:
            self.assertEqual(self.names(Samples().map(path).at(BASE)), ["[unknown]"])
        self.prepare()
        self.split()
        os.mkfifo(self.dir / "separate")
        self.assertEqual(set(self.names(self.samples)), {"[unknown]"})

    def test_a_damaged_file_costs_only_its_own_names(self):
        self.prepare()
        good, chance = self.program.read_bytes(), random.Random(1)
        samples = self.samples_in(self.program, [self.start])
        for number in range(1, 150):
            damaged = bytearray(good if number % 5 else good[:chance.randrange(1, len(good))])
            for _ in range(number):
                damaged[chance.randrange(len(damaged))] = chance.choice([0, 1, 0x7f, 0x80, 0xff])
            start = BASE + (number << 32)
            samples.map(self.place(f"damaged-{number}", damaged), start)
            samples.at(*range(start + 0x1000, start + 0x1300, 24))
        names = self.names(samples)
        self.assertEqual((names[0], len(names)), ("hidden", 1 + 149 * 32))


class Recorded(NamingCase):
    def record(self, *command):
        self.need_sampling()
        self.assay("record", "-e", "cpu-clock:u", "--", *command)
        counts = self.report(None)
        return max(counts, key=counts.get)

    # The recorder learns of a file within a moment of its being mapped.
    RUN = "./nested 400000000"

    def test_deleted_while_recording(self):
        self.nested()
        self.assertEqual(self.record("sh", "-c", f"{self.RUN} && rm nested"), "hidden")

    def test_deleted_before_it_ran(self):
        self.nested()
        self.assertEqual(self.record("sh", "-c", "exec 3<nested; rm nested; /dev/fd/3 400000000"),
                         "hidden")

    def test_overwritten_in_place_while_recording(self):
        self.nested()
        self.assertEqual(self.record("sh", "-c", f"{self.RUN} && echo other >nested"), "hidden")

    def test_rebuilt_afterwards(self):
        self.nested()
        self.record("./nested")
        before = self.report(None)
        self.nested("-Dhidden=renamed")
        self.assertEqual(self.report(None), before)
        self.assertIn("hidden", before)

    def test_in_a_mount_namespace_that_is_gone(self):
        unshare = ["unshare", "--map-root-user", "--mount"]
        self.need(self.run_tool(*unshare, "true", status=None).returncode == 0, "no namespaces")
        self.nested()
        (self.dir / "inside").mkdir()
        self.assertEqual(self.record(*unshare, "sh", "-c", "mount -t tmpfs none inside && "
                                     f"mv nested inside && cd inside && {self.RUN}"), "hidden")


if __name__ == "__main__":
    harness.main()
