#include "log.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

int log_open(struct log *log, const char *path, int flags)
{
    unsigned char header[LOG_HEADER];
    int status = KV_OK;
    log->fd = open(path, flags, 0666);
    if (log->fd < 0)
        return KV_IO;
    log->version = 1;
    log->end = lseek(log->fd, 0, SEEK_END);
    if (log->end == 0 && flags & O_CREAT)
        status = log_append(log, "KVLOG\1", LOG_HEADER);
    else if (pread(log->fd, header, LOG_HEADER, 0) != LOG_HEADER || memcmp(header, "KVLOG", 5))
        status = KV_FORMAT;
    else if ((log->version = header[5]) != 1)
        status = KV_FORMAT;
    if (status)
        close(log->fd);
    return status;
}

int log_read(const struct log *log, off_t at, unsigned char *bytes, struct record *record)
{
    if (log->end - at < RECORD_HEAD)
        return KV_NOT_FOUND;
    if (pread(log->fd, bytes, RECORD_HEAD, at) != RECORD_HEAD)
        return KV_IO;
    ssize_t size = record_size(bytes);
    if (log->end - at < size)
        return KV_NOT_FOUND;
    if (pread(log->fd, bytes, size, at) != size)
        return KV_IO;
    return record_decode(bytes, record) ? KV_OK : KV_NOT_FOUND;
}

int log_append(struct log *log, const void *bytes, size_t size)
{
    if (pwrite(log->fd, bytes, size, log->end) == (ssize_t)size && !fdatasync(log->fd)) {
        log->end += size;
        return KV_OK;
    }
    if (!ftruncate(log->fd, log->end))
        fdatasync(log->fd);
    return KV_IO;
}
