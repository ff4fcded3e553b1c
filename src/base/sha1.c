/* SHA-1, as FIPS 180-4 defines it. */
#include "base/sha1.h"

#include <string.h>

enum {
    BLOCK = 64,
    ROUNDS = 80
};

struct hash {
    uint32_t state[5];
    uint8_t block[BLOCK];
    uint64_t size;
};

static uint32_t rotate(uint32_t word, int bits)
{
    return word << bits | word >> (32 - bits);
}

static uint32_t mix(int round, uint32_t b, uint32_t c, uint32_t d)
{
    return round < 20   ? ((b & c) | (~b & d)) + 0x5A827999
           : round < 40 ? (b ^ c ^ d) + 0x6ED9EBA1
           : round < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8F1BBCDC
                        : (b ^ c ^ d) + 0xCA62C1D6;
}

static void digest_block(struct hash *hash)
{
    uint32_t words[ROUNDS] = {0};
    for (int i = 0; i < BLOCK; i++)
        words[i / 4] = words[i / 4] << 8 | hash->block[i];
    for (int i = BLOCK / 4; i < ROUNDS; i++)
        words[i] = rotate(words[i - 3] ^ words[i - 8] ^ words[i - 14] ^ words[i - 16], 1);
    uint32_t v[5];
    memcpy(v, hash->state, sizeof v);
    for (int i = 0; i < ROUNDS; i++) {
        uint32_t next = rotate(v[0], 5) + mix(i, v[1], v[2], v[3]) + v[4] + words[i];
        memcpy(v, (uint32_t[]){next, v[0], rotate(v[1], 30), v[2], v[3]}, sizeof v);
    }
    for (size_t i = 0; i < SBX_COUNT(v); i++)
        hash->state[i] += v[i];
}

static void add(struct hash *hash, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        hash->block[hash->size++ % BLOCK] = ((const uint8_t *)data)[i];
        if (hash->size % BLOCK == 0)
            digest_block(hash);
    }
}

struct sbx_sha1 sbx_sha1(const void *head, size_t head_size, const void *data, size_t size)
{
    struct hash hash = {{0x67452301, 0xEFCDAB89, 0x98BADCFE, 0x10325476, 0xC3D2E1F0}};
    add(&hash, head, head_size);
    add(&hash, data, size);

    uint64_t bits = hash.size * 8;
    add(&hash, "\x80", 1);
    while (hash.size % BLOCK != BLOCK - sizeof bits)
        add(&hash, "", 1);
    for (int shift = 56; shift >= 0; shift -= 8)
        add(&hash, &(uint8_t){(uint8_t)(bits >> shift)}, 1);

    struct sbx_sha1 digest;
    for (size_t i = 0; i < sizeof digest.bytes; i++)
        digest.bytes[i] = (uint8_t)(hash.state[i / 4] >> (24 - 8 * (i % 4)));
    return digest;
}
