"""What the tests of the browser, annotate, diff and top share: a program, and a real terminal."""
import re
import shlex
import shutil
import time

import harness

SOURCES = harness.PROGRAMS / "shares"
FLAGS = ["-pthread", "-fno-omit-frame-pointer", "-Wl,--build-id"]
PATIENCE = 120


def line_of(comment, source="shares.c"):
    lines = (SOURCES / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith("// " + comment))


class Case(harness.Case):
    def setUp(self):
        super().setUp()
        self.need_sampling()

    def build(self, *flags, name="shares", source=SOURCES / "shares.c"):
        return self.compile(source, *FLAGS, *flags, name=name)

    def record(self, program, *seconds, options=("-g",), output="perf.data", env=None):
        events = () if "-e" in options else ("-e", "cpu-clock")
        self.assay("record", *events, "-F", "2000", *options, "-o", output, "--", program,
                   *(seconds or (0.2, 0.08, 0.04)), env=env)

    def need_disassembler(self):
        """After a recording. Debian 11 has no Zydis 4."""
        self.need("built without" not in self.assay("annotate", "heavy").stdout,
                  "this build has no disassembler")

    def copy_of_sources(self):
        shutil.copy(harness.PROGRAMS / "burn.h", self.dir)
        return shutil.copytree(SOURCES, self.dir / "src")

    def wait_until(self, condition, explain=lambda: "waited in vain"):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            if time.monotonic() > deadline:
                self.fail(explain())
            time.sleep(0.02)
        return result


class TerminalCase(Case):
    """Runs assay in a tmux server of the test's own."""

    def setUp(self):
        super().setUp()
        self.need_tool("tmux")
        self.env.update(LC_ALL="C.UTF-8", SHELL="/bin/sh")
        for name in "TMUX", "NO_COLOR", "LINES", "COLUMNS":
            self.env.pop(name, None)

    def tmux(self, *words, **options):
        return self.run_tool("tmux", "-u", "-f", "/dev/null", "-S", self.dir / "tmux", *words,
                             **options).stdout

    def open(self, *args, size=(110, 30), env=()):
        """The shell around assay tells its status, and whether the terminal is as before."""
        command = shlex.join(["sh", "-c", 'echo $$ >pid; exec env "$@"', "sh", *env,
                              str(harness.ASSAY), *map(str, args)])
        script = (f'trap : INT; before=$(stty -g); echo earlier output; {command}; status=$?; '
                  '[ "$(stty -g)" = "$before" ] && echo "restored with $status"; exec cat')
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], script)
        self.addCleanup(self.tmux, "kill-server", status=None)

    def browse(self, *args, options=("-g",), **window):
        self.record(self.build(), options=options)
        self.open("report", *args, **window)
        self.see(r"\[\.\] heavy$", "q quit")

    def pid(self):
        return int((self.dir / "pid").read_text())

    def screen(self, *options):
        return self.tmux("capture-pane", "-p", *options)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def search(self, text):
        self.tmux("send-keys", "-l", "/" + text)
        self.see("Search: " + re.escape(text))
        self.press("Enter")
        self.see("/" + re.escape(text) + "  Esc clear")

    def see(self, *patterns, without=None, escapes=False):
        """Waits for one screen that matches all patterns, and returns the first one's match."""
        def look():
            screen = self.screen(*["-e"] * escapes)
            matches = [re.search(pattern, screen, re.MULTILINE) for pattern in patterns]
            unwanted = without and re.search(without, screen, re.MULTILINE)
            return all(matches) and not unwanted and matches[0]
        return self.wait_until(look, lambda: f"{patterns} without {without} in:\n{self.screen()}")

    def see_selected(self, pattern):
        return self.see(r"\x1b\[(?:\d+;)*7m(?:\x1b\[[34]9m)*[^\x1b\n]*" + pattern, escapes=True)

    def see_restored(self, status=0):
        self.see("^earlier output$", f"^restored with {status}$")
        self.assertEqual(self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}"), "0 1\n")
