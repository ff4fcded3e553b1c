#pragma once

#include "workspace/git.h"

/* As sbx_git_feed(); `input` is a descriptor or -1. */
int sbx_git_feed_file(const struct sbx_git *git, const char *const *words, int input,
                      struct sbx_buf *output, struct sbx_error *err);
