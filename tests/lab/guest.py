"""One of Debian's arm64 kernels under qemu, with assay, busybox and the lab's programs.

With -icount an instruction takes one cycle and one nanosecond, so true counts are known, and time
in the guest does not depend on the load of the host. The emulated PMU has 7 counters. Only `cycles`
overflows on time: the interrupt of `instructions` waits for the next timer tick.
"""
import base64
import lzma
import os
import pathlib
import re
import shutil
import subprocess
import tempfile
import threading

HERE = pathlib.Path(__file__).resolve().parent
MODULES = ("dummy", "brd", "loop", "nbd", "binfmt_misc")
PATIENCE = 90
QEMU = ["qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a72", "-m", "1024", "-smp", "2",
        "-icount", "shift=0,sleep=off", "-display", "none", "-monitor", "none", "-serial", "stdio",
        "-nic", "none", "-no-reboot",
        "-append", "console=ttyAMA0 quiet loglevel=0 panic=-1 maxcpus=1"]


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, **options).stdout


def copy_libraries(program, sysroot, folder):
    needed = output_of("readelf", "--dynamic", program, text=True)
    for name in re.findall(r"NEEDED.*\[(.*)\]", needed):
        copy_library(name, sysroot, folder)


def copy_library(pattern, sysroot, folder):
    for library in sysroot.glob(f"**/aarch64-linux-gnu/{pattern}"):
        if not (folder / library.name).exists():
            copy_libraries(shutil.copy(library, folder), sysroot, folder)


def fill_root(root, assay, kernel):
    for name in "bin", "lib", "etc", "proc", "sys", "dev", "run", "tmp":
        (root / name).mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    (root / "etc/passwd").write_text("root:x:0:0::/:/bin/sh\nuser:x:1000:1000::/:/bin/sh\n")
    (root / "etc/group").write_text("root:x:0:\nuser:x:1000:\n")
    shutil.copy(HERE / "init", root)
    shutil.copy(next(kernel.glob("**/bin/busybox")), root / "bin")
    sysroot = assay.parent / "sysroot"
    copy_libraries(shutil.copy(assay, root / "bin"), sysroot, root / "lib")
    copy_library("libcapstone.so.?", sysroot, root / "lib")
    copy_library("libgcc_s.so.1", sysroot, root / "lib")
    for source in *(HERE / "programs").glob("*.c"), HERE.parent / "programs/siblings.c":
        output_of("aarch64-linux-gnu-gcc", "-O2", "-g", "-fomit-frame-pointer", "-fno-plt",
                  "-pthread", source, "-o", root / "bin" / source.stem)
    for name in MODULES:
        module = next(kernel.glob(f"**/{name}.ko*"))
        expand = lzma.decompress if module.suffix == ".xz" else bytes
        (root / f"lib/{name}.ko").write_bytes(expand(module.read_bytes()))


class Guest:
    def __init__(self, suite, assay):
        kernel = pathlib.Path(os.environ["ASSAY_CACHE"], "kernel", suite)
        output_of(HERE.parents[1] / "tools/fetch-kernel", suite, kernel)
        with tempfile.TemporaryDirectory(prefix="assay-lab-") as folder:
            root, initrd = pathlib.Path(folder, "root"), pathlib.Path(folder, "initrd")
            fill_root(root, assay, kernel)
            initrd.write_bytes(output_of("cpio", "--create", "--format=newc", "--owner=0:0",
                                         "--quiet", cwd=root, input=output_of("find", cwd=root)))
            self.qemu = subprocess.Popen(
                [*QEMU, "-kernel", next(kernel.glob("**/vmlinuz*")), "-initrd", initrd],
                stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            self.read_line(b"@ready")
        self.release = self.run("uname -r").stdout.strip()
        if not self.release:
            raise RuntimeError("the guest runs no commands")

    def read_line(self, mark):
        watchdog = threading.Timer(PATIENCE, self.qemu.kill)
        watchdog.start()
        try:
            for line in self.qemu.stdout:
                if mark in line:
                    return line.strip()
        finally:
            watchdog.cancel()
        raise RuntimeError(f"the guest crashed, or gave no answer in {PATIENCE} s")

    def run(self, script):
        """Runs a shell script as root."""
        self.qemu.stdin.write(base64.b64encode(script.encode()) + b"\n")
        self.qemu.stdin.flush()
        _, status, *streams = self.read_line(b"@done,").split(b",")
        out, err = (base64.b64decode(stream).decode(errors="replace") for stream in streams)
        return subprocess.CompletedProcess(script, int(status), out, err)

    def close(self):
        self.qemu.kill()
        self.qemu.communicate()
