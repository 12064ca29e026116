/*
 * An open file that several threads hold. The number of these is bounded, so that descriptors are
 * always left for writing the session.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct shared_file {
	int fd;
	_Atomic uint32_t references;
};

/* Takes the descriptor over. NULL, with it closed, if too many files are open. */
struct shared_file *shared_file_new(int fd);
/* Both accept NULL. */
struct shared_file *shared_file_hold(struct shared_file *file);
void shared_file_release(struct shared_file *file);
/* How many more may be opened. */
uint32_t shared_files_spare(void);
