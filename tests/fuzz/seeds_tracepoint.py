"""usage: seeds_tracepoint.py FOLDER"""
import pathlib
import struct
import sys

FIELDS = ("name: seed\nID: 7\nformat:\n"
          "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"
          "\tfield:int n;\toffset:4;\tsize:4;\tsigned:1;\n"
          "\tfield:void * p;\toffset:8;\tsize:8;\tsigned:0;\n"
          "\tfield:u8 a[28];\toffset:16;\tsize:28;\tsigned:0;\n"
          "\tfield:__data_loc char[] s;\toffset:44;\tsize:4;\tsigned:0;\n"
          "\tfield:__rel_loc u64[] r;\toffset:48;\tsize:4;\tsigned:0;\n\nprint fmt: ")
RAW = struct.pack("<HHiQ28s4H8s", 7, 0, -3, 16, b"\x0a\0\1\2", 52, 8, 0, 8, b"text")
PRINTS = [
    '"%d %#08lx %-5s %.*s %c%%", REC->n, REC->p, REC->p, 2, __get_str(s), REC->n ? \'a\' : \'b\'',
    '"%s", __print_flags(REC->n & ~(1UL << 3), "|", { 1, "A" }, { (u8)-2, "B" }, { X, "C" })',
    '"%s %u", __print_symbolic(REC->a[1] % 3, { 0, "A" }, { -1, ((void *)0) }), !REC->n / 2',
    '"%pS %pISpc %pI4 %pi6 %pM %pUl %*pbl", REC->p, REC->a, REC->a, REC->a, REC->a, REC->a, 8, '
    'REC->a',
    '"%s %s %s", __print_hex(REC->a, REC->n), __get_bitmask(s), __print_array('
    '__get_rel_dynamic_array(r), __get_dynamic_array_len(s) / sizeof(u64), sizeof(REC->p))',
    '"%u", unknown(REC->n)',
]

folder = pathlib.Path(sys.argv[1])
for number, text in enumerate((FIELDS + line).encode() for line in PRINTS):
    (folder / f"format-{number}").write_bytes(text + b"\0" + RAW)
    constants = b'0x10 : "constant"\n'
    (folder / f"tracing-data-{number}").write_bytes(
        b"\x17\x08\x44tracing0.6\0\0\x08" + bytes(4 + 2 * 9) + struct.pack("<IQ", 1, len(text)) +
        text + struct.pack("<III", 0, 0, len(constants)) + constants)
