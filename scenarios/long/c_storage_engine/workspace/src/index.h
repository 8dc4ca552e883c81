#ifndef INDEX_H
#define INDEX_H

#include <sys/types.h>

#include "kvlog.h"

struct entry {
    char key[KV_MAX_KEY + 1];
    off_t at; /* of the key's latest put */
};

/* The live keys, sorted. All zeroes is an empty index. */
struct index {
    struct entry *entries;
    size_t count, capacity;
};

/* Makes room for `extra` new keys, so that index_set cannot fail once a write is on disk. */
int index_reserve(struct index *index, size_t extra);
struct entry *index_find(const struct index *index, const char *key);
void index_set(struct index *index, const char *key, off_t at);
void index_remove(struct index *index, const char *key);

#endif
