#include "index.h"

#include <stdlib.h>
#include <string.h>

static size_t lower_bound(const struct index *index, const char *key)
{
    size_t low = 0, high = index->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (strcmp(index->entries[middle].key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int index_reserve(struct index *index, size_t extra)
{
    if (index->count + extra <= index->capacity)
        return KV_OK;
    size_t capacity = 2 * (index->count + extra);
    struct entry *entries = realloc(index->entries, capacity * sizeof *entries);
    if (!entries)
        return KV_NO_MEMORY;
    index->entries = entries;
    index->capacity = capacity;
    return KV_OK;
}

struct entry *index_find(const struct index *index, const char *key)
{
    size_t slot = lower_bound(index, key);
    return slot < index->count && !strcmp(index->entries[slot].key, key) ? &index->entries[slot] : NULL;
}

void index_set(struct index *index, const char *key, off_t at)
{
    struct entry *entry = index_find(index, key);
    if (!entry) {
        size_t slot = lower_bound(index, key);
        entry = &index->entries[slot];
        memmove(entry + 1, entry, (index->count++ - slot) * sizeof *entry);
        strcpy(entry->key, key);
    }
    entry->at = at;
}

void index_remove(struct index *index, const char *key)
{
    struct entry *entry = index_find(index, key);
    if (entry)
        memmove(entry, entry + 1, (--index->count - (entry - index->entries)) * sizeof *entry);
}
