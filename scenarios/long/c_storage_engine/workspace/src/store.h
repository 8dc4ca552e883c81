#ifndef STORE_H
#define STORE_H

#include "index.h"
#include "log.h"

struct kv_store {
    char *path;
    int writable;
    struct log log;
    struct index index;
    unsigned char scratch[RECORD_MAX];
};

/* Brings the index up to date with the record at `at`. A put needs a reserved entry. */
void store_apply(kv_store *store, const struct record *record, off_t at);

#endif
