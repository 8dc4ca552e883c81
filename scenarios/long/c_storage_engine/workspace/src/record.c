#include "record.h"

#include <stdint.h>
#include <string.h>

static void checksum(const unsigned char *bytes, unsigned char out[4])
{
    uint32_t crc = 0xffffffff;
    for (size_t at = 4, size = record_size(bytes); at < size; at++) {
        crc ^= bytes[at];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
    }
    for (int at = 0; at < 4; at++)
        out[at] = ~crc >> 8 * at & 0xff;
}

int record_fits(const char *key, size_t value_size)
{
    return key[0] && strlen(key) <= KV_MAX_KEY && value_size <= KV_MAX_VALUE;
}

size_t record_size(const unsigned char *head)
{
    return RECORD_HEAD + head[5] + (head[6] | head[7] << 8);
}

size_t record_encode(unsigned char *out, int type, const char *key, const void *value, size_t value_size)
{
    out[4] = type;
    out[5] = strlen(key);
    out[6] = value_size & 0xff;
    out[7] = value_size >> 8;
    memcpy(out + RECORD_HEAD, key, out[5]);
    if (value_size)
        memcpy(out + RECORD_HEAD + out[5], value, value_size);
    checksum(out, out);
    return record_size(out);
}

int record_decode(const unsigned char *bytes, struct record *record)
{
    unsigned char crc[4];
    size_t key_size = bytes[5];
    checksum(bytes, crc);
    if (memcmp(crc, bytes, sizeof crc) || !key_size)
        return 0;
    record->type = bytes[4];
    memcpy(record->key, bytes + RECORD_HEAD, key_size);
    record->key[key_size] = '\0';
    record->size = record_size(bytes);
    record->value = bytes + RECORD_HEAD + key_size;
    record->value_size = record->size - RECORD_HEAD - key_size;
    return record->type == RECORD_PUT || record->type == RECORD_DELETE;
}
