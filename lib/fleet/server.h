/* A ClickHouse server, reached over HTTP(S). Rows travel in its RowBinary format. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/memory.h"

struct server_options {
	const char *url;
	const char *database;        /* a plain identifier */
	const char *user, *password; /* NULL for none */
	const char *ca_file;         /* or NULL */
};

/* A table that is sent along with one query, so that its values never become SQL text. */
struct attachment {
	const char *name; /* NULL ends a list */
	const char *structure;
	const struct buffer *rows;
};

struct server;

struct server *server_open(const struct server_options *options, struct error *err);
void server_close(struct server *server);
DEFINE_AUTO(server, server_close)

/* `attachments` may be NULL. The reply replaces what `reply` held. */
bool server_query(struct server *server, const char *sql, const struct attachment *attachments,
		  struct buffer *reply, struct error *err);
/* Runs a statement that needs no database to exist. */
bool server_define(struct server *server, const char *sql, struct error *err);
/* Returns once every shard has its rows. */
bool server_insert(struct server *server, const char *sql, const struct buffer *rows,
		   struct error *err);
