#include "base/text.h"

#include <errno.h>
#include <string.h>

char *sbx_format(const char *format, ...)
{
    struct sbx_buf buf = {0};
    va_list args;
    va_start(args, format);
    sbx_buf_vprintf(&buf, format, args);
    va_end(args);
    return sbx_buf_take(&buf);
}

char *sbx_copy(const char *text)
{
    return text ? strdup(text) : NULL;
}

bool sbx_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

bool sbx_equal_any_case(const char *a, const char *b)
{
    return sbx_starts_with_any_case(a, b) && a[strlen(b)] == '\0';
}

bool sbx_starts_with(const char *text, const char *prefix)
{
    return text && prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool sbx_starts_with_any_case(const char *text, const char *prefix)
{
    if (!text || !prefix)
        return false;
    for (; *prefix; text++, prefix++)
        if (sbx_lower(*text) != sbx_lower(*prefix))
            return false;
    return true;
}

bool sbx_ends_with_any_case(const char *text, const char *suffix)
{
    return text && strlen(text) >= strlen(suffix) &&
           sbx_equal_any_case(text + strlen(text) - strlen(suffix), suffix);
}

bool sbx_matches_any_case(const char *text, const char *pattern)
{
    const char *after_star = NULL;
    const char *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '#' ? *text >= '0' && *text <= '9'
                                   : sbx_lower(*text) == sbx_lower(*pattern)) {
            text++;
            pattern++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool sbx_matches_one_of(const char *text, const char *const *patterns)
{
    for (; text && patterns && *patterns; patterns++)
        if (sbx_matches_any_case(text, *patterns))
            return true;
    return false;
}

void sbx_to_lower(char *text)
{
    for (; text && *text; text++)
        *text = (char)sbx_lower(*text);
}

char *sbx_replace_all(char *text, char from, char to)
{
    for (char *found = text; found && from != to && (found = strchr(found, from));)
        *found = to;
    return text;
}

bool sbx_parse_integer(const char *text, int64_t *out)
{
    const char *digits = text + (*text == '-');
    if (!*digits || digits[strspn(digits, "0123456789")])
        return false;
    errno = 0;
    long long number = strtoll(text, NULL, 10);
    if (errno)
        return false;
    *out = number;
    return true;
}

size_t sbx_edit_distance(const char *a, const char *b)
{
    enum {
        LONGEST = 64
    };
    size_t a_size = strnlen(a, LONGEST);
    size_t b_size = strnlen(b, LONGEST);
    uint8_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a_size; i++) {
        for (size_t j = 0; j <= b_size; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            int best = cost[i - 1][j - 1] + (sbx_lower(a[i - 1]) != sbx_lower(b[j - 1]));
            best = SBX_MIN(best, SBX_MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && sbx_lower(a[i - 1]) == sbx_lower(b[j - 2]) &&
                sbx_lower(a[i - 2]) == sbx_lower(b[j - 1]))
                best = SBX_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[a_size][b_size];
}

void sbx_suggest(struct sbx_suggestion *suggestion, const char *candidate)
{
    size_t length = strlen(suggestion->typed);
    size_t distance = sbx_edit_distance(suggestion->typed, candidate);
    bool close = distance <= 1 + length / 4 ||
                 (length >= 3 && (sbx_starts_with_any_case(candidate, suggestion->typed) ||
                                  sbx_ends_with_any_case(suggestion->typed, candidate)));
    if (close && (!suggestion->best || distance < suggestion->distance)) {
        suggestion->best = candidate;
        suggestion->distance = distance;
    }
}
