#include "daemon/sources/paths/operand.h"

#include <ctype.h>
#include <sys/user.h>

#include "daemon/sources/paths/spec.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

static bool is_integer_size(uint64_t size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

static bool skip(const char **text, const char *expected)
{
	if (!text_starts_with(*text, expected))
		return false;
	*text += strlen(expected);
	return true;
}

static bool take_number(const char **text, __s64 *number)
{
	char *end;

	if (!isdigit((uint8_t)(*text)[**text == '-']))
		return false;
	*number = (__s64)strtoull(*text, &end, 0);
	*text = end;
	return true;
}

/* The kernel's pt_regs begins as user_regs_struct does. */
#ifdef __x86_64__

#define AT(name) offsetof(struct user_regs_struct, name)

static const uint32_t call_registers[] = { [1] = AT(rdi), AT(rsi), AT(rdx), AT(rcx),
					   AT(r8),        AT(r9),  AT(rax) };

static bool take_register(const char **text, __u32 *offset)
{
	static const struct {
		const char *names;
		uint32_t offset;
	} registers[] = {
		{ " rax eax ax al ", AT(rax) },      { " rbx ebx bx bl ", AT(rbx) },
		{ " rcx ecx cx cl ", AT(rcx) },      { " rdx edx dx dl ", AT(rdx) },
		{ " rsi esi si sil ", AT(rsi) },     { " rdi edi di dil ", AT(rdi) },
		{ " rbp ebp bp bpl ", AT(rbp) },     { " rsp esp sp spl ", AT(rsp) },
		{ " r8 r8d r8w r8b ", AT(r8) },      { " r9 r9d r9w r9b ", AT(r9) },
		{ " r10 r10d r10w r10b ", AT(r10) }, { " r11 r11d r11w r11b ", AT(r11) },
		{ " r12 r12d r12w r12b ", AT(r12) }, { " r13 r13d r13w r13b ", AT(r13) },
		{ " r14 r14d r14w r14b ", AT(r14) }, { " r15 r15d r15w r15b ", AT(r15) },
	};

	if (!skip(text, "%"))
		return false;
	const int length = (int)strcspn(*text, " ,)");
	AUTO_FREE char *name = xasprintf(" %.*s ", length, *text);

	*text += length;
	for (size_t i = 0; i < COUNT_OF(registers); i++) {
		*offset = registers[i].offset;
		if (strstr(registers[i].names, name))
			return true;
	}
	return false;
}

static enum operand_kind take_location(const char **text, struct operand *operand)
{
	if (skip(text, "$"))
		return take_number(text, &operand->displacement) ? OPERAND_CONSTANT : OPERAND_NONE;
	if (**text == '%')
		return take_register(text, &operand->offset) ? OPERAND_CONTEXT : OPERAND_NONE;
	take_number(text, &operand->displacement);
	return skip(text, "(") && take_register(text, &operand->offset) && skip(text, ")")
		       ? OPERAND_MEMORY
		       : OPERAND_NONE;
}

#else

static const uint32_t call_registers[] = { [1] = 0, 8, 16, 24, 32, 40, 0 };

static bool take_register(const char **text, __u32 *offset)
{
	__s64 number;

	*offset = offsetof(struct user_regs_struct, sp);
	if (skip(text, "sp"))
		return true;
	if (!(skip(text, "x") || skip(text, "w")) || !take_number(text, &number) || number < 0 ||
	    number > 30)
		return false;
	*offset = (__u32)number * sizeof(uint64_t);
	return true;
}

static enum operand_kind take_location(const char **text, struct operand *operand)
{
	if (take_number(text, &operand->displacement))
		return OPERAND_CONSTANT;
	if (!skip(text, "["))
		return take_register(text, &operand->offset) ? OPERAND_CONTEXT : OPERAND_NONE;
	if (!take_register(text, &operand->offset))
		return OPERAND_NONE;
	if ((skip(text, ", #") || skip(text, ", ")) && !take_number(text, &operand->displacement))
		return OPERAND_NONE;
	return skip(text, "]") ? OPERAND_MEMORY : OPERAND_NONE;
}

#endif

struct operand operand_of_call(uint32_t argument)
{
	return (struct operand){ .kind = OPERAND_CONTEXT,
				 .offset = call_registers[argument],
				 .is_signed = true };
}

uint32_t operand_count_usdt(const char *arguments)
{
	uint32_t count = 0;

	for (; (arguments = strchr(arguments, '@')); arguments++)
		count++;
	return count;
}

/* An argument is SIZE@LOCATION, with a negative size if it is signed. */
struct operand operand_of_usdt(const char *arguments, uint32_t argument)
{
	const char *at = strchr(arguments, '@');

	while (at && --argument)
		at = strchr(at + 1, '@');
	if (!at || at == arguments || !is_integer_size((uint64_t)(at[-1] - '0')))
		return (struct operand){ 0 };
	struct operand operand = { .size = (__u8)(at[-1] - '0'),
				   .is_signed = at - 1 > arguments && at[-2] == '-' };

	at++;
	operand.kind = take_location(&at, &operand);
	return operand.kind && (!*at || *at == ' ') ? operand : (struct operand){ 0 };
}

static uint64_t number_after(const char *line, const char *label)
{
	const char *at = strstr(line, label);

	return at ? strtoull(at + strlen(label), NULL, 10) : 0;
}

/* A field's line is "field:TYPE NAME; offset:N; size:N; signed:N;". */
struct operand operand_of_tracepoint(const char *format, uint32_t argument)
{
	AUTO(text_list_free) text_list lines = { 0 };
	uint32_t seen = 0;

	text_split(&lines, format, '\n');
	VECTOR_EACH(line, &lines) {
		if (!text_starts_with(*line, "\tfield:") || strstr(*line, " common_") ||
		    strstr(*line, " __syscall_nr;") ||
		    (argument == BYTES_RETURNED ? !strstr(*line, " ret;") : ++seen != argument))
			continue;
		const uint64_t size = number_after(*line, "\tsize:");

		if (!is_integer_size(size) || strchr(*line, '['))
			break;
		return (struct operand){ .kind = OPERAND_CONTEXT,
					 .offset = (__u32)number_after(*line, "\toffset:"),
					 .size = (__u8)size,
					 .is_signed = number_after(*line, "\tsigned:") != 0 };
	}
	return (struct operand){ 0 };
}
