#pragma once

#include <sbx.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
_Noreturn void fail(const char *file, int line, const char *condition);
bool is(const char *text, const char *expected);
/* Frees it. */
int status_of(sbx_result *result);

/* Without a workspace if that is NULL. */
void work_in_a_sandbox(const char *workspace);

/* posix.c */
void use_from_threads(const char *unused);
void stay_undisturbed(const char *workspace);
