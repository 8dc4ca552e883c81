/* Runs one call for each line of input and prints what it gave. check.py does the judging. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "kvlog.h"

#define IS(name) (!strcmp(verb, name))

int main(void)
{
    static char line[200000], value[KV_MAX_VALUE + 1];
    kv_store *store = NULL;
    kv_batch *batch = kv_batch_new();
    signal(SIGXFSZ, SIG_IGN);
    setvbuf(stdout, NULL, _IOLBF, 0);
    while (fgets(line, sizeof line, stdin)) {
        const char *verb = strtok(line, " \n"), *key = strtok(NULL, " \n"), *hex = strtok(NULL, " \n");
        size_t size = 0;
        int status = KV_OK;
        key = key ? key : "";
        for (; hex && *hex; hex += 2)
            value[size++] = strtol((char[]){hex[0], hex[1], 0}, NULL, 16);

        if (IS("open") || IS("open-read-only"))
            status = kv_open(key, IS("open"), &store);
        else if (IS("close"))
            kv_close(store);
        else if (IS("put"))
            status = kv_put(store, key, value, size);
        else if (IS("delete"))
            status = kv_delete(store, key);
        else if (IS("batch-put"))
            status = kv_batch_put(batch, key, value, size);
        else if (IS("batch-delete"))
            status = kv_batch_delete(batch, key);
        else if (IS("commit"))
            status = kv_commit(store, batch);
        else if (IS("compact"))
            status = kv_compact(store);
        else if (IS("count"))
            printf("%zu ", kv_count(store));
        else if (IS("new-batch")) {
            kv_batch_free(batch);
            kv_batch_free(NULL);
            batch = kv_batch_new();
        } else if (IS("get")) {
            if (!(status = kv_get(store, key, value, &size))) {
                for (size_t at = 0; at < size; at++)
                    printf("%02x", (unsigned char)value[at]);
                putchar(' ');
            }
        } else if (IS("inspect")) {
            struct kv_report report;
            if (!(status = kv_inspect(key, &report)))
                printf("version=%d records=%zu tail=%zu ", report.version, report.records, report.tail_bytes);
        } else if (IS("limit-file-size")) {
            struct rlimit limit;
            getrlimit(RLIMIT_FSIZE, &limit);
            limit.rlim_cur = *key ? (rlim_t)atol(key) : limit.rlim_max;
            status = setrlimit(RLIMIT_FSIZE, &limit) ? KV_IO : KV_OK;
        } else
            return 2;

        const char *names[] = {"OK", "NOT_FOUND", "INVALID", "READ_ONLY", "IO", "FORMAT", "NO_MEMORY"};
        puts(status >= KV_OK && status <= KV_NO_MEMORY ? names[status] : "?");
        memset(value, '#', size);
    }
    return 0;
}
