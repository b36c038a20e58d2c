"""buildid-list, buildid-cache and the cache that record fills."""
import os
import subprocess

import harness
import madeup

ZEROS = "0" * 40
FIRST, SECOND = "ab" * 20, "cd" * 20


class IdCase(harness.Case):
    def build(self, build_id=FIRST, name="chain"):
        value = f"0x{build_id}" if build_id else "none"
        return self.compile("stacks/chain.c", f"-Wl,--build-id={value}", name=name)

    def record(self, *command):
        self.need_sampling()
        self.assay("record", "-g", "-e", "cpu-clock:u", "--", *command)

    def lines(self, *args, **options):
        return self.assay(*args, **options).stdout.splitlines()


class Listing(IdCase):
    def test_paths_are_absolute_and_hits_are_fewer(self):
        program = self.build()
        self.record("env", "LD_PRELOAD=libanl.so.1", "./chain")
        every, hit = self.lines("buildid-list"), self.lines("buildid-list", "--with-hits")
        self.assertIn(f"{FIRST} {program}", hit)
        self.assertLess(set(hit), set(every))
        self.assertEqual(len(every), len(set(every)))
        self.assertTrue(any("libanl" in line for line in every), every)
        self.assertNotIn(ZEROS, "".join(every))

    def test_a_library_that_only_a_frame_fell_in_is_hit(self):
        self.record(self.build())
        self.assertRegex(self.assay("buildid-list", "-H").stdout, r"/libc[-.]")

    def test_a_short_id_and_none(self):
        short, bare = self.build("0123456789abcdef", "short"), self.build(None, "no id")
        self.record("sh", "-c", "./short; './no id'")
        for options in [[], ["--with-hits"]]:
            done = self.assay("buildid-list", *options)
            self.assertIn(f"0123456789abcdef {short}\n", done.stdout)
            self.assertIn(f"{ZEROS} {bare}\n", done.stdout)
            self.assertIn("no build id for 1 of these", done.stderr)
        self.assertIn({"build_id": None, "path": str(bare)}, self.json("buildid-list")["binaries"])

    def test_two_builds_at_one_path(self):
        program = self.build()
        self.build(SECOND, "next")
        self.record("sh", "-c", "./chain; mv next chain; ./chain")
        self.assertEqual([line for line in self.lines("buildid-list", "-H") if "chain" in line],
                         [f"{FIRST} {program}", f"{SECOND} {program}"])

    def test_an_id_that_was_not_recorded_is_not_taken_from_the_disk(self):
        self.need_sampling()
        program = self.build()
        with open(self.dir / "perf.data", "wb") as pipe:
            self.perf("record", "--no-buildid-mmap", "-e", "cpu-clock:u", "-o", "-", program,
                      stdout=pipe)
        self.assertIn(f"{ZEROS} {program}", self.lines("buildid-list", "-H"))

    def test_inject_adds_the_ids_that_a_pipe_lacks(self):
        self.need_sampling()
        program = self.build()
        piped = self.perf("record", "--no-buildid-mmap", "-e", "cpu-clock:u", "-o", "-", program,
                          text=False).stdout
        injected = self.assay("inject", "-b", input=piped, text=False).stdout
        (self.dir / "perf.data").write_bytes(injected)
        self.assertIn(f"{FIRST} {program}", self.lines("buildid-list"))
        self.assertIn("spin", self.perf("report", "--stdio").stdout)
        self.assertIn("is the input",
                      self.assay("inject", "-i", "perf.data", "-o", "perf.data", status=1).stderr)

    def test_ids_from_the_table_and_from_mappings_both_count(self):
        made = madeup.Recording()
        event = made.event()
        made.mmap(1, 0x1000, 0x1000, "/opt/in-table")
        made.mmap(1, 0x2000, 0x1000, "/opt/in-mapping", build_id=bytes.fromhex(SECOND))
        made.mmap(2, 0x2000, 0x1000, "/opt/in-mapping")
        made.mmap(1, 0x3000, 0x1000, "/opt/data", executable=False)
        made.mmap(1, 0x4000, 0x1000, "/opt/\x1b[2J\nodd")
        made.build_id("/opt/in-table", bytes.fromhex(FIRST))
        made.build_id("/opt/never-mapped", b"\1\2\3\4")
        made.sample(event, pid=2, time=1, ip=0x2000)
        made.write(self.dir / "perf.data")
        self.assertCountEqual(self.lines("buildid-list"), [
            f"{FIRST} /opt/in-table", f"{SECOND} /opt/in-mapping", "01020304 /opt/never-mapped",
            rf"{ZEROS} /opt/\x1b[2J\x0aodd"])
        self.assertEqual(self.lines("buildid-list", "-H"), [f"{SECOND} /opt/in-mapping"])

    def test_an_elf_file(self):
        self.assertEqual(self.lines("buildid-list", "-i", self.build()), [FIRST])
        self.assertIn("has no build id",
                      self.assay("buildid-list", "-i", self.build(None), status=1).stderr)

    def test_hits_are_a_subset_in_every_public_recording(self):
        for path in sorted(self.shared("corpus").iterdir()):
            if path.suffix in (".json", ".md"):
                continue
            with self.subTest(path.name):
                every = self.lines("buildid-list", "-f", "-i", path)
                self.assertLessEqual(set(self.lines("buildid-list", "-f", "-H", "-i", path)),
                                     set(every))
                self.assertEqual(len(every), len(set(every)))
                known = {line.split(" ", 1)[1] for line in every if not line.startswith(ZEROS)}
                self.assertFalse({f"{ZEROS} {name}" for name in known} & set(every))


class Cache(IdCase):
    def cached(self, build_id=FIRST, cache=".debug"):
        return self.dir / cache / ".build-id" / build_id[:2] / build_id[2:] / "elf"

    def test_record_saves_a_copy_that_a_rebuild_cannot_change(self):
        program = self.build()
        original = program.read_bytes()
        self.record(program)
        program.write_bytes(self.build(SECOND, "next").read_bytes())
        self.assertEqual(self.cached().read_bytes(), original)
        self.assertIn("spin", self.assay("report", "--stdio").stdout)
        self.assertIn("spin", self.perf("report", "--stdio").stdout)
        self.assertEqual(self.lines("buildid-cache", "--missing", "perf.data"), [])

    def test_a_hard_link_by_perf_becomes_a_copy(self):
        program = self.build()
        self.perf("buildid-cache", "--add", program)
        self.record(program)
        self.assertFalse(self.cached().samefile(program))

    def test_other_folders(self):
        program = self.build()
        self.assay("--buildid-dir", "by [option]", "buildid-cache", "--add", program)
        self.assay("buildid-cache", "--add", program, env={"PERF_BUILDID_DIR": "by-variable"})
        for cache in ["by [option]", "by-variable"]:
            self.assertTrue(self.cached(cache=cache).is_file())
            self.assertEqual(self.lines("--buildid-dir", cache, "buildid-cache", "--list"),
                             [f"{FIRST} {program}"])
        self.assertFalse((self.dir / ".debug").exists())

    def test_a_cache_that_cannot_be_written_costs_only_a_note(self):
        (self.dir / ".debug").write_text("in the way")
        self.need_sampling()
        self.assertIn("binaries were not saved",
                      self.assay("record", "-e", "cpu-clock:u", self.build()).stderr)

    def test_add_list_and_remove(self):
        one, two = self.build(), self.build(SECOND, "zwölf b")
        self.assay("buildid-cache", "--add", "chain,zwölf b")
        both = [f"{FIRST} {one}", f"{SECOND} {two}"]
        self.assertEqual(self.lines("buildid-cache", "--list"), both)
        self.assertCountEqual(self.perf("buildid-cache", "--list").stdout.splitlines(), both)
        self.assay("buildid-cache", "--remove", one)
        self.assertEqual(self.lines("buildid-cache", "--list"), both[1:])
        self.assertIn("is not in", self.assay("buildid-cache", "--remove", one, status=1).stderr)
        two.unlink()
        self.assay("buildid-cache", "--purge", two)
        self.assertEqual(list((self.dir / ".debug").iterdir()), [])

    def test_one_bad_file_does_not_stop_the_others(self):
        self.build()
        os.mkfifo(self.dir / "fifo")
        self.assay("buildid-cache", "--add", "fifo,absent,chain", status=1)
        self.assertTrue(self.cached().is_file())

    def test_purge_all_removes_nothing_else(self):
        self.perf("buildid-cache", "--add", self.build())
        (self.dir / ".debug/notes.txt").write_text("mine")
        outside = self.dir / "outside" / SECOND / "elf"
        outside.parent.mkdir(parents=True)
        outside.write_text("mine")
        self.cached(SECOND).parents[1].mkdir()
        self.cached(SECOND).parent.symlink_to(f"../../../outside/{SECOND}")
        self.assay("buildid-cache", "--purge-all")
        self.assertEqual(sorted(os.listdir(self.dir / ".debug")), [".build-id", "notes.txt"])
        self.assertTrue(outside.exists())

    def test_several_at_once(self):
        program = self.build()
        command = [harness.ASSAY, "buildid-cache", "--update", program]
        running = [subprocess.Popen(command, env=self.env) for _ in range(8)]
        self.assertEqual([process.wait() for process in running], [0] * 8)
        self.assertEqual(os.listdir(self.cached().parent), ["elf"])
        self.assertEqual(self.cached().read_bytes(), program.read_bytes())


if __name__ == "__main__":
    harness.main()
