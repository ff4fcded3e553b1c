/* The few macros that every file may use. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define SBX_COUNT(array) (sizeof(array) / sizeof((array)[0]))
/* An array of texts that ends with NULL. */
#define SBX_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SBX_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SBX_MAX(a, b) ((a) > (b) ? (a) : (b))

#ifdef __MINGW_PRINTF_FORMAT
#define SBX_PRINTF(text, first) __attribute__((format(__MINGW_PRINTF_FORMAT, text, first)))
#else
#define SBX_PRINTF(text, first) __attribute__((format(printf, text, first)))
#endif

/* Calls `release` with the variable's address when it leaves scope. */
#define SBX_AUTO(release) __attribute__((cleanup(release), unused))
#define SBX_AUTO_FREE SBX_AUTO(sbx_free_pointer)

/* Moves a pointer out of the variable that owns it. */
#define SBX_TAKE(variable)                       \
    ({                                           \
        __typeof__(variable) taken = (variable); \
        (variable) = NULL;                       \
        taken;                                   \
    })

static inline void sbx_free_pointer(void *variable)
{
    free(*(void **)variable);
}
