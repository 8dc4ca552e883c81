#ifndef KVLOG_H
#define KVLOG_H

#include <stddef.h>

enum { KV_OK, KV_NOT_FOUND, KV_INVALID, KV_READ_ONLY, KV_IO, KV_FORMAT, KV_NO_MEMORY };
enum { KV_MAX_KEY = 255, KV_MAX_VALUE = 65535 };

typedef struct kv_store kv_store;

/* Opening for writing creates a missing file. An unknown format or version gives KV_FORMAT. */
int kv_open(const char *path, int writable, kv_store **store);
void kv_close(kv_store *store);

/* A key is a string of 1 to KV_MAX_KEY bytes. A value is 0 to KV_MAX_VALUE bytes of any kind. */
int kv_put(kv_store *store, const char *key, const void *value, size_t size);
/* Gives KV_NOT_FOUND, and writes nothing, if the key is absent. */
int kv_delete(kv_store *store, const char *key);
/* `value` must have room for KV_MAX_VALUE bytes. */
int kv_get(kv_store *store, const char *key, void *value, size_t *size);
size_t kv_count(const kv_store *store);

int kv_compact(kv_store *store);

struct kv_report {
    int version;
    size_t records;    /* puts and deletes before the tail */
    size_t tail_bytes; /* what opening for writing would cut off */
};

/* Describes a file without building an index. */
int kv_inspect(const char *path, struct kv_report *report);

#endif
