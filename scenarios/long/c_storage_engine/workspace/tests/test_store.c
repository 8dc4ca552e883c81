#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "kvlog.h"

static const char *const PATH = "test.kv";

static int holds(kv_store *store, const char *key, const char *want)
{
    static char value[KV_MAX_VALUE];
    size_t size;
    return !kv_get(store, key, value, &size) && size == strlen(want) && !memcmp(value, want, size);
}

static kv_store *reopen(kv_store *store)
{
    kv_close(store);
    assert(!kv_open(PATH, 1, &store));
    return store;
}

int main(void)
{
    kv_store *store;
    struct kv_report report;
    unlink(PATH);
    assert(!kv_open(PATH, 1, &store));
    assert(!kv_put(store, "a", "one", 3) && !kv_put(store, "b", "two", 3) && !kv_delete(store, "a"));
    store = reopen(store);
    assert(kv_count(store) == 1 && holds(store, "b", "two"));

    assert(!kv_compact(store) && !kv_put(store, "c", "three", 5));
    assert(!truncate(PATH, 20));
    assert(!kv_inspect(PATH, &report) && report.records == 1 && report.tail_bytes == 2);
    store = reopen(store);
    assert(kv_count(store) == 1 && holds(store, "b", "two"));

    kv_close(store);
    puts("ok");
    return 0;
}
