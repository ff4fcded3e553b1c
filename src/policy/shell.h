/* Reads a line for a shell far enough to tell which commands it holds. Nothing is expanded. */
#pragma once

#include "base/fs.h"
#include "base/json.h"

/* Stands in a word for what a command within it would print. */
#define SBX_SUBSTITUTED "$_"

enum sbx_dialect {
    SBX_SH,
    SBX_CMD,
    SBX_POWERSHELL
};

struct sbx_shell_command {
    struct sbx_shell_command *next;
    struct sbx_shell_command *inner; /* in its brackets and substitutions */
    struct sbx_names words;          /* without their quotes */
    struct sbx_names written;        /* the files that it redirects to */
    struct sbx_names read;           /* and from */
    struct sbx_buf input;            /* a here-document */
    bool names_function;
    enum {
        SBX_THEN,
        SBX_IF_SUCCESSFUL,
        SBX_PIPED
    } joint; /* to the next */
};

#define SBX_AUTO_SHELL SBX_AUTO(sbx_shell_free)
void sbx_shell_free(struct sbx_shell_command **first);

/* Makes the best of any text. False if part of it went unread, being nested too deeply. */
bool sbx_shell_parse(const char *text, enum sbx_dialect dialect, struct sbx_shell_command **first);

/* The command of a guest's request for exec or launch, as one line for people to read. */
void sbx_buf_add_command(struct sbx_buf *out, const json_t *request);

/* Adds the arguments in the tail of a Windows command line. */
bool sbx_split_arguments(const char *tail, struct sbx_names *words);
