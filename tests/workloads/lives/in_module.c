/* Keeps the kernel busy in the module wp512, through a hashing socket. */
#include <err.h>
#include <linux/if_alg.h>
#include <sys/socket.h>
#include <unistd.h>

int main(void)
{
	const struct sockaddr_alg hash = { .salg_family = AF_ALG,
					   .salg_type = "hash",
					   .salg_name = "wp512" };
	const int family = socket(AF_ALG, SOCK_SEQPACKET, 0);
	static char block[1 << 16];

	if (bind(family, (const struct sockaddr *)&hash, sizeof hash))
		err(1, "wp512");
	const int hasher = accept(family, NULL, NULL);

	for (int blocks = 0; blocks < 300; blocks++)
		if (write(hasher, block, sizeof block) < 0)
			err(1, "write");
	return 0;
}
