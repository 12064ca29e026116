/*
 * The tutorial's patient: a service that keeps ranking the pages in a web server's log. It is slow
 * on purpose. It makes up its own log, and runs until it is stopped. --once runs one batch.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
	REQUESTS = 200000,
	PAGES = 6000,
	BUCKETS = 8192,
};

struct page {
	struct page *next;
	unsigned long hits, bytes;
	char url[48];
};

static struct page *buckets[BUCKETS];
static struct page pages[PAGES];
static size_t page_count;

static uint32_t hash_url(const char *url)
{
	uint32_t hash = 0;

	for (; *url; url++)
		hash = hash + (unsigned char)*url;
	return hash;
}

struct page *find_page(const char *url)
{
	struct page **bucket = &buckets[hash_url(url) % BUCKETS];
	struct page *page;

	for (page = *bucket; page; page = page->next)
		if (strcmp(page->url, url) == 0)
			return page;

	/* The first request for this page. */
	page = &pages[page_count++];
	*page = (struct page){ .next = *bucket };
	snprintf(page->url, sizeof page->url, "%s", url);
	*bucket = page;
	return page;
}

/* A line is "GET URL STATUS BYTES". */
void count_request(char *line)
{
	char *url = strchr(line, ' ') + 1;
	char *rest = strchr(url, ' ');

	*rest++ = '\0';
	if (strtoul(rest, &rest, 10) != 200)
		return;
	struct page *page = find_page(url);

	page->hits++;
	page->bytes += strtoul(rest, NULL, 10);
}

void read_log(FILE *log)
{
	char line[128];

	memset(buckets, 0, sizeof buckets);
	page_count = 0;
	rewind(log);
	while (fgets(line, sizeof line, log))
		count_request(line);
}

static int by_hits(const void *left, const void *right)
{
	const struct page *a = left, *b = right;

	return (a->hits < b->hits) - (a->hits > b->hits);
}

void rank_pages(FILE *out)
{
	qsort(pages, page_count, sizeof *pages, by_hits);
	for (size_t i = 0; i < page_count; i++)
		fprintf(out, "%lu %lu %s\n", pages[i].hits, pages[i].bytes, pages[i].url);
}

static void make_up_log(FILE *log)
{
	for (uint64_t i = 0; i < REQUESTS; i++) {
		const unsigned pick = (unsigned)(i * i * 2654435761U >> 12);

		fprintf(log, "GET /catalog/item/%04u %d %u\n", pick % PAGES, i % 50 ? 200 : 404,
			pick % 90000);
	}
}

int main(int argc, char **argv)
{
	enum {
		ROUNDS = 10
	};
	const int once = argc > 1 && strcmp(argv[1], "--once") == 0;
	FILE *log = tmpfile(), *ranking = fopen("/dev/null", "w");

	if (!log || !ranking) {
		perror("hits");
		return 1;
	}
	make_up_log(log);
	do {
		const clock_t start = clock();

		for (int round = 0; round < ROUNDS; round++) {
			read_log(log);
			rank_pages(ranking);
		}
		printf("%.0f ns a request\n",
		       (double)(clock() - start) * 1e9 / CLOCKS_PER_SEC / ROUNDS / REQUESTS);
		fflush(stdout);
	} while (!once);
	return 0;
}
