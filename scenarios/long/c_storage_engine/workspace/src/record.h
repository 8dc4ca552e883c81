#ifndef RECORD_H
#define RECORD_H

#include "kvlog.h"

enum { RECORD_PUT = 1, RECORD_DELETE = 2 };
enum { RECORD_HEAD = 8, RECORD_MAX = RECORD_HEAD + KV_MAX_KEY + KV_MAX_VALUE };

struct record {
    int type;
    char key[KV_MAX_KEY + 1];
    const unsigned char *value; /* points into the decoded bytes */
    size_t value_size;
    size_t size; /* of the whole record */
};

int record_fits(const char *key, size_t value_size);
/* The size of the record that starts with these RECORD_HEAD bytes. */
size_t record_size(const unsigned char *head);
/* Returns the number of bytes written to `out`. */
size_t record_encode(unsigned char *out, int type, const char *key, const void *value, size_t value_size);
/* Returns 0 if the bytes are not a valid record. */
int record_decode(const unsigned char *bytes, struct record *record);

#endif
