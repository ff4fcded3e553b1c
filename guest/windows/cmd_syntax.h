/* The little that the guest reads of cmd.exe's language. */
#pragma once

/* The number of the first line with a && or || that cmd.exe would act on, or 0. */
int first_line_with_condition(const char *text);
/* The program that a line begins with, without its quotes. NULL when out of memory. */
char *first_program(const char *line);
