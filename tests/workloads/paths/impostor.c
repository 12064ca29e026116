/*
 * Stands where one side of the libpc hand-over expects the other.
 *
 *	impostor listen UID	takes a free address of that user's, and says if a region arrives
 *	impostor offer UID	offers one pass of "forged" at that user's addresses
 *	impostor grown UID	the same, in a region that uses all its room to grow
 *	impostor newer UID	the same, under the next version's number
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* For offer_to, which libpc itself calls only for root and its own user. */
#include "lib/pc/offer.c" /* NOLINT(bugprone-suspicious-include) */

static int listen_as(uint32_t uid)
{
	const int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0);
	struct sockaddr_un address;
	struct region_hello hello;

	for (uint32_t slot = LISTENER_SLOTS; slot--;)
		if (!bind(listener, (void *)&address, listener_address(&address, uid, slot)))
			break;
	if (listen(listener, 16))
		return 1;
	setlinebuf(stdout);
	puts("listening");
	for (int caller; (caller = accept(listener, NULL, NULL)) >= 0; close(caller))
		puts(recv(caller, &hello, sizeof hello, 0) > 0 ? "region" : "nothing");
	return 1;
}

static int make_region(uint32_t version, bool grown)
{
	const int fd = memfd_create(REGION_FILE_NAME, MFD_ALLOW_SEALING);
	struct region_header header = {
		.hello = { REGION_MAGIC, version }, .cpus = 1, .capacity = 1, .count = 1
	};
	struct region_cell cell = { .shared = { .total_ns = 5, .histogram[5] = 1 } };

	if (grown) {
		memset(header.spare, 0xff, sizeof header.spare);
		memset(cell.spare, 0xff, sizeof cell.spare);
		if (pwrite(fd, &cell, sizeof cell, (off_t)region_cells_offset(1, 1, 1)) < 0)
			exit(1);
	}
	if (pwrite(fd, &header, sizeof header, 0) < 0 ||
	    pwrite(fd, "forged", 6, (off_t)region_name_offset(0)) < 0 ||
	    pwrite(fd, &cell, sizeof cell, (off_t)region_cells_offset(1, 1, 0)) < 0 ||
	    fcntl(fd, F_ADD_SEALS, REGION_SEALS))
		exit(1);
	return fd;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;
	const uint32_t uid = (uint32_t)strtoul(argv[2], NULL, 10);

	if (!strcmp(argv[1], "listen"))
		return listen_as(uid);
	offer_to((uid_t)uid, make_region(REGION_VERSION + !strcmp(argv[1], "newer"),
					 !strcmp(argv[1], "grown")));
	return 0;
}
