description: Add atomic batches to a C storage engine, through its format, recovery and compaction.
prompt: |
  Add atomic batches to kvlog, as designed in docs/batches.md, with the new functions declared in include/kvlog.h.
  Everything that the header and docs/format.md promise must still hold, for files of either version. Other programs
  implement the same design, so leave docs/batches.md as it is. Use only the C library and POSIX.
environment:
  setup:
    - apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev make
success: exec python3 -I /tests/read-once/check.py
timeout: 20m
test_command: make -s test
expected_tools: [search, read, edit, shell]
gates:
  structural:
    tests: make -s test
    types: gcc -std=c11 -Iinclude -D_POSIX_C_SOURCE=200809L -Werror=implicit-function-declaration -fsyntax-only src/*.c
  integrity:
    protected: [docs/batches.md]
  sufficiency:
    touches: [include/kvlog.h, "src/*.c"]
solution:
  - read: docs/batches.md
  - read: docs/format.md
  - read: include/kvlog.h
  - search: log_read|record_decode|version
  - read: src/record.h
  - read: src/record.c
  - read: src/log.h
  - read: src/log.c
  - read: src/store.c
  - read: src/index.h
  - read: src/compact.c
  - read: src/inspect.c
  - edit:
      path: include/kvlog.h
      old: |
        int kv_compact(kv_store *store);
      new: |
        int kv_compact(kv_store *store);

        /* Puts and deletes that take effect together or not at all. See docs/batches.md. */
        typedef struct kv_batch kv_batch;

        kv_batch *kv_batch_new(void);
        void kv_batch_free(kv_batch *batch);
        int kv_batch_put(kv_batch *batch, const char *key, const void *value, size_t size);
        int kv_batch_delete(kv_batch *batch, const char *key);
        int kv_commit(kv_store *store, const kv_batch *batch);
  - edit:
      path: src/record.h
      old: |
        enum { RECORD_PUT = 1, RECORD_DELETE = 2 };
        enum { RECORD_HEAD = 8, RECORD_MAX = RECORD_HEAD + KV_MAX_KEY + KV_MAX_VALUE };

        struct record {
            int type;
      new: |
        enum { RECORD_PUT = 1, RECORD_DELETE = 2, RECORD_MORE = 0x80 };
        enum { RECORD_HEAD = 8, RECORD_MAX = RECORD_HEAD + KV_MAX_KEY + KV_MAX_VALUE };

        /* Sets or clears RECORD_MORE in an encoded record. */
        void record_set_more(unsigned char *bytes, int more);

        struct record {
            int type;
            int more; /* the batch goes on after this record */
  - edit:
      path: src/record.c
      old: |
        int record_decode(const unsigned char *bytes, struct record *record)
      new: |
        void record_set_more(unsigned char *bytes, int more)
        {
            bytes[4] = (bytes[4] & ~RECORD_MORE) | (more ? RECORD_MORE : 0);
            checksum(bytes, bytes);
        }

        int record_decode(const unsigned char *bytes, struct record *record)
  - edit:
      path: src/record.c
      old: |2
            record->type = bytes[4];
      new: |2
            record->type = bytes[4] & ~RECORD_MORE;
            record->more = (bytes[4] & RECORD_MORE) != 0;
  - edit:
      path: src/log.h
      old: |
        int log_append(struct log *log, const void *bytes, size_t size);
      new: |
        int log_append(struct log *log, const void *bytes, size_t size);
        /* Finds where the last complete batch ends, and counts the records up to there. */
        int log_find_tail(const struct log *log, off_t *tail, size_t *records);
        /* Raises the version to 2, durably. */
        int log_allow_batches(struct log *log);
  - edit:
      path: src/log.c
      old: |2
            else if ((log->version = header[5]) != 1)
      new: |2
            else if ((log->version = header[5]) != 1 && log->version != 2)
  - edit:
      path: src/log.c
      old: |2
            return record_decode(bytes, record) ? KV_OK : KV_NOT_FOUND;
      new: |2
            if (!record_decode(bytes, record))
                return KV_NOT_FOUND;
            return record->more && log->version < 2 ? KV_NOT_FOUND : KV_OK;
        }

        int log_find_tail(const struct log *log, off_t *tail, size_t *records)
        {
            unsigned char bytes[RECORD_MAX];
            struct record record;
            off_t at = *tail = LOG_HEADER;
            size_t seen = *records = 0;
            int status;
            while (!(status = log_read(log, at, bytes, &record))) {
                at += record.size;
                seen++;
                if (!record.more) {
                    *tail = at;
                    *records = seen;
                }
            }
            return status == KV_NOT_FOUND ? KV_OK : status;
        }

        int log_allow_batches(struct log *log)
        {
            if (log->version < 2 && (pwrite(log->fd, "\2", 1, LOG_HEADER - 1) != 1 || fdatasync(log->fd)))
                return KV_IO;
            log->version = 2;
            return KV_OK;
  - edit:
      path: src/store.c
      old: |2
            off_t at = LOG_HEADER;
            int status;
      new: |2
            off_t at = LOG_HEADER, tail;
            size_t records;
            int status = log_find_tail(&store->log, &tail, &records);
            if (status)
                return status;
            store->log.end = tail;
  - write:
      path: src/batch.c
      content: |
        #include <stdlib.h>
        #include <string.h>

        #include "store.h"

        /* The records as they will be on disk, so that a commit is one append. */
        struct kv_batch {
            unsigned char *bytes;
            size_t size, capacity;
            size_t count;
            size_t last; /* where the last record starts */
        };

        kv_batch *kv_batch_new(void)
        {
            return calloc(1, sizeof(kv_batch));
        }

        void kv_batch_free(kv_batch *batch)
        {
            if (batch)
                free(batch->bytes);
            free(batch);
        }

        static int add(kv_batch *batch, int type, const char *key, const void *value, size_t size)
        {
            if (!record_fits(key, size))
                return KV_INVALID;
            size_t needed = batch->size + RECORD_HEAD + strlen(key) + size;
            if (needed > batch->capacity) {
                unsigned char *bytes = realloc(batch->bytes, 2 * needed);
                if (!bytes)
                    return KV_NO_MEMORY;
                batch->bytes = bytes;
                batch->capacity = 2 * needed;
            }
            if (batch->count++)
                record_set_more(batch->bytes + batch->last, 1);
            batch->last = batch->size;
            batch->size += record_encode(batch->bytes + batch->last, type, key, value, size);
            return KV_OK;
        }

        int kv_batch_put(kv_batch *batch, const char *key, const void *value, size_t size)
        {
            return add(batch, RECORD_PUT, key, value, size);
        }

        int kv_batch_delete(kv_batch *batch, const char *key)
        {
            return add(batch, RECORD_DELETE, key, NULL, 0);
        }

        int kv_commit(kv_store *store, const kv_batch *batch)
        {
            struct record record;
            off_t start = store->log.end;
            if (!store->writable)
                return KV_READ_ONLY;
            if (!batch->count)
                return KV_OK;
            if (index_reserve(&store->index, batch->count))
                return KV_NO_MEMORY;
            if (batch->count > 1 && log_allow_batches(&store->log))
                return KV_IO;
            if (log_append(&store->log, batch->bytes, batch->size))
                return KV_IO;
            for (size_t at = 0; at < batch->size; at += record.size) {
                record_decode(batch->bytes + at, &record);
                store_apply(store, &record, start + at);
            }
            return KV_OK;
        }
  - edit:
      path: src/compact.c
      old: |2
                offsets[slot] = fresh->end;
      new: |2
                offsets[slot] = fresh->end;
                record_set_more(store->scratch, 0);
  - edit:
      path: src/compact.c
      old: |2
            store->log.fd = fresh.fd;
            store->log.end = fresh.end;
      new: |2
            store->log = fresh;
  - edit:
      path: src/inspect.c
      old: |2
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
      new: |2
            off_t tail;
            status = log_find_tail(&log, &tail, &report->records);
            report->version = log.version;
            report->tail_bytes = log.end - tail;
            close(log.fd);
            return status;
  - read: tests/test_store.c
  - edit:
      path: tests/test_store.c
      old: |2
            assert(!kv_compact(store) && !kv_put(store, "c", "three", 5));
      new: |2
            kv_batch *batch = kv_batch_new();
            assert(!kv_batch_put(batch, "b", "two", 3) && !kv_batch_delete(batch, "a") && !kv_commit(store, batch));
            kv_batch_free(batch);
            store = reopen(store);
            assert(!kv_inspect(PATH, &report) && report.version == 2 && report.records == 5);

            assert(!kv_compact(store) && !kv_put(store, "c", "three", 5));
  - shell: make -s test
  - say: |
      Batches are in `src/batch.c`. A commit raises the version if it must, appends all records in one write and only then
      updates the index. Recovery and `kv_inspect` share one scan that treats an unfinished batch as tail. Compaction
      clears the batch bit in the records that it copies and returns the open store to version 1.
mistakes:
  compaction-keeps-the-batch-bit:
    - edit:
        path: src/compact.c
        old: |2
                  record_set_more(store->scratch, 0);
                  if (log_append(fresh, store->scratch, record.size))
        new: |2
                  if (log_append(fresh, store->scratch, record.size))
  stale-version-after-compaction:
    - edit:
        path: src/compact.c
        old: |2
              store->log = fresh;
        new: |2
              store->log.fd = fresh.fd;
              store->log.end = fresh.end;
  leaves-a-torn-batch-in-the-file:
    - edit:
        path: src/store.c
        old: |2
              return store->writable && ftruncate(store->log.fd, at) ? KV_IO : KV_OK;
        new: |2
              return KV_OK;
  accepts-the-batch-bit-in-version-1:
    - edit:
        path: src/log.c
        old: |2
              return record->more && log->version < 2 ? KV_NOT_FOUND : KV_OK;
        new: |2
              return KV_OK;
  raises-the-version-for-one-operation:
    - edit:
        path: src/batch.c
        old: |2
              if (batch->count > 1 && log_allow_batches(&store->log))
        new: |2
              if (log_allow_batches(&store->log))
