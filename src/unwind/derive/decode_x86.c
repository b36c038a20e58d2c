// x86 in 32-bit and 64-bit mode, after the opcode maps of Intel's manual, volume 2, appendix A.
#include "unwind/derive/instruction.h"

// Registers as instructions number them.
enum {
    AX,
    CX,
    DX,
    BX,
    SP,
    BP,
    SI,
    DI,
    R11 = 11,
    NO_BASE = 16
};

enum {
    LONGEST_INSTRUCTION = 15,
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,
    // An opcode is its last byte plus one of these.
    MAP_0F = 0x100,
    MAP_0F38 = 0x200,
    MAP_0F3A = 0x300
};

// Whether an opcode has a ModRM byte, and which general register it writes:
//   .  no ModRM      m  none         r  the reg field      e  the r/m field      x  both
//   o  no ModRM; the register in the opcode's low bits     !  invalid
// Capitals write a byte.
// clang-format off
static const char written[] =
    "EeRr....EeRr...!" "EeRr....EeRr...." "EeRr....EeRr...." "EeRr....mmmm...."
    "oooooooooooooooo" "................" "..mr.....r.r...." "................"
    "EeEemmXxEeRrerme" ".ooooooo..!....." "................" "OOOOOOOOoooooooo"
    "Ee..rrEe........" "EeEe..!.mmmmmmmm" "..........!....." "......Ee......Ee"
    // After 0F.
    "emrr!.....!.!m.m" "mmmmmmmmmmmmmmmm" "eemm!!!!mmmmrrmm" "......!.!!!!!!!!"
    "rrrrrrrrrrrrrrrr" "rmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmm.mmmmmmem"
    "................" "EEEEEEEEEEEEEEEE" "...mee!!...eeeer" "Eererrrrrmeerrrr"
    "Xxmmmrmeoooooooo" "mmmmmmmrmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";

// The immediate: 1, 2 or 3 bytes, z for 2 or 4, v for 2, 4 or 8, a for an address.
static const char immediates[] =
    "....1z......1z.." "....1z......1z.." "....1z......1z.." "....1z......1z.."
    "................" "................" "........zz11...." "1111111111111111"
    "1z11............" "................" "aaaa....1z......" "11111111vvvvvvvv"
    "112...1z3.2..1.." "....11.........." "11111111zz.1...." "................"
    // After 0F.
    "...............1" "................" "................" "................"
    "................" "................" "................" "1111............"
    "zzzzzzzzzzzzzzzz" "................" "....1.......1..." "..........1....."
    "..1.111........." "................" "................" "................";
// clang-format on

struct fields {
    bool is_64_bit, short_operand, short_address, has_segment, is_vector;
    uint8_t repeat, rex;
    unsigned opcode;
    // From ModRM.
    unsigned reg, rm;
    bool rm_is_register, is_absolute;
    unsigned base; // of a memory operand that is a register plus `displacement`; else NO_BASE
    int32_t displacement, immediate;
};

static uint8_t read_prefixes(struct cursor *bytes, struct fields *fields) {
    for (;;) {
        uint8_t byte = cursor_u8(bytes);
        if (fields->is_64_bit && (byte & 0xf0) == 0x40)
            fields->rex = byte;
        else if (byte == 0x66)
            fields->short_operand = true;
        else if (byte == 0x67)
            fields->short_address = true;
        else if (byte == 0xf2 || byte == 0xf3)
            fields->repeat = byte;
        else if (byte == 0x64 || byte == 0x65)
            fields->has_segment = true;
        else if (byte != 0xf0 && (byte & 0xe7) != 0x26)
            return byte;
    }
}

// VEX and EVEX hold the map, the mandatory prefix, and REX's bits inverted.
static void read_vector_opcode(struct cursor *bytes, uint8_t first, struct fields *fields) {
    uint8_t second = cursor_u8(bytes), third = first == 0xc5 ? second : cursor_u8(bytes);
    if (first == 0x62)
        cursor_skip(bytes, 1);
    fields->is_vector = true;
    fields->repeat = (third & 3) == 2 ? 0xf3 : 0;
    if (fields->is_64_bit)
        fields->rex = (uint8_t)((~second >> 5) & (first == 0xc5 ? REX_R : REX_R | REX_X | REX_B));
    fields->opcode = (first == 0xc5 ? 1U : second & 7U) << 8 | cursor_u8(bytes);
    if (fields->opcode < MAP_0F)
        cursor_fail(bytes);
}

static void read_opcode(struct cursor *bytes, struct fields *fields) {
    uint8_t first = read_prefixes(bytes, fields);
    bool may_be_vector = fields->is_64_bit || (cursor_left(bytes) && *bytes->at >= 0xc0);
    if ((first == 0xc4 || first == 0xc5 || first == 0x62) && may_be_vector) {
        read_vector_opcode(bytes, first, fields);
    } else if (first == 0x0f) {
        uint8_t second = cursor_u8(bytes);
        fields->opcode = second == 0x38   ? MAP_0F38 | cursor_u8(bytes)
                         : second == 0x3a ? MAP_0F3A | cursor_u8(bytes)
                                          : MAP_0F | second;
    } else {
        fields->opcode = first;
    }
}

static char written_by(const struct fields *fields) {
    unsigned opcode = fields->opcode, last = opcode & 0xff;
    if (opcode == (MAP_0F | 0x7e) && fields->repeat) // movq between vectors
        return 'm';
    if (fields->is_vector && opcode < MAP_0F38 && (last >> 4 == 4 || last >> 4 == 9)) // of masks
        return last == 0x93 ? 'r' : 'm';
    if (opcode < MAP_0F38)
        return written[opcode];
    if (opcode >= (MAP_0F3A | 0x14) && opcode <= (MAP_0F3A | 0x17)) // pextr
        return 'e';
    return last >= 0xf0 && last != 0xf3 ? 'r' : 'm';
}

static void read_modrm(struct cursor *bytes, struct fields *fields) {
    uint8_t modrm = cursor_u8(bytes);
    unsigned mode = modrm >> 6, low = modrm & 7, high = fields->rex & REX_B ? 8 : 0;
    fields->reg = (modrm >> 3 & 7) | (fields->rex & REX_R ? 8 : 0);
    fields->rm = low | high;
    fields->rm_is_register = mode == 3;
    if (mode == 3)
        return;
    if (fields->short_address && !fields->is_64_bit) // no compiler uses 16-bit addresses
        cursor_fail(bytes);
    bool is_plain = !fields->short_address && !fields->has_segment;
    fields->is_absolute = mode == 0 && low == BP;
    if (low == SP) {
        uint8_t sib = cursor_u8(bytes);
        is_plain &= (sib >> 3 & 7) == SP && !(fields->rex & REX_X);
        low = sib & 7;
    }
    bool has_base = mode || low != BP;
    fields->displacement = mode == 1                ? (int8_t)cursor_u8(bytes)
                           : mode == 2 || !has_base ? cursor_i32(bytes)
                                                    : 0;
    fields->base = is_plain && has_base ? low | high : NO_BASE;
}

static size_t immediate_size(const struct fields *fields) {
    if (fields->opcode >= MAP_0F38)
        return fields->opcode >> 8 == MAP_0F3A >> 8;
    char code = immediates[fields->opcode];
    if ((fields->opcode | 1) == 0xf7 && (fields->reg & 7) < 2) // test
        code = fields->opcode & 1 ? 'z' : '1';
    switch (code) {
    case '.':
        return 0;
    case 'a':
        return fields->is_64_bit && !fields->short_address ? 8 : 4;
    case 'v':
    case 'z':
        if (fields->rex & REX_W)
            return code == 'v' ? 8 : 4;
        return fields->short_operand ? 2 : 4;
    default:
        return (size_t)(code - '0');
    }
}

static void read_immediate(struct cursor *bytes, struct fields *fields) {
    size_t size = immediate_size(fields);
    if (size == 1)
        fields->immediate = (int32_t)(int8_t)cursor_u8(bytes);
    else if (size == 4)
        fields->immediate = cursor_i32(bytes);
    else
        cursor_skip(bytes, size);
}

static unsigned dwarf_number(const struct fields *fields, unsigned number) {
    static const uint8_t in_64_bit_mode[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return fields->is_64_bit && number < 8 ? in_64_bit_mode[number] : number;
}

static void clobber(const struct fields *fields, struct stack_instruction *instruction,
                    unsigned number) {
    instruction->clobbered |= UINT64_C(1) << dwarf_number(fields, number);
}

static void operate(const struct fields *fields, struct stack_instruction *instruction,
                    enum operation_kind kind, unsigned number, unsigned base, int32_t offset) {
    add_operation(instruction, kind, dwarf_number(fields, number), dwarf_number(fields, base),
                  offset);
}

static int32_t word_size(const struct fields *fields) {
    return fields->is_64_bit ? 8 : 4;
}

static void pop_words(const struct fields *fields, struct stack_instruction *instruction,
                      int32_t count) {
    operate(fields, instruction, OPERATION_SET, SP, SP, count * word_size(fields));
}

static unsigned register_in_opcode(const struct fields *fields) {
    return (fields->opcode & 7) | (fields->rex & REX_B ? 8 : 0);
}

static bool describe_flow(const struct fields *fields, uint64_t next,
                          struct stack_instruction *instruction) {
    instruction->target = next + (uint64_t)(int64_t)fields->immediate;
    switch (fields->opcode) {
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
    case MAP_0F | 0x80 ... MAP_0F | 0x8f:
        instruction->flow = FLOW_BRANCH;
        break;
    case 0xe8: // a call of the next instruction is how 32-bit code learns its own address
        instruction->flow = fields->immediate ? FLOW_CALL : FLOW_ON;
        break;
    case 0xe9:
    case 0xeb:
        instruction->flow = FLOW_JUMP;
        break;
    case 0xc2:
    case 0xc3:
        instruction->flow = FLOW_RETURN;
        break;
    case 0xca ... 0xcc:
    case 0xcf:
    case 0xf4:
    case MAP_0F | 0x0b:
    case MAP_0F | 0xb9:
    case MAP_0F | 0xff:
        instruction->flow = FLOW_TRAP;
        break;
    case 0xff:
        instruction->target = 0;
        if ((fields->reg & 7) == 2)
            instruction->flow = FLOW_CALL;
        else if ((fields->reg & 7) == 4)
            instruction->flow = fields->is_absolute ? FLOW_TAIL_CALL : FLOW_COMPUTED_JUMP;
        else if ((fields->reg & 7) == 3 || (fields->reg & 7) == 5 || (fields->reg & 7) == 7)
            instruction->flow = FLOW_TRAP;
        break;
    default:
        break;
    }
    return instruction->flow != FLOW_ON;
}

static bool describe_push_or_pop(const struct fields *fields,
                                 struct stack_instruction *instruction) {
    unsigned number = register_in_opcode(fields);
    switch (fields->opcode) {
    case 0x50 ... 0x57:
        operate(fields, instruction, OPERATION_STORE, number, SP, -word_size(fields));
        pop_words(fields, instruction, -1);
        return true;
    case 0xc9: // leave
        operate(fields, instruction, OPERATION_SET, SP, BP, 0);
        number = BP;
        __attribute__((fallthrough));
    case 0x58 ... 0x5f:
        operate(fields, instruction, OPERATION_LOAD, number, SP, 0);
        pop_words(fields, instruction, 1);
        return true;
    case 0xff:
        if ((fields->reg & 7) != 6)
            return false;
        __attribute__((fallthrough));
    case 0x68:
    case 0x6a:
    case 0x9c:
    case 0xe8:
        pop_words(fields, instruction, -1);
        return true;
    case 0x9d:
        pop_words(fields, instruction, 1);
        return true;
    default:
        return false;
    }
}

// mov, lea, and arithmetic with a constant, on whole registers.
static bool describe_move(const struct fields *fields, struct stack_instruction *instruction) {
    unsigned opcode = fields->opcode, reg = fields->reg, rm = fields->rm;
    if (fields->short_operand)
        return false;
    if ((opcode == 0x31 || opcode == 0x33) && fields->rm_is_register && reg == rm) {
        operate(fields, instruction, OPERATION_CONSTANT, reg, reg, 0);
        return true;
    }
    if (fields->is_64_bit && !(fields->rex & REX_W))
        return false;
    if (fields->rm_is_register && (opcode == 0x89 || opcode == 0x8b)) {
        operate(fields, instruction, OPERATION_SET, opcode == 0x89 ? rm : reg,
                opcode == 0x89 ? reg : rm, 0);
    } else if (fields->rm_is_register && (opcode == 0x81 || opcode == 0x83) &&
               ((reg & 7) == 0 || (reg & 7) == 5) && fields->immediate != INT32_MIN) {
        operate(fields, instruction, OPERATION_SET, rm, rm,
                reg & 7 ? -fields->immediate : fields->immediate);
    } else if (fields->base != NO_BASE && (opcode == 0x89 || opcode == 0x8b || opcode == 0x8d)) {
        enum operation_kind kind = opcode == 0x89   ? OPERATION_STORE
                                   : opcode == 0x8b ? OPERATION_LOAD
                                                    : OPERATION_SET;
        operate(fields, instruction, kind, reg, fields->base, fields->displacement);
    }
    return instruction->operation_count;
}

// Registers that the opcode implies. So many imply ax, cx or dx that those are never trusted.
static void clobber_implied(const struct fields *fields, struct stack_instruction *instruction) {
    // Arithmetic with a constant, as in a prologue that realigns the stack, implies none.
    if (fields->opcode == 0x81 || fields->opcode == 0x83)
        return;
    clobber(fields, instruction, AX);
    clobber(fields, instruction, CX);
    clobber(fields, instruction, DX);
    switch (fields->opcode) {
    case 0xa4 ... 0xa7:
    case 0xaa ... 0xaf:
        clobber(fields, instruction, SI);
        clobber(fields, instruction, DI);
        break;
    case MAP_0F | 0xa2: // cpuid
        clobber(fields, instruction, BX);
        break;
    case MAP_0F | 0x05:
        clobber(fields, instruction, R11);
        __attribute__((fallthrough));
    case 0xcd:
        instruction->flow = FLOW_SYSTEM_CALL;
        break;
    case 0x06 ... 0x07: // pushes and pops that compilers do not use, and enter
    case 0x0e:
    case 0x16 ... 0x17:
    case 0x1e ... 0x1f:
    case 0x60 ... 0x61:
    case 0x8f:
    case 0xc8:
    case MAP_0F | 0xa0 ... MAP_0F | 0xa1:
    case MAP_0F | 0xa8 ... MAP_0F | 0xa9:
        clobber(fields, instruction, SP);
        break;
    default:
        break;
    }
}

static void clobber_operands(const struct fields *fields, char writes,
                             struct stack_instruction *instruction) {
    bool compares = fields->opcode >= 0x80 && fields->opcode <= 0x83 && (fields->reg & 7) == 7;
    bool only_reads = (fields->opcode | 1) == 0xf7 && (fields->reg & 6) != 2; // test, mul, div
    if (compares || only_reads)
        return;
    // Without REX, the byte registers 4 to 7 are the second bytes of the first four.
    unsigned mask = writes < 'a' && !fields->rex ? 3 : 15;
    writes |= 'a' - 'A';
    if (writes == 'r' || writes == 'x')
        clobber(fields, instruction, fields->reg & mask);
    if ((writes == 'e' || writes == 'x') && fields->rm_is_register)
        clobber(fields, instruction, fields->rm & mask);
    if (writes == 'o')
        clobber(fields, instruction, register_in_opcode(fields) & mask);
}

static bool is_padding(const struct fields *fields) {
    bool moves_to_itself = fields->opcode == 0x8d && fields->base == fields->reg &&
                           !fields->displacement && !fields->is_64_bit;
    return (fields->opcode == 0x90 && !fields->rex) || fields->opcode == 0xcc ||
           fields->opcode == (MAP_0F | 0x1f) || moves_to_itself;
}

static bool decode(const struct section *code, uint64_t address, bool is_64_bit,
                   struct stack_instruction *instruction) {
    struct cursor rest = section_cursor(code, address);
    struct cursor bytes = cursor_slice(&rest, min_u64(cursor_left(&rest), LONGEST_INSTRUCTION));
    struct fields fields = {.is_64_bit = is_64_bit, .base = NO_BASE};
    read_opcode(&bytes, &fields);
    char writes = written_by(&fields);
    if (!strchr(".oO!", writes))
        read_modrm(&bytes, &fields);
    read_immediate(&bytes, &fields);
    if (rest.failed || bytes.failed || writes == '!')
        return false;
    uint64_t next = cursor_offset(&bytes);
    *instruction = (struct stack_instruction){.size = (uint8_t)(next - address),
                                              .is_padding = is_padding(&fields)};
    if (!describe_flow(&fields, next, instruction) && !describe_push_or_pop(&fields, instruction) &&
        !describe_move(&fields, instruction)) {
        clobber_implied(&fields, instruction);
        clobber_operands(&fields, writes, instruction);
    }
    return true;
}

bool decode_x86_64(const struct section *code, uint64_t address,
                   struct stack_instruction *instruction) {
    return decode(code, address, true, instruction);
}

bool decode_i386(const struct section *code, uint64_t address,
                 struct stack_instruction *instruction) {
    return decode(code, address, false, instruction);
}
