"""Made-up recordings, for what a test machine cannot record and for answers known by construction.

    made = Recording(cpus=4)
    cycles = made.event("cycles", fields=BASIC | CALLCHAIN, frequency=4000)
    made.comm(100, "app")
    made.mmap(100, 0x400000, 0x1000, "/opt/app")
    made.sample(cycles, pid=100, time=1000, ip=0x400010, chain=[USER, 0x400010, 0x400200])
    made.write(path)

It shares no code with assay's own writer, so each checks the other.
"""
from __future__ import annotations

import dataclasses
import pathlib
import struct
from typing import Any, Iterable, Iterator, Sequence

(IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCH_STACK, REGS_USER,
 STACK_USER, WEIGHT, DATA_SRC, IDENTIFIER, TRANSACTION, REGS_INTR, PHYS_ADDR, AUX, CGROUP,
 DATA_PAGE_SIZE, CODE_PAGE_SIZE, WEIGHT_STRUCT) = (1 << bit for bit in range(25))
BASIC = IDENTIFIER | IP | TID | TIME | CPU | PERIOD
READ_ENABLED, READ_RUNNING, READ_ID, READ_GROUP, READ_LOST = (1 << bit for bit in range(5))
HARDWARE, SOFTWARE, TRACEPOINT = range(3)
MODE_KERNEL, MODE_USER = 1, 2
KERNEL, USER, DEFERRED = (2**64 - marker for marker in (128, 512, 640))

KNOWN_EVENTS = {"cycles": (HARDWARE, 0), "instructions": (HARDWARE, 1),
                "cache-references": (HARDWARE, 2), "cache-misses": (HARDWARE, 3),
                "branches": (HARDWARE, 4), "branch-misses": (HARDWARE, 5),
                "cpu-clock": (SOFTWARE, 0), "task-clock": (SOFTWARE, 1),
                "page-faults": (SOFTWARE, 2), "context-switches": (SOFTWARE, 3),
                "dummy": (SOFTWARE, 9)}
# Where each of the attr's bit-fields starts, and its width.
FLAGS = {"inherit": (1, 1), "exclude_user": (4, 1), "exclude_kernel": (5, 1), "exclude_hv": (6, 1),
         "freq": (10, 1), "enable_on_exec": (12, 1), "precise_ip": (15, 2),
         "sample_id_all": (18, 1), "exclude_callchain_user": (22, 1), "context_switch": (26, 1),
         "defer_callchain": (38, 1)}
ZSTD_FRAME_START = b"\x28\xb5\x2f\xfd\x00\x38"


@dataclasses.dataclass
class Event:
    name: str
    kind: int
    config: int
    fields: int
    period: int
    flags: dict[str, int]
    ids: list[int]  # one for each CPU
    cpu_wide: bool
    read_format: int = 0
    config1: int = 0
    branch_type: int = 0
    user_registers: int = 0
    interrupt_registers: int = 0
    stack_size: int = 0


def padded(data: bytes) -> bytes:
    return data + bytes(-len(data) % 8)


def as_bytes(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def zstd_block(kind: int, size: int, content: bytes) -> bytes:
    """Kind 0 holds `size` bytes as they are, and kind 1 repeats one byte."""
    return (size << 3 | kind << 1).to_bytes(3, "little") + content


class Recording:
    """Records are stored in the order of the calls. One without a time takes effect at once."""

    def __init__(self, cpus: int = 1, big_endian: bool = False, attr_size: int = 128,
                 arch: str = "x86_64", hostname: str = "made-up",
                 command: Sequence[str] = ("perf", "record")) -> None:
        self.cpus, self.big_endian, self.attr_size = cpus, big_endian, attr_size
        self.order = ">" if big_endian else "<"
        self.events: list[Event] = []
        self.records: list[bytes] = []
        self.groups: list[tuple[int, int]] = []
        self.features = {3: self.string(hostname), 6: self.string(arch),
                         7: self.pack("II", cpus, cpus),
                         11: self.pack("I", len(command)) + b"".join(map(self.string, command))}

    def pack(self, layout: str, *values: Any) -> bytes:
        return struct.pack(self.order + layout, *values)

    def words(self, values: Sequence[int]) -> bytes:
        return self.pack(f"{len(values)}Q", *values)

    def string(self, text: str | bytes) -> bytes:
        data = padded(as_bytes(text) + b"\0")
        return self.pack("I", len(data)) + data

    def bit_fields(self, fields: Iterable[tuple[int, int, int]]) -> bytes:
        """From (position, width, value)."""
        return self.pack("Q", sum(value << (64 - at - width if self.big_endian else at)
                                  for at, width, value in fields))

    def event(self, name: str = "cpu-clock", fields: int = BASIC, frequency: int = 0,
              period: int = 1000, cpu_wide: bool = False, kind: int | None = None, config: int = 0,
              **more: int) -> Event:
        """`more` names FLAGS, and the last members of Event."""
        if kind is None:
            kind, config = KNOWN_EVENTS[name.split(":")[0]]
        flags = {"sample_id_all": 1, "freq": int(frequency > 0),
                 **{key: more.pop(key) for key in list(more) if key in FLAGS}}
        first_id = 1 + len(self.events) * self.cpus
        self.events.append(Event(name, kind, config, fields, frequency or period, flags,
                                 list(range(first_id, first_id + self.cpus)), cpu_wide, **more))
        return self.events[-1]

    def group(self, *members: Event) -> None:
        self.groups.append((self.events.index(members[0]), len(members)))

    def build_id(self, path: str, build_id: bytes, mode: int = MODE_USER) -> None:
        """An entry in the header's table."""
        body = self.pack("i20sB3x", -1, build_id, len(build_id)) + as_bytes(path) + b"\0"
        self.features[2] = self.features.get(2, b"") + self.framed(0, mode | 1 << 15, padded(body))

    # Records.

    def framed(self, kind: int, misc: int, body: bytes) -> bytes:
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def record(self, kind: int, body: bytes = b"", misc: int = 0) -> None:
        self.records.append(self.framed(kind, misc, padded(body)))

    def side_band(self, kind: int, body: bytes, misc: int = 0, pid: int = 0, tid: int | None = None,
                  time: int = 0, cpu: int = 0, event: Event | None = None) -> None:
        """Any kernel record that ends in a trailer."""
        event = event or self.events[0]
        fields = event.fields if event.flags["sample_id_all"] else 0
        own_id = self.pack("Q", event.ids[cpu])
        trailer = ((TID, self.pack("ii", pid, pid if tid is None else tid)),
                   (TIME, self.pack("Q", time)), (ID, own_id), (STREAM_ID, own_id),
                   (CPU, self.pack("II", cpu, 0)), (IDENTIFIER, own_id))
        self.record(kind, padded(body) + b"".join(data for bit, data in trailer if fields & bit),
                    misc)

    def comm(self, pid: int, name: str | bytes, tid: int | None = None, is_exec: bool = False,
             **stamp: Any) -> None:
        body = self.pack("ii", pid, pid if tid is None else tid) + as_bytes(name) + b"\0"
        self.side_band(3, body, MODE_USER | is_exec << 13, pid, tid, **stamp)

    def mmap(self, pid: int, start: int, length: int, path: str | bytes, offset: int = 0,
             build_id: bytes = b"", executable: bool = True, **stamp: Any) -> None:
        """MMAP2. With pid -1 it is the kernel's."""
        identity = self.pack("B3x20s", len(build_id), build_id) if build_id else bytes(24)
        body = (self.pack("iiQQQ", pid, pid, start, length, offset) + identity +
                self.pack("II", 5 if executable else 3, 2) + as_bytes(path) + b"\0")
        mode = MODE_KERNEL if pid == -1 else MODE_USER
        self.side_band(10, body, mode | (not executable) << 13 | bool(build_id) << 14, pid, **stamp)

    def fork(self, pid: int, parent: int, tid: int | None = None, time: int = 0,
             **stamp: Any) -> None:
        """A new thread has its parent's pid and a tid of its own."""
        body = self.pack("iiiiQ", pid, parent, pid if tid is None else tid, parent, time)
        self.side_band(7, body, 0, parent, time=time, **stamp)

    def exit(self, pid: int, tid: int | None = None, time: int = 0, **stamp: Any) -> None:
        body = self.pack("iiiiQ", pid, 1, pid if tid is None else tid, 1, time)
        self.side_band(4, body, 0, pid, tid, time, **stamp)

    def switch(self, pid: int, out: bool, preempted: bool = False, **stamp: Any) -> None:
        self.side_band(14, b"", out << 13 | preempted << 14, pid, **stamp)

    def lost(self, count: int, **stamp: Any) -> None:
        self.side_band(2, self.pack("QQ", self.events[0].ids[0], count), **stamp)

    def lost_samples(self, count: int, filtered: bool = False, **stamp: Any) -> None:
        self.side_band(13, self.pack("Q", count), filtered << 15, **stamp)

    def throttle(self, time: int, begins: bool, cpu: int = 0) -> None:
        own_id = self.events[0].ids[cpu]
        self.side_band(5 if begins else 6, self.words([time, own_id, own_id]), time=time, cpu=cpu)

    def deferred(self, pid: int, cookie: int, chain: Sequence[int], **stamp: Any) -> None:
        self.side_band(22, self.words([cookie, len(chain), *chain]), MODE_USER, pid, **stamp)

    def end_round(self) -> None:
        self.record(68)

    def sample(self, event: Event, pid: int = 1, time: int = 0, ip: int = 0, tid: int | None = None,
               cpu: int = 0, period: int | None = None, chain: Sequence[int] = (),
               mode: int = MODE_USER, address: int = 0, **rare: Any) -> None:
        """Takes what the event's fields ask for. `rare` is for read_block and rare_fields."""
        fields, own_id = event.fields, event.ids[cpu]
        tid = pid if tid is None else tid
        shift = (32, 0) if self.big_endian else (0, 32)
        task = (pid & 0xffffffff) << shift[0] | (tid & 0xffffffff) << shift[1]
        values = [value for bit, value in (
            (IDENTIFIER, own_id), (IP, ip), (TID, task), (TIME, time), (ADDR, address),
            (ID, own_id), (STREAM_ID, own_id), (CPU, cpu << shift[0]),
            (PERIOD, event.period if period is None else period)) if fields & bit]
        if fields & READ:
            values += self.read_block(event, cpu, rare)
        if fields & CALLCHAIN:
            values += (len(chain), *chain)
        body = self.words(values)
        if fields & ~IDENTIFIER >= RAW:
            body += b"".join(self.rare_fields(event, rare))
        self.records.append(self.framed(9, mode, body))

    def read_block(self, event: Event, cpu: int, rare: dict[str, Any]) -> list[int]:
        """From `counts`, one for the event and each one after it, `enabled` and `running`."""
        form, first = event.read_format, self.events.index(event)
        counts = rare.get("counts", [0])
        times = [rare.get(key, 0) for bit, key in ((READ_ENABLED, "enabled"),
                                                   (READ_RUNNING, "running")) if form & bit]
        block = [len(counts), *times] if form & READ_GROUP else []
        for member, count in zip(self.events[first:], counts):
            block += [count] if form & READ_GROUP else [count, *times]
            block += [member.ids[cpu]] * bool(form & READ_ID) + [0] * bool(form & READ_LOST)
        return block

    def rare_fields(self, event: Event, rare: dict[str, Any]) -> Iterator[bytes]:
        """`branches` are (from, to, mispredicted, cycles); `stack` is the part that is valid."""
        def registers(key: str) -> bytes:
            return self.words([2, *rare[key]] if key in rare else [0])

        def numbers(*pairs: tuple[int, str]) -> bytes:
            return self.words([rare.get(key, 0) for bit, key in pairs if event.fields & bit])

        if event.fields & RAW:
            raw = padded(bytes(4) + rare.get("raw", b""))[4:]
            yield self.pack("I", len(raw)) + raw
        if event.fields & BRANCH_STACK:
            branches = rare.get("branches", [])
            yield self.words([len(branches)] + [0] * (event.branch_type >> 17 & 1))
            for source, target, missed, cycles in branches:
                yield self.words([source, target])
                yield self.bit_fields([(0, 1, missed), (1, 1, not missed), (4, 16, cycles)])
            yield self.words([0] * len(branches) * (event.branch_type >> 19 & 1))
        if event.fields & REGS_USER:
            yield registers("registers")
        if event.fields & STACK_USER:
            stack = rare.get("stack")
            yield self.words([0]) if stack is None else self.pack(
                f"Q{event.stack_size}sQ", event.stack_size, stack, len(stack))
        yield numbers((WEIGHT | WEIGHT_STRUCT, "weight"), (DATA_SRC, "data_source"),
                      (TRANSACTION, "transaction"))
        if event.fields & REGS_INTR:
            yield registers("interrupt_registers")
        yield numbers((PHYS_ADDR, "physical"), (CGROUP, "cgroup"), (DATA_PAGE_SIZE, "data_page"),
                      (CODE_PAGE_SIZE, "code_page"))
        if event.fields & AUX:
            aux = padded(rare.get("aux", b""))
            yield self.pack("Q", len(aux)) + aux

    # Containers.

    def attr(self, event: Event) -> bytes:
        data = (self.pack("IIQQQQ", event.kind, self.attr_size, event.config, event.period,
                          event.fields, event.read_format) +
                self.bit_fields((*FLAGS[key], value) for key, value in event.flags.items()) +
                self.pack("8xQ8xQQI4xQ", event.config1, event.branch_type, event.user_registers,
                          event.stack_size, event.interrupt_registers))
        return data.ljust(self.attr_size, b"\0")[:self.attr_size]

    def all_features(self, compressed: int) -> list[tuple[int, bytes]]:
        features = dict(self.features)
        features[12] = self.pack("II", len(self.events), self.attr_size) + b"".join(
            self.attr(event) + self.pack("I", len(event.ids)) + self.string(event.name) +
            self.words(event.ids) for event in self.events)
        if self.groups:
            features[17] = self.pack("I", len(self.groups)) + b"".join(
                self.string("{anon_group}") + self.pack("II", *group) for group in self.groups)
        if compressed:
            features[27] = self.pack("5I", 0, 1, 1, 1, 528384)
        return sorted(features.items())

    def id_index(self) -> bytes:
        places = [self.pack("QQqq", own_id, cpu, cpu, -1 if event.cpu_wide else 1)
                  for event in self.events for cpu, own_id in enumerate(event.ids)]
        pieces = (places[at:at + 2000] for at in range(0, len(places), 2000))
        return b"".join(self.framed(69, 0, self.pack("Q", len(piece)) + b"".join(piece))
                        for piece in pieces)

    def compressed_record(self, kind: int, data: bytes) -> bytes:
        return self.framed(kind, 0,
                           data if kind == 81 else padded(self.pack("Q", len(data)) + data))

    def stored(self, records: Sequence[bytes], compressed: int) -> bytes:
        """`compressed` is 0, or the record type 81 or 83. Records straddle the compressed ones."""
        plain = b"".join(records)
        if not compressed:
            return plain
        pieces = (plain[at:at + 1001] for at in range(0, len(plain), 1001))
        return b"".join(self.compressed_record(compressed, (b"" if index else ZSTD_FRAME_START) +
                                               zstd_block(0, len(piece), piece))
                        for index, piece in enumerate(pieces))

    def magic(self) -> bytes:
        return b"2ELIFREP" if self.big_endian else b"PERFILE2"

    def as_pipe(self, compressed: int = 0) -> bytes:
        attrs = [self.framed(64, 0, self.attr(event) + self.words(event.ids))
                 for event in self.events]
        features = [self.framed(80, 0, self.pack("Q", bit) + padded(payload))
                    for bit, payload in self.all_features(compressed) if bit != 2]
        return b"".join([self.magic(), self.pack("Q", 16), *attrs, *features, self.id_index(),
                         self.stored(self.records, compressed)])

    def as_file(self, compressed: int = 0, killed: bool = False,
                records: Sequence[bytes] | None = None) -> bytes:
        """A `killed` one is as perf leaves it: no size of the records, and no features."""
        ids = b"".join(self.words(event.ids) for event in self.events)
        attrs = b"".join(self.attr(event) + self.words([104 + 8 * self.cpus * index, 8 * self.cpus])
                         for index, event in enumerate(self.events))
        data = self.id_index() + self.stored(self.records if records is None else records,
                                             compressed)
        features = self.all_features(compressed)
        start = 104 + len(ids) + len(attrs)
        table, offset = b"", start + len(data) + 16 * len(features)
        for _, payload in features:
            table += self.words([offset, len(payload)])
            offset += len(payload)
        bits = sum(1 << bit for bit, _ in features)
        header = self.magic() + self.words(
            [104, self.attr_size + 16, 104 + len(ids), len(attrs), start,
             0 if killed else len(data), 0, 0,
             *(bits >> at & 2**64 - 1 for at in range(0, 256, 64))])
        tail = [] if killed else [table, *(payload for _, payload in features)]
        return b"".join([header, ids, attrs, data, *tail])

    def write(self, path: pathlib.Path, pipe: bool = False, compressed: int = 0) -> pathlib.Path:
        path.write_bytes(self.as_pipe(compressed) if pipe else self.as_file(compressed))
        return path

    def write_directory(self, path: pathlib.Path, files: int = 3, compressed: int = 0,
                        file_of: dict[bytes, int] | None = None) -> pathlib.Path:
        """Deals the kernel's records out to the files, in turn unless `file_of` says where each
        goes, but for those before any sample."""
        path.mkdir()
        kinds = [struct.unpack_from(self.order + "I", record)[0] for record in self.records]
        first = kinds.index(9)
        rest = [record for record, kind in zip(self.records[first:], kinds[first:]) if kind < 64]
        self.features[24] = self.pack("Q", 1)
        (path / "data").write_bytes(self.as_file(compressed, records=self.records[:first]))
        del self.features[24]
        for index in range(files):
            own = ([each for each in rest if file_of[each] == index] if file_of
                   else rest[index::files])
            (path / f"data.{index}").write_bytes(self.stored(own, compressed))
        return path
