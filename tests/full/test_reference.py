"""Help, manual pages and completions, which all come from the option tables."""
import re
import time

from harness import Case, main


class Reference(Case):
    def setUp(self):
        super().setUp()
        self.assay("write-reference", "reference")
        self.reference = self.dir / "reference"

    def commands(self, *parent):
        text = self.assay(*parent, "--help").stdout
        listing = re.search(r"^Commands:\n((?:  .*\n)+)", text, re.M)
        for line in re.findall(r"^  \S.*", listing[1], re.M) if listing else []:
            command = line.split()[:len(parent) + 1]
            yield command
            yield from self.commands(*command)

    def test_every_command_has_an_example_and_a_page_with_its_options(self):
        self.need_tool("man")
        commands = list(self.commands())
        self.assertIn(["data", "size"], commands)
        for command in [[], *commands]:
            text = self.assay(*command, "--help").stdout
            self.assertRegex(text, r"\AExample:\n  .*assay ")
            name = "-".join(["assay", *command])
            page = self.run_tool("man", "--warnings", "-l", self.reference / f"man1/{name}.1",
                                 env={"MANWIDTH": "120", "LC_ALL": "C.UTF-8"})
            self.assertEqual(page.stderr, "", name)
            self.assertIn(text.splitlines()[1].strip(), page.stdout)
            for option in re.findall(r"^  (?:-\w, |    )(--[\w-]+)", text, re.M):
                self.assertIn(option, page.stdout, name)

    def bash_offers(self, *typed):
        program = ('source "$0"; COMP_WORDS=(assay "$@"); COMP_CWORD=$#; _assay; '
                   'echo "${COMPREPLY[@]}"')
        done = self.run_tool("bash", "-c", program, self.reference / "assay.bash", *typed)
        self.assertEqual(done.stderr, "")
        return sorted(done.stdout.split())

    def test_bash(self):
        self.assertEqual(self.bash_offers("re"), ["record", "report"])
        self.assertEqual(self.bash_offers("--no-pager", "scr"), ["script"])
        self.assertEqual(self.bash_offers("data", "si"), ["size"])
        self.assertEqual(self.bash_offers("data", "size", "--jso"), ["--json"])
        self.assertEqual(self.bash_offers("script", "-i", "report", "--hid"), ["--hide-call-graph"])
        self.assertIn("sleep", self.bash_offers("record", "-F", "99", "slee"))
        # Left to bash's completion of file names.
        self.assertEqual(self.bash_offers("script", "-i", ""), [])
        self.assertEqual(self.bash_offers("record", "ls", "--"), [])
        self.assertEqual(self.bash_offers("write-"), [])

    def test_zsh(self):
        self.need_tool("zsh")
        self.need_tool("tmux")
        (self.dir / "only.data").touch()
        (self.dir / ".zshrc").write_text(
            f"PS1='ready '; fpath=({self.reference} $fpath); autoload compinit; compinit -u\n")
        tmux = ("tmux", "-S", self.dir / "socket")
        self.run_tool(*tmux, "new-session", "-d", "zsh", env={"ZDOTDIR": str(self.dir)})
        self.addCleanup(self.run_tool, *tmux, "kill-server")

        def wait_for(text):
            deadline = time.monotonic() + 60
            while text not in (screen := self.run_tool(*tmux, "capture-pane", "-p").stdout):
                self.assertLess(time.monotonic(), deadline, screen)
                time.sleep(0.05)

        wait_for("ready")
        for typed, completed in (("scr", "script"), ("script --hid", "script --hide-call-graph"),
                                 ("data si", "data size"),
                                 ("data size --jso", "data size --json"),
                                 ("record --call-g", "record --call-graph"),
                                 ("report -i onl", "report -i only.data")):
            self.run_tool(*tmux, "send-keys", "C-u", f"assay {typed}", "Tab")
            wait_for(f"ready assay {completed}")


if __name__ == "__main__":
    main()
