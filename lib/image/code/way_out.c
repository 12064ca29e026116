/* Runs the code on symbols, which stand for what the registers hold at the first instruction. */
#include "config.h"

#include "lib/image/code/way_out.h"

#include <sys/param.h>

#include "lib/image/elf/image_state.h"

enum {
	CODE_BEFORE = 8 << 10,
	CODE_AFTER = 24 << 10
};

#ifdef HAVE_ZYDIS
#include "lib/image/code/x86_flow.h"

enum {
	/* Registers have their DWARF numbers. */
	RBX = 3,
	RBP = 6,
	RSP = 7,
	FIRST_SAVED = 12,
	REGISTERS = 16,
	WORD = 8,
	MOST_LOADS = 2,
	MOST_STORES = 48,
	MOST_INSTRUCTIONS = 8000,
	MOST_WAITING_PATHS = 64,
	LARGEST_FRAME = 1 << 24,
};

/* A symbol plus the first offset, then for each load, the word at that address plus the next. */
struct value {
	uint32_t symbol; /* a register's number, or a higher one for a result that is unknown */
	uint32_t loads;
	uint64_t offsets[MOST_LOADS + 1];
};

struct path {
	uint64_t address;
	bool has_called;
	struct call {
		struct value top; /* the stack pointer */
		uint64_t callee;
	} highest_call; /* of those that the path has passed, the last with the least on the stack
			 */
	struct value registers[REGISTERS];
	uint32_t store_count;
	struct store {
		struct value address, value;
	} stores[MOST_STORES];
};

struct search {
	struct cfi_bytes code;
	ZydisDecoder decoder;
	bool *visited; /* for each byte of the code */
	uint32_t symbols, instructions;
	bool wants_proof;            /* so no path goes on past a call or a computed jump */
	VECTOR(struct path) waiting; /* the last is followed next */
};

static struct value unknown(struct search *search)
{
	return (struct value){ .symbol = search->symbols++ };
}

static struct value plus(struct value value, int64_t distance)
{
	value.offsets[value.loads] += (uint64_t)distance;
	return value;
}

static bool is_same(struct value a, struct value b)
{
	return !memcmp(&a, &b, sizeof a);
}

static bool have_same_base(struct value a, struct value b)
{
	a.offsets[a.loads] = b.offsets[b.loads] = 0;
	return is_same(a, b);
}

static uint32_t find_store(const struct path *path, struct value address)
{
	uint32_t index = 0;

	while (index < path->store_count && !is_same(path->stores[index].address, address))
		index++;
	return index;
}

static struct value load(struct search *search, const struct path *path, struct value address)
{
	const uint32_t index = find_store(path, address);

	if (index < path->store_count)
		return path->stores[index].value;
	return address.loads++ < MOST_LOADS ? address : unknown(search);
}

/* Only stores to the frame are kept. With too many, nothing about it is certain any more. */
static void store(struct search *search, struct path *path, struct value address,
		  struct value value)
{
	const uint32_t index = find_store(path, address);

	if (!have_same_base(address, path->registers[RSP]))
		return;
	if (index == MOST_STORES) {
		for (uint32_t number = 0; number < REGISTERS; number++)
			path->registers[number] = unknown(search);
		return;
	}
	path->stores[index] = (struct store){ address, value };
	path->store_count = MAX(path->store_count, index + 1);
}

/* NULL unless it is a whole general register. */
static struct value *register_of(struct path *path, ZydisRegister name)
{
	static const uint8_t numbers[REGISTERS] = { 0, 2, 1,  3,  7,  6,  4,  5,
						    8, 9, 10, 11, 12, 13, 14, 15 };

	return name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15
		       ? &path->registers[numbers[name - ZYDIS_REGISTER_RAX]]
		       : NULL;
}

static struct value address_of(struct search *search, struct path *path,
			       const ZydisDecodedOperand *operand)
{
	const struct value *base = register_of(path, operand->mem.base);

	return base && operand->mem.index == ZYDIS_REGISTER_NONE
		       ? plus(*base, operand->mem.disp.value)
		       : unknown(search);
}

static struct value read_operand(struct search *search, struct path *path,
				 const ZydisDecodedOperand *operand)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		return load(search, path, address_of(search, path, operand));
	const struct value *value = operand->type == ZYDIS_OPERAND_TYPE_REGISTER
					    ? register_of(path, operand->reg.value)
					    : NULL;

	return value ? *value : unknown(search);
}

static void write_operand(struct search *search, struct path *path,
			  const ZydisDecodedOperand *operand, struct value value)
{
	if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
		store(search, path, address_of(search, path, operand), value);
	else if (register_of(path, operand->reg.value))
		*register_of(path, operand->reg.value) = value;
}

static struct value pop(struct search *search, struct path *path)
{
	const struct value top = path->registers[RSP];

	path->registers[RSP] = plus(top, WORD);
	return load(search, path, top);
}

/* False unless it is one of the instructions that build and remove frames. */
static bool move_word(struct search *search, struct path *path, ZydisMnemonic mnemonic,
		      const ZydisDecodedOperand *operands)
{
	struct value value;

	switch (mnemonic) {
	case ZYDIS_MNEMONIC_PUSH:
		value = read_operand(search, path, &operands[0]);
		path->registers[RSP] = plus(path->registers[RSP], -WORD);
		store(search, path, path->registers[RSP], value);
		return true;
	case ZYDIS_MNEMONIC_LEAVE:
		path->registers[RSP] = path->registers[RBP];
		path->registers[RBP] = pop(search, path);
		return true;
	case ZYDIS_MNEMONIC_POP:
		value = pop(search, path);
		break;
	case ZYDIS_MNEMONIC_MOV:
		value = read_operand(search, path, &operands[1]);
		break;
	case ZYDIS_MNEMONIC_LEA:
		value = address_of(search, path, &operands[1]);
		break;
	case ZYDIS_MNEMONIC_ADD:
	case ZYDIS_MNEMONIC_SUB:
		if (operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
			return false;
		value = plus(read_operand(search, path, &operands[0]),
			     (mnemonic == ZYDIS_MNEMONIC_ADD ? 1 : -1) * operands[1].imm.value.s);
		break;
	default:
		return false;
	}
	write_operand(search, path, &operands[0], value);
	return true;
}

static void execute(struct search *search, struct path *path,
		    const ZydisDecodedInstruction *decoded, const ZydisDecodedOperand *operands)
{
	if (decoded->operand_width == 8 * WORD &&
	    move_word(search, path, decoded->mnemonic, operands))
		return;
	for (const ZydisDecodedOperand *operand = operands;
	     operand < operands + decoded->operand_count; operand++) {
		if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
		    !(operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
			continue;
		struct value *written =
			register_of(path, ZydisRegisterGetLargestEnclosing(
						  ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value));

		if (written)
			*written = unknown(search);
	}
}

static bool is_small(uint64_t offset, uint64_t limit)
{
	return offset + limit < 2 * limit;
}

/* Whether `value` is the word that lies at some distance from `base`. */
static bool is_saved_near(struct value value, struct value base, int32_t *distance)
{
	if (!value.loads || value.offsets[value.loads--] || !have_same_base(value, base))
		return false;
	const uint64_t difference = value.offsets[value.loads] - base.offsets[base.loads];

	*distance = (int32_t)difference;
	return is_small(difference, LARGEST_FRAME);
}

static struct unwind_rule rule_for(const struct path *path, uint32_t number, struct value cfa)
{
	const struct value value = path->registers[number];
	int32_t distance;

	if (value.symbol < REGISTERS && !value.loads && !value.offsets[0])
		return value.symbol == number
			       ? (struct unwind_rule){ UNWIND_UNCHANGED, 0 }
			       : (struct unwind_rule){ UNWIND_IN_REGISTER, (int)value.symbol };
	if (is_saved_near(value, cfa, &distance))
		return (struct unwind_rule){ UNWIND_AT_CFA, distance };
	if (is_saved_near(value, (struct value){ .symbol = RBP }, &distance))
		return (struct unwind_rule){ UNWIND_AT_FRAME_POINTER, distance };
	return (struct unwind_rule){ UNWIND_UNDEFINED, 0 };
}

/* As unwind_saved_at gives it. */
static uint64_t saved_at(struct unwind_rule rule)
{
	const int words = -rule.value / WORD;

	if (rule.place == UNWIND_UNCHANGED)
		return UNWIND_NOT_SAVED;
	return rule.place == UNWIND_AT_CFA && words > 0 && words < UNWIND_SAVED_IN_FRAME &&
			       rule.value % WORD == 0
		       ? (uint64_t)words
		       : UNWIND_SAVED_LOST;
}

/* The path has come to a return. */
static bool make_row(const struct path *path, struct unwind_row *row)
{
	const struct value cfa = plus(path->registers[RSP], WORD);

	if (cfa.symbol >= REGISTERS || cfa.loads > 1 || !is_small(cfa.offsets[0], LARGEST_FRAME) ||
	    !is_small(cfa.offsets[1], INT16_MAX) ||
	    find_store(path, path->registers[RSP]) < path->store_count)
		return false;
	*row = (struct unwind_row){
		.kind = UNWIND_RULES,
		.flags = cfa.loads ? UNWIND_CFA_INDIRECT : 0,
		.cfa_register = (uint16_t)cfa.symbol,
		.cfa_offset = (int32_t)cfa.offsets[0],
		.cfa_addend = (int16_t)cfa.offsets[1],
		.rules[UNWIND_RETURN_ADDRESS] = { UNWIND_AT_CFA, -WORD },
		.rules[UNWIND_FRAME_POINTER] = rule_for(path, RBP, cfa),
		.rules[UNWIND_BASE_POINTER] = rule_for(path, RBX, cfa),
	};
	for (uint32_t number = FIRST_SAVED; number < REGISTERS; number++)
		row->saved |= saved_at(rule_for(path, number, cfa))
			      << (number - FIRST_SAVED) * UNWIND_SAVED_BITS;
	return true;
}

/* Only a branch is sure to lead where the path goes on, so all others are followed last. */
static void put_off(struct search *search, const struct path *path, uint64_t address, bool is_sure)
{
	const size_t index = is_sure ? search->waiting.count : 0;

	if (search->waiting.count == MOST_WAITING_PATHS || (search->wants_proof && !is_sure))
		return;
	VECTOR_SPLICE(&search->waiting, index, 0, 1);
	search->waiting.items[index] = *path;
	search->waiting.items[index].address = address;
}

static void note_call(struct path *path, uint64_t callee)
{
	const struct value top = path->registers[RSP], highest = path->highest_call.top;

	if (!path->has_called ||
	    (have_same_base(top, highest) &&
	     top.offsets[top.loads] - highest.offsets[top.loads] < LARGEST_FRAME))
		path->highest_call = (struct call){ top, callee };
	path->has_called = true;
}

/* Whether the path led to a plain return. */
static bool follow(struct search *search, struct path *path)
{
	ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
	ZydisDecodedInstruction decoded;

	for (;;) {
		const uint64_t at = path->address - search->code.address;

		if (at >= search->code.size || search->visited[at] ||
		    search->instructions++ >= MOST_INSTRUCTIONS ||
		    ZYAN_FAILED(ZydisDecoderDecodeFull(&search->decoder, search->code.bytes + at,
						       search->code.size - at, &decoded, operands)))
			return false;
		search->visited[at] = true;
		path->address += decoded.length;
		const bool is_direct = decoded.raw.imm[0].is_relative;
		const uint64_t target = path->address + decoded.raw.imm[0].value.u;

		switch (x86_flow(&decoded)) {
		case FLOW_RETURN:
			return !decoded.operand_count_visible;
		case FLOW_CALL:
			note_call(path, is_direct ? target : UINT64_MAX);
			put_off(search, path, path->address, false);
			return false;
		case FLOW_JUMP:
			if (is_direct) {
				path->address = target;
				break;
			}
			/*
			 * What follows a computed jump is one of its cases or, after a tail call,
			 * another function. Either expects the stack to be as it is now.
			 */
			put_off(search, path, path->address, false);
			return false;
		case FLOW_BRANCH:
			put_off(search, path, target, true);
			break;
		case FLOW_NEXT:
			execute(search, path, &decoded, operands);
			break;
		case FLOW_STOP:
			return false;
		}
	}
}

static void search_begin(struct search *search, struct cfi_bytes code, uint64_t address)
{
	struct path path = { 0 };

	*search = (struct search){ .code = code,
				   .visited = xcalloc(code.size + 1, sizeof *search->visited) };
	ZydisDecoderInit(&search->decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
	for (uint32_t number = 0; number < REGISTERS; number++)
		path.registers[number] = unknown(search);
	put_off(search, &path, address, true);
}

static void search_free(struct search *search)
{
	free(search->visited);
	VECTOR_FREE(&search->waiting);
}

static bool find_next_return(struct search *search, struct path *path)
{
	while (search->waiting.count) {
		*path = search->waiting.items[--search->waiting.count];
		if (follow(search, path))
			return true;
	}
	return false;
}

/*
 * After a call that never returns comes another function, whose return has the stack pointer of
 * that call. Only assembly calls with no frame of its own, and then the helper can be seen to
 * return.
 */
static bool may_have_left_function(struct search *search, const struct path *path)
{
	if (!path->has_called || !is_same(path->highest_call.top, path->registers[RSP]))
		return false;
	AUTO(search_free) struct search helper;
	struct path unused;

	search_begin(&helper, search->code, path->highest_call.callee);
	helper.wants_proof = true;
	helper.instructions = search->instructions;
	const bool returns = find_next_return(&helper, &unused);

	search->instructions = helper.instructions;
	return !returns;
}

struct unwind_row code_way_out(struct cfi_bytes code, uint64_t address)
{
	AUTO(search_free) struct search search;
	struct unwind_row row = { .kind = UNWIND_NO_TABLE };
	struct path path;

	search_begin(&search, code, address);
	while (find_next_return(&search, &path))
		if (!may_have_left_function(&search, &path) && make_row(&path, &row))
			break;
	return row;
}
#else
struct unwind_row code_way_out(struct cfi_bytes code, uint64_t address)
{
	(void)code;
	(void)address;
	return (struct unwind_row){ .kind = UNWIND_NO_TABLE };
}
#endif

struct unwind_row elf_image_way_out(struct elf_image *image, uint64_t offset)
{
	AUTO(buffer_free) struct buffer code = { 0 };

	VECTOR_EACH(segment, elf_image_segments(image)) {
		const uint64_t inside = offset - segment->offset, before = MIN(inside, CODE_BEFORE);

		if (inside < segment->size && elf_file_unchanged(image->file) &&
		    elf_file_read(image->file, offset - before,
				  before + MIN(segment->size - inside, CODE_AFTER), &code))
			return code_way_out(
				(struct cfi_bytes){ code.bytes, code.size, offset - before },
				offset);
	}
	return (struct unwind_row){ .kind = UNWIND_NO_TABLE };
}
