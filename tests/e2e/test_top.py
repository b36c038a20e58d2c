"""`assay top`, as tables and in tmux."""
import os
import pathlib
import re
import shutil
import signal
import subprocess

import harness
import terminal

TOP = ("top", "-e", "cpu-clock", "-d", "0.1")
FOREVER = 600


def tables(text):
    """For each refresh, the first share of each function."""
    row = re.compile(r"^ +([\d.]+)%.*\] (\S+)$", re.MULTILINE)
    return [{name: float(share) for share, name in row.findall(table)}
            for table in text.split("# assay top: ")[1:]]


class Tables(terminal.Case):
    def test_without_decay_every_sample_counts(self):
        text = self.assay(*TOP, "--decay", 0, "-n", "-F", 1000, self.build(), 0.6, 0.2, 0).stdout
        last = text.split("# assay top: ")[-1]
        self.assertTrue(last.startswith("ended, 0 lost"), last)
        self.assertAlmostEqual(int(re.search(r"% +(\d+) .* heavy", last)[1]), 600, delta=150)
        self.assertAlmostEqual(tables(text)[-1]["heavy"], 75, delta=10)

    def watch(self, *args):
        top = subprocess.Popen([harness.ASSAY, *TOP, *map(str, args)], stdout=subprocess.PIPE,
                               text=True, env=self.env, cwd=self.dir)
        self.addCleanup(top.__exit__, None, None, None)
        self.addCleanup(top.terminate)
        return top

    def test_old_samples_fade_away(self):
        top = self.watch("--decay", 50, self.build(), 1, FOREVER, 0)
        seen, table = False, ""
        for line in top.stdout:
            if line.startswith("# assay top"):
                if seen and " light" in table and " heavy" not in table:
                    break
                seen, table = seen or " heavy" in table, ""
            table += line
        else:
            self.fail("heavy never came and went")
        top.send_signal(signal.SIGINT)
        self.assertIn("# assay top: ended", top.stdout.read())
        self.assertEqual(top.wait(), 0)

    def test_stacks_and_filters(self):
        program = self.build()
        text = self.assay(*TOP, "-g", "--decay", 0, "-K", "-E", 0, program, 0.2, 0.1, 0).stdout
        self.assertGreater(tables(text)[-1]["outer"], 80)
        self.assertNotRegex(text, r"(?m)^ +[\d.]+% +(?!0\.00)[\d.]+% .*\[k\]")
        text = self.assay(*TOP, "--decay", 0, "--symbols", "light", program, 0.2, 0.1, 0).stdout
        self.assertEqual(list(tables(text)[-1]), ["light"])

    def test_programs_that_have_ended_are_let_go(self):
        """Each copy is a module of its own. The first is so large that top maps it."""
        os.truncate(shutil.copy(self.build(), self.dir / "p1"), 1 << 30)
        script = ("./p1 0.1 0 0; timeout 60 sh -c 'until [ -e seen ]; do sleep 0.1; done' || exit; "
                  "for i in $(seq 2 2000); do cp shares p$i; ./p$i 0.002 0 0; rm p$i; done")
        top = self.watch("-g", "-z", "sh", "-c", script)
        maps, seen = pathlib.Path(f"/proc/{top.pid}/maps"), self.dir / "seen"
        for line in top.stdout:
            if line.startswith("# assay top") and "ended" not in line:
                if f"{self.dir}/p1\n" in maps.read_text():
                    seen.touch()
                elif seen.exists():
                    break
        else:
            self.fail("the first program was never let go")
        top.terminate()
        self.assertIn("# assay top: ended", top.stdout.read())
        self.assertEqual(top.wait(), 0)

    def test_a_program_that_comes_back_is_unwound_again(self):
        """Between its runs, the many other programs make top shrink what it holds of it."""
        program = self.build()
        script = (f"{program} 0.2 0 0; for i in $(seq 150); do sleep 0.01; "
                  f"cp /bin/true p$i; ./p$i; done; {program} 0 0.2 0")
        text = self.assay(*TOP, "-g", "--decay", 0, "-E", 0, "-F", 2000, "--dsos", "shares",
                          "sh", "-c", script).stdout
        shares = tables(text)[-1]
        self.assertGreater(min(shares["heavy"], shares["light"]), 10)
        self.assertGreater(shares["main"], shares["heavy"] + shares["light"] - 1)

    def test_mistakes(self):
        for args, said in [(["-d", "0"], "--delay takes"), (["--decay", "200"], "0 to 100"),
                           (["--tui"], "needs a terminal"), (["-s", "smy"], "sym"),
                           (["./missing"], "missing"), (["--bogus"], "--bogus")]:
            self.assertIn(said, self.assay(*TOP, *args, status=1).stderr)


class Browser(terminal.TerminalCase):
    def test_a_running_process(self):
        program = subprocess.Popen([self.build(), str(FOREVER), "0", "0"])
        self.addCleanup(program.wait)
        self.addCleanup(program.kill)
        self.open(*TOP, "-g", "-p", program.pid)
        self.see(r"[\d,]+ samples/s, fading 12\.5%", r"\] heavy$")
        self.search("outer")
        self.press("Enter")
        self.see(r"^- .* outer\n.*% heavy  shares")
        self.press("z")
        self.see("last interval only", r"^- .* outer\n.*% heavy  shares")
        self.press("z", "f")
        self.see(r"^\|heavy")
        self.press("q", "Escape")
        self.search("heavy")
        self.press("a")
        first = self.see(r"(?s)Code\n.*return value.*%")[0]
        self.see("return value", without=re.escape(first))

        self.press("p")
        self.see("paused", "return value")
        program.kill()
        self.press("p")
        self.see("ended")
        self.press("Q")
        self.see_restored()

    def test_a_pause_holds_the_picture(self):
        program = self.build()
        self.open(*TOP, "-z", "sh", "-c", f"{program} {FOREVER} 0 0 & echo $! >first; wait; "
                  f"echo $$ >second; exec {program} 0 {FOREVER} 0")
        self.see(r"\] heavy$")
        self.press("p")
        self.see("paused")
        os.kill(int((self.dir / "first").read_text()), signal.SIGKILL)
        self.wait_until((self.dir / "second").exists)
        self.press("i")
        self.see("Lost")
        self.press("q")
        self.see("paused", "q quit", without="light")
        self.press("p")
        self.see(r"\] light$", without="heavy")
        self.press("q")
        self.see_restored()
        with self.assertRaises(ProcessLookupError):
            os.kill(int((self.dir / "second").read_text()), 0)


if __name__ == "__main__":
    harness.main()
