/*
 * One process's generated code, by time.
 *
 * Runtimes reuse addresses, so an offset in a JIT image is the address with a generation in its top
 * 16 bits. Functions of one generation never overlap. Generation 0 holds samples that came before
 * their function was listed, as they do when a runtime writes its map at exit; those get their
 * names later, unless the address may have held something else at the time. When the 16 bits
 * are used up, the code goes on in another image.
 */
#pragma once

#include "daemon/process/binary.h"
#include "daemon/runtimes/jit/budget.h"
#include "daemon/runtimes/jit/listing.h"

struct jit_code;

/* Takes over a use of the binary. The budget must outlive it. */
struct jit_code *jit_code_new(struct binary *binary, struct jit_budget *budget);
void jit_code_free(struct jit_code *code);
struct binary *jit_code_binary(const struct jit_code *code);

/*
 * Copies the entry. One without a time came into use at some point up to `listed_by`: until then,
 * an address that it takes from another function has no name.
 */
bool jit_code_add(struct jit_code *code, const struct jit_entry *entry, int64_t listed_by);
/*
 * While part of the listing is unread, any function may have been replaced, so none gives a name.
 */
void jit_code_set_behind(struct jit_code *code, bool behind);
/* Times must not go back. The name lasts until the next call. */
struct place jit_code_place(struct jit_code *code, uint64_t address, int64_t time);

bool jit_code_has_unnamed(const struct jit_code *code);
/* Appends generation 0 symbols for earlier samples. The names last until the next call. */
void jit_code_late_names(struct jit_code *code, int64_t time, symbol_list *symbols);
