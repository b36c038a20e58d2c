"""archive, and opening what it writes."""
import io
import os
import pathlib
import random
import shutil
import sys
import tarfile

import harness
import madeup


class ArchiveCase(harness.Case):
    def setUp(self):
        super().setUp()
        self.temporary = self.dir / "tmp"
        self.temporary.mkdir()
        self.env["TMPDIR"] = str(self.temporary)

    def record(self, *flags, how=("-g",), tool=None):
        self.need_sampling()
        (self.dir / "größe b").mkdir()
        self.program = self.compile("stacks/chain.c", *flags, name="größe b/chain")
        (tool or self.assay)("record", *how, "-e", "cpu-clock", "-F", "1000", "-o", "perf.data",
                             self.program)

    def delete_the_originals(self):
        shutil.rmtree(self.program.parent)
        shutil.rmtree(self.dir / ".debug", ignore_errors=True)

    def folded(self, *options):
        return self.assay("export", "--format", "folded", *options).stdout


class Everything(ArchiveCase):
    def check_round_trip(self, name="run.tar.zst"):
        before = self.folded()
        self.assertIn("main;outer;middle;inlined;spin ", before)
        self.assertEqual(self.json("archive", "--all", "-o", name)["missing"], [])
        self.delete_the_originals()
        self.assertEqual(self.folded("-i", name), before)
        self.assertEqual(os.listdir(self.temporary), [])

    def test_every_command_opens_it(self):
        self.record()
        commands = [["report", "--json"], ["script"], ["buildid-list"], ["evlist"],
                    ["data", "stat", "--json"], ["annotate", "--stdio", "spin"]]
        before = [self.assay(*command).stdout for command in commands]
        self.check_round_trip()
        self.assertEqual((self.dir / "run.tar.zst").stat().st_mode & 0o777, 0o600)
        (self.dir / "run.tar.zst").rename(self.dir / "perf.data")
        self.assertEqual([self.assay(*command).stdout for command in commands], before)

    def test_a_binary_without_an_id(self):
        self.record("-Wl,--build-id=none")
        self.check_round_trip("run.tar.gz")

    def test_split_debug_info(self):
        self.record("-gsplit-dwarf")
        self.check_round_trip("run.tar")

    def test_copied_stacks_are_unwound_from_it(self):
        self.record(how=("--call-graph", "dwarf"), tool=self.perf)
        self.check_round_trip()

    def test_ids_that_were_not_recorded(self):
        self.record(how=("--call-graph", "dwarf", "-B"), tool=self.perf)
        self.check_round_trip()

    def test_a_recording_that_is_a_folder(self):
        self.record(how=("--call-graph", "dwarf", "--threads"), tool=self.perf)
        self.check_round_trip()

    def test_a_separate_debug_file(self):
        self.record()
        debug = f"{self.program}.debug"
        self.run_tool("objcopy", "--only-keep-debug", self.program, debug)
        self.run_tool("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", self.program)
        shutil.rmtree(self.dir / ".debug")
        self.check_round_trip()

    def check_foreign_kernel_and_jit_map(self, kernel_id):
        pid, kernel = random.randrange(1 << 23, 1 << 30), 0xffffffff81000000
        made = madeup.Recording()
        made.features[4] = made.string("1.2.3-elsewhere")
        event = made.event()
        made.mmap(-1, kernel, 0x1000, "[kernel.kallsyms]_text", kernel, build_id=kernel_id)
        made.mmap(pid, 0x1000, 0x1000, "//anon")
        made.sample(event, pid=pid, time=1, ip=0x1010)
        made.sample(event, pid=pid, time=2, ip=kernel + 0x110, mode=madeup.MODE_KERNEL)
        made.write(self.dir / "perf.data")
        (self.dir / "root/proc").mkdir(parents=True)
        (self.dir / "root/proc/kallsyms").write_text(
            f"{kernel:x} T _text\n{kernel + 0x100:x} T foreign\n{kernel + 0x200:x} T _etext\n")
        jit_map = pathlib.Path(f"/tmp/perf-{pid}.map")
        self.addCleanup(jit_map.unlink, missing_ok=True)
        jit_map.write_text("1000 100 compiled\n")
        self.assay("archive", "--all", "--symfs", "root")
        jit_map.unlink()
        self.assertRegex(self.folded("-i", "perf.data.tar.zst"), ";compiled 1\n.*;foreign 1\n")

    def test_another_machines_kernel_and_a_jit_map(self):
        self.check_foreign_kernel_and_jit_map(b"\7" * 20)

    def test_the_same_without_the_kernels_id(self):
        self.check_foreign_kernel_and_jit_map(b"")

    def test_the_vdso_and_libc_are_in_it(self):
        self.need_sampling()
        self.assay("record", "-g", "-e", "cpu-clock:u", sys.executable, "-c",
                   "import time\nfor _ in range(1000000): time.monotonic()")
        written = self.assay("archive", "--all", "-o", "-", text=False).stdout
        names = self.run_tool("tar", "--zstd", "-t", input=written, text=False).stdout.decode()
        self.assertRegex(names, r"\[vdso\]/[0-9a-f]+/vdso")
        self.assertRegex(names, r"libc[-.][^/]*/[0-9a-f]+/elf")

    def test_an_archive_of_an_archive(self):
        self.record()
        self.check_round_trip()
        self.assay("archive", "--all", "run.tar.zst", "-o", "again.tar.zst")
        self.assertEqual(self.folded("-i", "again.tar.zst"), self.folded("-i", "run.tar.zst"))

    def test_what_was_not_found_is_listed(self):
        self.record()
        self.delete_the_originals()
        self.assertIn(f"not found: {self.program}", self.assay("archive", "--all").stderr)

    def test_a_failed_write_leaves_the_old_archive(self):
        self.record()
        (self.dir / "run.tar").write_text("old")
        done = self.run_tool("sh", "-c", 'ulimit -f 16; exec "$0" archive --all -o run.tar',
                             harness.ASSAY, status=1)
        self.assertIn("File too large", done.stderr)
        self.assertEqual([path.read_text() for path in self.dir.glob("run.*")], ["old"])
        for name in ["/dev/full", "perf.data"]:
            self.assay("archive", "--all", "-o", name, status=1)


class WithPerf(ArchiveCase):
    def unpack_into_the_cache(self):
        self.delete_the_originals()
        (self.dir / ".debug").mkdir()
        self.run_tool("tar", "xf", "perf.data.tar.bz2", "-C", ".debug")

    def test_perf_uses_ours(self):
        self.record()
        self.assay("archive")
        self.assertEqual((self.dir / "perf.data.tar.bz2").read_bytes()[:3], b"BZh")
        self.unpack_into_the_cache()
        self.assertIn("[.] spin", self.perf("report", "--stdio").stdout)
        self.assertIn("holds no recording",
                      self.assay("report", "-i", "perf.data.tar.bz2", status=1).stderr)

    def test_we_use_perfs(self):
        self.record(how=(), tool=self.perf)
        self.perf("archive")
        self.unpack_into_the_cache()
        self.assertIn("spin ", self.folded())

    def test_perf_archives_from_our_cache(self):
        self.record()
        self.perf("archive")
        self.unpack_into_the_cache()
        self.assertIn("outer;middle;inlined;spin ", self.folded())

    def test_the_nested_archive_of_newer_perf(self):
        self.record(how=(), tool=self.perf)
        self.perf("archive")
        with tarfile.open(self.dir / "all.tar.bz2", "w:bz2") as outer:
            outer.add(self.dir / "perf.data", "monday.data")
            outer.add(self.dir / "perf.data.tar.bz2", "perf.symbols.tar.bz2")
        self.delete_the_originals()
        self.assertIn("spin ", self.folded("-i", "all.tar.bz2"))


class BadArchives(ArchiveCase):
    @staticmethod
    def add(archive, name, data=b"", **fields):
        member = tarfile.TarInfo(name)
        member.size = len(data)
        for field, value in fields.items():
            setattr(member, field, value)
        archive.addfile(member, io.BytesIO(data))

    def test_nothing_is_written_outside(self):
        self.record()
        outside = self.dir / "outside"
        outside.mkdir()
        (outside / "kept").write_text("mine")
        with tarfile.open(self.dir / "odd.tar", "w") as archive:
            archive.add(self.dir / "perf.data", "perf.data")
            self.add(archive, "../../outside/dots", b"x")
            self.add(archive, "files/../../../outside/more-dots", b"x")
            self.add(archive, f"{outside}/absolute", b"x")
            self.add(archive, "files/link", type=tarfile.SYMTYPE, linkname=str(outside))
            self.add(archive, "files/link/through", b"x")
            self.add(archive, "files/hard", type=tarfile.LNKTYPE, linkname=f"{outside}/kept")
            self.add(archive, "files/hard", b"x")
            self.add(archive, "files/fifo", type=tarfile.FIFOTYPE)
        self.assertEqual(self.folded("-i", "odd.tar"), self.folded())
        self.assertEqual([path.read_text() for path in outside.iterdir()], ["mine"])
        self.assertEqual(os.listdir(self.temporary), [])

    def test_a_cut_archive(self):
        self.record()
        self.assay("archive", "--all", "-o", "run.tar.zst")
        os.truncate(self.dir / "run.tar.zst", (self.dir / "run.tar.zst").stat().st_size * 3 // 4)
        self.assertIn("cannot unpack run.tar.zst",
                      self.assay("report", "-i", "run.tar.zst", status=1).stderr)
        self.assertEqual(os.listdir(self.temporary), [])

    def test_a_member_that_cannot_fit(self):
        member = tarfile.TarInfo("perf.data")
        member.size = 1 << 58
        (self.dir / "huge.tar").write_bytes(member.tobuf(tarfile.GNU_FORMAT) + bytes(2048))
        self.assertIn("has no room", self.assay("report", "-i", "huge.tar", status=1).stderr)

    def test_the_folder_of_a_killed_run_is_removed_later(self):
        abandoned = self.temporary / "assay-archive-abc123"
        abandoned.mkdir(mode=0o700)
        (abandoned / "perf.data").write_text("left behind")
        os.utime(abandoned, (0, 0))
        with tarfile.open(self.dir / "bad.tar", "w") as archive:
            self.add(archive, "perf.data", b"no recording")
        self.assertIn("in bad.tar", self.assay("report", "-i", "bad.tar", status=1).stderr)
        self.assertEqual(os.listdir(self.temporary), [])


if __name__ == "__main__":
    harness.main()
