#include "analysis/script_errors.h"

#include <string.h>

#include "base/text.h"

#define NOT_FOUND "sbx: PowerShell found no command "
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"

enum {
    LONGEST_NAME = 200,
    LONGEST_GIST = 400,
};

/* PowerShell tries a name with "get-" before it, in TryNormalSearch, ahead of loading modules for
 * it. Only the stack tells that attempt from a script that writes in lower case. */
static const char watcher[] =
    "$ExecutionContext.InvokeCommand.CommandNotFoundAction = { param($Name) "
    "if ($Name -cnotlike 'get-*' -or [Environment]::StackTrace -notmatch 'TryNormalSearch') "
    "{ [Console]::Error.WriteLine('" NOT_FOUND "' + $Name) } }";

/* Reads one argument as a Windows program does, and returns what follows it. */
static const char *read_argument(const char *line, struct sbx_buf *word)
{
    for (bool quoted = false; *line && (quoted || !strchr(" \t", *line));) {
        size_t slashes = strspn(line, "\\");
        if (line[slashes] != '"') {
            sbx_buf_add(word, line, SBX_MAX(slashes, 1));
            line += SBX_MAX(slashes, 1);
            continue;
        }
        bool is_doubled = slashes % 2 == 0 && quoted && line[slashes + 1] == '"';
        sbx_buf_add(word, line, slashes / 2);
        if (slashes % 2 || is_doubled)
            sbx_buf_add_char(word, '"');
        else
            quoted = !quoted;
        line += slashes + 1 + is_doubled;
    }
    return line;
}

/* PowerShell takes the typographic single quotes for plain ones. */
static void add_literal(struct sbx_buf *code, const char *text)
{
    size_t size = strlen(text);
    sbx_buf_add_char(code, '\'');
    for (size_t at = 0, start = 0; at < size; start = at) {
        int32_t character = sbx_utf8_next(text, size, &at);
        sbx_buf_add(code, text + start, at - start);
        if (character == '\'' || (character >= 0x2018 && character <= 0x201B))
            sbx_buf_add(code, text + start, at - start);
    }
    sbx_buf_add_char(code, '\'');
}

/* To -File all is text, but for -Name, -Name:text and -Name:$true or $false. */
static void add_script_argument(struct sbx_buf *code, const char *word)
{
    size_t name =
        *word == '-' && strspn(word + 1, LETTERS) ? strspn(word, LETTERS "-0123456789") : 0;
    const char *value = name && word[name] == ':' ? word + name + 1 : word;
    bool is_switch = value != word &&
                     (sbx_equal_any_case(value, "$true") || sbx_equal_any_case(value, "$false"));
    sbx_buf_add_char(code, ' ');
    sbx_buf_add(code, word, (size_t)(value - word));
    if (is_switch || (name && !word[name]))
        sbx_buf_add_text(code, value);
    else
        add_literal(code, value);
}

char *sbx_watched_script(const char *script, const char *args)
{
    struct sbx_buf code = {0};
    sbx_buf_printf(&code, "%s; & ", watcher);
    add_literal(&code, script);
    while (args && *(args += strspn(args, " \t"))) {
        SBX_AUTO_BUF struct sbx_buf word = {0};
        args = read_argument(args, &word);
        add_script_argument(&code, sbx_buf_text(&word));
        code.failed |= word.failed;
    }
    /* After a script, $? is false only if it exited non-zero or could not be read. */
    sbx_buf_add_text(
        &code, "; if (-not $?) { if ($LASTEXITCODE) { exit $LASTEXITCODE } else { exit 1 } }");
    return sbx_buf_take(&code);
}

char *sbx_lacked_command(const char *errors)
{
    static const struct {
        const char *before;
        const char *ends;
        const char *after;
    } forms[] = {{NOT_FOUND, "\r\n", ""}, {"The term '", "'\r\n", "' is not"}};
    for (size_t i = 0; i < SBX_COUNT(forms); i++) {
        for (const char *name = errors; (name = strstr(name, forms[i].before));) {
            name += strlen(forms[i].before);
            size_t length = strcspn(name, forms[i].ends);
            bool is_path = memchr(name, '\\', length) || memchr(name, '/', length);
            if (length && sbx_starts_with(name + length, forms[i].after) &&
                (!is_path || sbx_starts_with_any_case(name, "C:\\windows\\sys")))
                return sbx_format("%.*s", (int)sbx_utf8_whole(name, SBX_MIN(length, LONGEST_NAME)),
                                  name);
            name += is_path ? length : 0; /* or a long line of them is read again for each */
        }
    }
    return NULL;
}

void sbx_buf_add_gist(struct sbx_buf *out, const char *errors)
{
    static const char blanks[] = " \t\r\n";
    SBX_AUTO_BUF struct sbx_buf line = {0};
    while (*(errors += strspn(errors, blanks)) && line.size <= LONGEST_GIST) {
        size_t length = strcspn(errors, blanks);
        if (strspn(errors, "|~") < length) {
            sbx_buf_add_text(&line, line.size ? " " : "");
            sbx_buf_add(&line, errors, length);
        }
        errors += length;
    }
    const char *text = sbx_buf_text(&line);
    sbx_buf_add(out, text, sbx_utf8_whole(text, SBX_MIN(strlen(text), LONGEST_GIST)));
    sbx_buf_add_text(out, line.size > LONGEST_GIST ? "…" : "");
}
