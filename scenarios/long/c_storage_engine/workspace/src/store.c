#include "store.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void store_apply(kv_store *store, const struct record *record, off_t at)
{
    if (record->type == RECORD_PUT)
        index_set(&store->index, record->key, at);
    else
        index_remove(&store->index, record->key);
}

static int recover(kv_store *store)
{
    struct record record;
    off_t at = LOG_HEADER;
    int status;
    while (!(status = log_read(&store->log, at, store->scratch, &record))) {
        if (index_reserve(&store->index, 1))
            return KV_NO_MEMORY;
        store_apply(store, &record, at);
        at += record.size;
    }
    if (status != KV_NOT_FOUND)
        return status;
    store->log.end = at;
    return store->writable && ftruncate(store->log.fd, at) ? KV_IO : KV_OK;
}

int kv_open(const char *path, int writable, kv_store **out)
{
    kv_store *store = calloc(1, sizeof *store);
    if (!store)
        return KV_NO_MEMORY;
    int status = log_open(&store->log, path, writable ? O_RDWR | O_CREAT : O_RDONLY);
    if (status) {
        free(store);
        return status;
    }
    store->writable = writable;
    store->path = strdup(path);
    status = store->path ? recover(store) : KV_NO_MEMORY;
    if (status)
        kv_close(store);
    else
        *out = store;
    return status;
}

void kv_close(kv_store *store)
{
    close(store->log.fd);
    free(store->index.entries);
    free(store->path);
    free(store);
}

static int write_one(kv_store *store, int type, const char *key, const void *value, size_t size)
{
    struct record record;
    off_t at = store->log.end;
    if (!store->writable)
        return KV_READ_ONLY;
    if (!record_fits(key, size))
        return KV_INVALID;
    if (type == RECORD_DELETE && !index_find(&store->index, key))
        return KV_NOT_FOUND;
    if (index_reserve(&store->index, 1))
        return KV_NO_MEMORY;
    if (log_append(&store->log, store->scratch, record_encode(store->scratch, type, key, value, size)))
        return KV_IO;
    record_decode(store->scratch, &record);
    store_apply(store, &record, at);
    return KV_OK;
}

int kv_put(kv_store *store, const char *key, const void *value, size_t size)
{
    return write_one(store, RECORD_PUT, key, value, size);
}

int kv_delete(kv_store *store, const char *key)
{
    return write_one(store, RECORD_DELETE, key, NULL, 0);
}

int kv_get(kv_store *store, const char *key, void *value, size_t *size)
{
    struct record record;
    const struct entry *entry = index_find(&store->index, key);
    if (!entry)
        return KV_NOT_FOUND;
    if (log_read(&store->log, entry->at, store->scratch, &record))
        return KV_IO;
    memcpy(value, record.value, record.value_size);
    *size = record.value_size;
    return KV_OK;
}

size_t kv_count(const kv_store *store)
{
    return store->index.count;
}
