/* What the POSIX files about this process share. */
#pragma once

#include <stdbool.h>

/* signals.c: in a copy of a solo process, which is to make its own arrangements. */
void sbx_forget_solo(void);

/* huddle.c: for a new thread, or a new process, which may have inherited the one processor. */
void sbx_leave_huddle(bool even_if_it_lasts);

/* system.c: makes `ps` show the program's name and this, in place of its arguments. */
void sbx_replace_arguments(const char *argument);

/* spawn.c: the half of sbx_prepare_child() that leaves signals as they are. */
int sbx_place_descriptors(const int *fds, int count);

/* Not if /proc is that of an outer PID namespace. */
bool sbx_proc_has_our_numbers(void);
