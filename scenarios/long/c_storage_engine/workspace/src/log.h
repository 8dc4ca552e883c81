#ifndef LOG_H
#define LOG_H

#include <sys/types.h>

#include "record.h"

enum { LOG_HEADER = 6 };

struct log {
    int fd;
    int version;
    off_t end; /* where the next record goes; the size of the file until the tail is known */
};

int log_open(struct log *log, const char *path, int flags);
/* `bytes` has room for RECORD_MAX. Gives KV_NOT_FOUND if there is no valid record at `at`. */
int log_read(const struct log *log, off_t at, unsigned char *bytes, struct record *record);
/* Appends all of the bytes durably, or none of them. */
int log_append(struct log *log, const void *bytes, size_t size);

#endif
