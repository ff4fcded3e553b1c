/* The types that guest/hook/exchange.h names, so that its records can be read on Linux. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define CALLBACK

typedef int32_t LONG;
typedef void *HWND;
typedef void *HINSTANCE;

typedef struct {
    LONG x, y;
} POINT;

typedef struct {
    LONG left, top, right, bottom;
} RECT;
