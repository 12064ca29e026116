/* Images that change under their reader, and tables that no linker would write. */
#include "tests/support/unit.h"

#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/image/code/probe_points.h"
#include "lib/image/dwarf/range_index.h"
#include "lib/image/elf/symbol_table.h"

/* Opens a copy of this program, which `*fd` can then change. */
static struct elf_image *open_copy(int *fd)
{
	AUTO(buffer_free) struct buffer contents = { 0 };
	struct error err;

	*fd = memfd_create("copy", MFD_CLOEXEC);
	assert_succeeds(file_read("/proc/self/exe", SIZE_MAX, &contents, &err), err);
	assert_succeeds(file_write_all(*fd, contents.bytes, contents.size, &err), err);
	struct elf_image *image = elf_image_open(dup(*fd), "copy", NULL, &err);

	assert_succeeds(image, err);
	return image;
}

static void loaded_symbols_outlast_the_file(void **state)
{
	AUTO_CLOSE int fd = -1;
	AUTO_PTR(elf_image) struct elf_image *image = open_copy(&fd);
	struct image_symbol symbol;
	struct error err;
	uint64_t offset;

	assert_succeeds(elf_image_find_function(image, "main", &offset, &err), err);
	assert_int_equal(elf_image_names(image), NAMES_FULL);
	assert_int_equal(ftruncate(fd, 0), 0);
	assert_true(elf_image_find_symbol(image, offset + 1, &symbol));
	assert_string_equal(symbol.name, "main");
}

static void a_file_changed_before_loading_gives_no_names(void **state)
{
	AUTO_CLOSE int fd = -1;
	AUTO_PTR(elf_image) struct elf_image *image = open_copy(&fd);

	assert_true(file_write_all(fd, "x", 1, NULL));
	assert_int_equal(elf_image_names(image), NAMES_UNREAD);
}

static void settled_symbols_never_overlap(void **state)
{
	AUTO(symbol_table_free) struct symbol_table table = { 0 };
	uint64_t seed = 1, end = 0;
	struct image_symbol symbol;

	for (int i = 0; i < 20000; i++) {
		const uint64_t bits = next_random(&seed);

		symbol_table_add(
			&table,
			(struct symbol_entry){ .start = (bits & 3) << 40 | (bits >> 8) % 100000,
					       .size = 1 + (bits >> 40) % 64,
					       .unsized = bits >> 63 },
			"f", "");
	}
	symbol_table_finish(&table);
	assert_true(table.entries.count > 5000);
	VECTOR_EACH(entry, &table.entries) {
		assert_true(entry->start >= end);
		end = entry->start + entry->size;
		assert_true(symbol_table_find(&table, end - 1, &symbol));
		assert_int_equal(symbol.offset, entry->start);
	}
	assert_false(symbol_table_find(&table, end, &symbol));
}

static void ranges_are_found_as_a_scan_finds_them(void **state)
{
	AUTO_VECTOR range_index index = { 0 };
	uint64_t seed = 2;
	char items[200];

	for (size_t i = 0; i < COUNT_OF(items); i++) {
		const uint64_t start = next_random(&seed) % 10000;

		range_index_add(&index, start, start + next_random(&seed) % 120, &items[i]);
	}
	range_index_sort(&index);
	for (uint64_t address = 0; address < 10200; address++) {
		const void *wanted = NULL;

		VECTOR_EACH(range, &index)
			if (range->start <= address && address < range->end)
				wanted = range->item;
		assert_ptr_equal(range_index_find(&index, address), wanted);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(loaded_symbols_outlast_the_file),
		cmocka_unit_test(a_file_changed_before_loading_gives_no_names),
		cmocka_unit_test(settled_symbols_never_overlap),
		cmocka_unit_test(ranges_are_found_as_a_scan_finds_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
