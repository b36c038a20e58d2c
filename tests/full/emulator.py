"""Runs a program under qemu one instruction at a time, through GDB's remote protocol."""
import pathlib
import socket
import struct
import subprocess
import time

SIGTRAP = 5
LARGEST_READ = 2048


class Emulator:
    def __init__(self, machine, program, options):
        self.word = "I" if machine == "i386" else "Q"
        address = program.with_suffix(".socket")
        address.unlink(missing_ok=True)
        self.process = subprocess.Popen([f"qemu-{machine}", "-g", address, *options, program],
                                        env={"PATH": "/usr/local/bin:/usr/bin", "ROOM": "." * 1024})
        self.socket = socket.socket(socket.AF_UNIX)
        while self.socket.connect_ex(str(address)) and self.process.poll() is None:
            time.sleep(0.01)

    def close(self):
        self.process.kill()
        self.process.wait()
        self.socket.close()

    def ask(self, request):
        self.socket.sendall(f"+${request}#{sum(request.encode()) % 256:02x}".encode())
        reply = b""
        while reply[-3:-2] != b"#":
            more = self.socket.recv(8192)
            if not more:
                raise EOFError(f"qemu ended at {request}")
            reply += more
        return reply[reply.index(b"$") + 1:-3].decode()

    def run_to(self, address):
        for request in [f"Z0,{address:x},1", "c", f"z0,{address:x},1"]:
            self.ask(request)

    def step(self, signal=None):
        """Returns the signal that arrived instead, which the next step must pass on."""
        arrived = int(self.ask(f"vCont;S{signal:02x}" if signal else "s")[1:3], 16)
        return None if arrived == SIGTRAP else arrived

    def registers(self, count):
        return struct.unpack_from(f"<{count}{self.word}", bytes.fromhex(self.ask("g")))

    def memory(self, start, end):
        return b"".join(bytes.fromhex(self.ask(f"m{at:x},{min(LARGEST_READ, end - at):x}"))
                        for at in range(start, end, LARGEST_READ))

    def mappings(self):
        """(start, end, offset, path) of each file. The guest's addresses are the emulator's own."""
        lines = pathlib.Path(f"/proc/{self.process.pid}/maps").read_text().splitlines()
        rows = [line.split(None, 5) for line in lines]
        return [(*(int(end, 16) for end in row[0].split("-")), int(row[2], 16), row[5])
                for row in rows if row[-1].startswith("/")]
