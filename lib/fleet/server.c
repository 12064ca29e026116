#include "lib/fleet/server.h"

#include <curl/curl.h>
#include <libdeflate.h>
#include <strings.h>

#include "lib/base/text.h"

enum {
	CONNECT_SECONDS = 15,
	SILENT_SECONDS = 600,
	LARGEST_REPLY = 1 << 30,
	LONGEST_COMPLAINT = 600,
	GZIP_LEVEL = 2,
	HTTP_OK = 200,
	HTTP_UNAUTHORIZED = 401,
	HTTP_FORBIDDEN = 403,
};

struct server {
	struct server_options options;
	CURL *curl;
	CURLU *url;
	char failure[CURL_ERROR_SIZE];
};

static bool has_part(CURLU *url, CURLUPart part, const char *within)
{
	char *text = NULL;
	const bool found =
		!curl_url_get(url, part, &text, CURLU_URLDECODE) && strcasestr(text, within);

	curl_free(text);
	return found;
}

/* Messages here do not quote the URL, because it may hold a password. */
static bool check_url(CURLU *url, const char *text, struct error *err)
{
	if ((strncasecmp(text, "http://", strlen("http://")) != 0 &&
	     strncasecmp(text, "https://", strlen("https://")) != 0) ||
	    curl_url_set(url, CURLUPART_URL, text, 0))
		return fail(err, "--url needs an HTTP or HTTPS address, such as "
				 "https://clickhouse.example.com:8443");
	if (has_part(url, CURLUPART_USER, "") || has_part(url, CURLUPART_PASSWORD, "") ||
	    has_part(url, CURLUPART_QUERY, "password="))
		return fail(err, "every user can read a command line, so --url may hold no "
				 "credentials; use --credentials=FILE, or set PCFLEET_USER and "
				 "PCFLEET_PASSWORD");
	return true;
}

struct server *server_open(const struct server_options *options, struct error *err)
{
	AUTO_PTR(server) struct server *server = xcalloc(1, sizeof *server);

	server->options = *options;
	server->curl = curl_easy_init();
	server->url = curl_url();
	if (!server->curl || !server->url) {
		fail(err, "cannot start libcurl");
		return NULL;
	}
	return check_url(server->url, options->url, err) ? TAKE(server) : NULL;
}

void server_close(struct server *server)
{
	if (!server)
		return;
	curl_easy_cleanup(server->curl);
	curl_url_cleanup(server->url);
	free(server);
}

static size_t receive(char *bytes, size_t size, size_t count, void *context)
{
	struct buffer *reply = context;

	if (reply->size > LARGEST_REPLY)
		return 0;
	buffer_add(reply, bytes, size * count);
	return size * count;
}

static void add_parameter(CURLU *url, const char *name, const char *suffix, const char *value)
{
	AUTO_FREE char *parameter = xasprintf("%s%s=%s", name, suffix, value);

	curl_url_set(url, CURLUPART_QUERY, parameter, CURLU_APPENDQUERY | CURLU_URLENCODE);
}

/* Returns the request's URL, for `finish`. */
static CURLU *begin(struct server *server, const char *sql, bool in_database)
{
	CURL *curl = server->curl;
	CURLU *url = curl_url_dup(server->url);

	add_parameter(url, "query", "", sql);
	/*
	 * Otherwise the server would send status 200 first, and an error might follow in mid-reply.
	 */
	add_parameter(url, "wait_end_of_query", "", "1");
	if (in_database)
		add_parameter(url, "database", "", server->options.database);
	curl_easy_reset(curl);
	curl_easy_setopt(curl, CURLOPT_CURLU, url);
	curl_easy_setopt(curl, CURLOPT_USERAGENT, "pcfleet");
	curl_easy_setopt(curl, CURLOPT_POSTFIELDS, "");
	curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, server->failure);
	curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
	curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)SILENT_SECONDS);
	curl_easy_setopt(curl, CURLOPT_USERNAME, server->options.user);
	curl_easy_setopt(curl, CURLOPT_PASSWORD, server->options.password);
	if (server->options.ca_file)
		curl_easy_setopt(curl, CURLOPT_CAINFO, server->options.ca_file);
	return url;
}

static const char *advice_for(long status, const char *complaint)
{
	if (status == HTTP_UNAUTHORIZED || status == HTTP_FORBIDDEN ||
	    strstr(complaint, "password") || strstr(complaint, "Password"))
		return "\nCheck --credentials, or PCFLEET_USER and PCFLEET_PASSWORD.";
	/* UNKNOWN_TABLE and UNKNOWN_DATABASE */
	if (strstr(complaint, "Code: 60") == complaint ||
	    strstr(complaint, "Code: 81") == complaint)
		return "\nCreate the tables first, on every server, with pcfleet init.";
	/* NO_SUCH_COLUMN_IN_TABLE and UNKNOWN_IDENTIFIER */
	if (text_starts_with(complaint, "Code: 16") || text_starts_with(complaint, "Code: 47"))
		return "\nAn earlier release made these tables. Run pcfleet init on every server, "
		       "which upgrades them in place.";
	return "";
}

static bool finish(struct server *server, CURLU *url, struct buffer *reply, struct error *err)
{
	long status = 0;

	reply->size = 0;
	curl_easy_setopt(server->curl, CURLOPT_WRITEDATA, reply);
	const CURLcode result = curl_easy_perform(server->curl);

	curl_easy_getinfo(server->curl, CURLINFO_RESPONSE_CODE, &status);
	curl_easy_reset(server->curl);
	curl_url_cleanup(url);
	if (reply->size > LARGEST_REPLY)
		return fail(err,
			    "%s sent more than 1 GiB in one reply; ask for less time, or a "
			    "shorter --step",
			    server->options.url);
	if (result != CURLE_OK)
		return fail(err, "cannot reach %s: %s", server->options.url,
			    *server->failure ? server->failure : curl_easy_strerror(result));
	if (status == HTTP_OK)
		return true;
	const char *complaint = buffer_text(reply);
	const size_t length = strcspn(complaint, "\n");

	return fail(err, "%s answered with status %ld: %.*s%s", server->options.url, status,
		    length < LONGEST_COMPLAINT ? (int)length : LONGEST_COMPLAINT, complaint,
		    advice_for(status, complaint));
}

bool server_query(struct server *server, const char *sql, const struct attachment *attachments,
		  struct buffer *reply, struct error *err)
{
	AUTO_FREE char *formatted = xasprintf("%s FORMAT RowBinary", sql);
	CURLU *url = begin(server, formatted, true);
	curl_mime *form = curl_mime_init(server->curl);

	for (const struct attachment *table = attachments; table && table->name; table++) {
		curl_mimepart *part = curl_mime_addpart(form);

		add_parameter(url, table->name, "_structure", table->structure);
		add_parameter(url, table->name, "_format", "RowBinary");
		curl_mime_name(part, table->name);
		curl_mime_filename(part, table->name);
		curl_mime_data(part, table->rows->size ? (const char *)table->rows->bytes : "",
			       table->rows->size);
	}
	if (attachments)
		curl_easy_setopt(server->curl, CURLOPT_MIMEPOST, form);
	const bool answered = finish(server, url, reply, err);

	curl_mime_free(form);
	return answered;
}

bool server_define(struct server *server, const char *sql, struct error *err)
{
	AUTO(buffer_free) struct buffer reply = { 0 };

	return finish(server, begin(server, sql, false), &reply, err);
}

static bool gzip(const struct buffer *plain, struct buffer *packed)
{
	struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(GZIP_LEVEL);

	if (!compressor)
		return false;
	const size_t room = libdeflate_gzip_compress_bound(compressor, plain->size);

	packed->size = libdeflate_gzip_compress(compressor, plain->bytes, plain->size,
						buffer_extend(packed, room), room);
	libdeflate_free_compressor(compressor);
	return packed->size;
}

bool server_insert(struct server *server, const char *sql, const struct buffer *rows,
		   struct error *err)
{
	AUTO(buffer_free) struct buffer body = { 0 };
	AUTO(buffer_free) struct buffer reply = { 0 };
	AUTO_FREE char *formatted = xasprintf("%s FORMAT RowBinary", sql);

	if (!gzip(rows, &body))
		return fail(err, "cannot compress %zu bytes of rows", rows->size);
	CURLU *url = begin(server, formatted, true);
	struct curl_slist *headers = curl_slist_append(NULL, "Content-Encoding: gzip");

	headers = curl_slist_append(headers, "Content-Type: application/octet-stream");
	add_parameter(url, "insert_distributed_sync", "", "1");
	curl_easy_setopt(server->curl, CURLOPT_HTTPHEADER, headers);
	curl_easy_setopt(server->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.size);
	curl_easy_setopt(server->curl, CURLOPT_POSTFIELDS, body.bytes);
	const bool stored = finish(server, url, &reply, err);

	curl_slist_free_all(headers);
	return stored;
}
