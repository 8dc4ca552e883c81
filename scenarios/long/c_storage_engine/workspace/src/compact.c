#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "store.h"

static int copy_live(kv_store *store, struct log *fresh, off_t *offsets)
{
    for (size_t slot = 0; slot < store->index.count; slot++) {
        struct record record;
        if (log_read(&store->log, store->index.entries[slot].at, store->scratch, &record))
            return KV_IO;
        offsets[slot] = fresh->end;
        if (log_append(fresh, store->scratch, record.size))
            return KV_IO;
    }
    return KV_OK;
}

static int replace_log(kv_store *store, const char *temporary, off_t *offsets)
{
    struct log fresh;
    if (log_open(&fresh, temporary, O_RDWR | O_CREAT | O_TRUNC))
        return KV_IO;
    if (copy_live(store, &fresh, offsets) || rename(temporary, store->path)) {
        close(fresh.fd);
        unlink(temporary);
        return KV_IO;
    }
    close(store->log.fd);
    store->log.fd = fresh.fd;
    store->log.end = fresh.end;
    for (size_t slot = 0; slot < store->index.count; slot++)
        store->index.entries[slot].at = offsets[slot];
    return KV_OK;
}

int kv_compact(kv_store *store)
{
    if (!store->writable)
        return KV_READ_ONLY;
    char *temporary = malloc(strlen(store->path) + sizeof ".new");
    off_t *offsets = calloc(store->index.count + 1, sizeof *offsets);
    int status = KV_NO_MEMORY;
    if (temporary && offsets) {
        sprintf(temporary, "%s.new", store->path);
        status = replace_log(store, temporary, offsets);
    }
    free(temporary);
    free(offsets);
    return status;
}
