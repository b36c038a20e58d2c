"""Python frames in every supported version of CPython, as conda-forge and Debian build it."""
import shutil

import harness
import pythons


class Versions(pythons.Case):
    def python(self, version):
        package = "python-freethreading" if version.endswith("t") else "python"
        return self.conda(f"python-{version}", f"{package}={version.rstrip('t')}") / "bin/python"

    def check_both_samplers(self, python, **options):
        for sampler in "perf", "ptrace":
            with self.subTest(sampler):
                self.check_scenes(python, "--sampler", sampler, **options)

    def test_3_10(self):
        self.check_both_samplers(self.python("3.10"), qualified=False)

    def test_3_11(self):
        self.check_both_samplers(self.python("3.11"))

    def test_3_12(self):
        self.check_both_samplers(self.python("3.12"))

    def test_3_13(self):
        self.check_both_samplers(self.python("3.13"))

    def test_3_14(self):
        self.check_both_samplers(self.python("3.14"))

    def test_3_14_free_threaded(self):
        self.check_both_samplers(self.python("3.14t"), extension=False)  # it has no limited API

    def test_a_stripped_shared_library(self):
        home = self.python("3.12").parents[1]
        self.run_tool("strip", "-o", "libpython3.12.so.1.0", home / "lib/libpython3.12.so.1.0")
        (self.dir / "main.c").write_text("int Py_BytesMain(int, char **);\n"
                                         "int main(int n, char **words) {"
                                         " return Py_BytesMain(n, words); }\n")
        self.run_tool("gcc", "main.c", "libpython3.12.so.1.0", f"-Wl,-rpath,{self.dir}",
                      "-o", "app")
        self.env["PYTHONHOME"] = str(home)
        self.check_both_samplers(self.dir / "app")

    def test_debians_own_without_its_debug_symbols(self):
        self.need_tool("/usr/bin/python3")
        minor = int(self.run_tool("/usr/bin/python3", "-c",
                                  "import sys; print(sys.version_info.minor)").stdout)
        self.only_where(10 <= minor <= 14, "its frames are not read")
        shutil.copy("/usr/bin/python3", self.dir)
        self.run_tool("objcopy", "-R", ".note.gnu.build-id", "-R", ".gnu_debuglink", "python3")
        self.env["PYTHONHOME"] = "/usr"
        self.check_both_samplers(self.dir / "python3", qualified=minor > 10)

    def test_another_version_says_so_and_stays_native(self):
        said = self.record("-g", self.python("3.9"), "-S", "svc.py", "0.2", "methods").stderr
        self.assertRegex(said, r"python3.9 is an old Python, so its stacks have native frames only")
        self.assert_mostly(self.folded(), "_PyEval_EvalFrameDefault")


if __name__ == "__main__":
    harness.main()
