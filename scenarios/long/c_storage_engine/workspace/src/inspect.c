#include <fcntl.h>
#include <unistd.h>

#include "log.h"

int kv_inspect(const char *path, struct kv_report *report)
{
    struct log log;
    int status = log_open(&log, path, O_RDONLY);
    if (status)
        return status;
    unsigned char bytes[RECORD_MAX];
    struct record record;
    off_t at = LOG_HEADER;
    report->records = 0;
    for (; !(status = log_read(&log, at, bytes, &record)); at += record.size)
        report->records++;
    report->version = log.version;
    report->tail_bytes = log.end - at;
    close(log.fd);
    return status == KV_NOT_FOUND ? KV_OK : status;
}
