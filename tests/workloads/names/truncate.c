/* Preloaded into a report, empties the file `program` just as its DWARF is about to be read. */
#include <dlfcn.h>
#include <stddef.h>
#include <unistd.h>

typedef void *opener(void *elf, int command, void *group);
opener dwarf_begin_elf;

void *dwarf_begin_elf(void *elf, int command, void *group)
{
	opener *real = (opener *)dlsym(RTLD_NEXT, "dwarf_begin_elf");

	return truncate("program", 0) ? NULL : real(elf, command, group);
}
