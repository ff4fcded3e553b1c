#include "policy/git_settings.h"

#include <ctype.h>
#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/system.h"
#include "base/text.h"

enum {
    LARGEST_FILE = 1 << 20,
    MOST_FILES = 50
};

static const char *const harmless[] = {
    "user.name",           "user.email",     "author.name",
    "author.email",        "committer.name", "committer.email",
    "init.defaultbranch",  "core.autocrlf",  "core.eol",
    "core.quotepath",      "pull.rebase",    "pull.ff",
    "merge.conflictstyle", "filter.lfs.*",   NULL,
};
static const char *const naming_files[] = {"include.path", "includeif.*.path", "core.excludesfile",
                                           NULL};

const char *const sbx_git_identity_variables[] = {"GIT_AUTHOR_NAME",
                                                  "GIT_AUTHOR_EMAIL",
                                                  "GIT_COMMITTER_NAME",
                                                  "GIT_COMMITTER_EMAIL",
                                                  "EMAIL",
                                                  NULL};

/* Reads a value as git does, up to the end of its line, and returns where that is. */
static const char *read_value(const char *at, struct sbx_buf *value)
{
    size_t kept = 0;
    bool quoted = false;
    for (at += strspn(at, " \t"); *at && *at != '\n' && (quoted || !strchr("#;", *at)); at++) {
        bool escaped = *at == '\\' && at[1];
        at += escaped;
        if (!escaped && *at == '"')
            quoted = !quoted;
        else if (*at != '\n')
            sbx_buf_add_char(value, (char)(escaped && strchr("ntb", *at) ? ' ' : *at));
        if (quoted || escaped || !isspace((unsigned char)*at))
            kept = value->size;
    }
    sbx_buf_truncate(value, kept);
    return at + strcspn(at, "\n");
}

/* `header` is what stands between the brackets; this makes "section.subsection.key" of it. */
static char *full_name(const char *header, const char *key, size_t key_length)
{
    size_t length = strcspn(header, " \t");
    const char *quote = strchr(header, '"');
    return sbx_format("%.*s%s%.*s.%.*s", (int)length, header, quote ? "." : "",
                      quote ? (int)strcspn(quote + 1, "\"") : 0, quote ? quote + 1 : "",
                      (int)key_length, key);
}

static void add_setting(struct sbx_buf *out, const char *header, const char *key, size_t key_length,
                        const char *value)
{
    sbx_buf_printf(out, "[%s]\n\t%.*s = \"", header, (int)key_length, key);
    for (; *value; value++)
        sbx_buf_printf(out, "%s%c", strchr("\"\\", *value) ? "\\" : "", *value);
    sbx_buf_add_text(out, "\"\n");
}

static const char *skip_header(const char *at)
{
    for (bool quoted = false; *at && *at != '\n' && (quoted || *at != ']'); at++) {
        quoted ^= *at == '"';
        at += *at == '\\' && at[1];
    }
    return at;
}

void sbx_filter_git_settings(const char *text, char *(*copy_file)(void *, const char *, bool),
                             void *context, struct sbx_buf *out)
{
    SBX_AUTO_FREE char *header = NULL;
    for (const char *at = text; *(at += strspn(at, " \t\n]"));) {
        if (*at == '[') {
            const char *end = skip_header(at);
            free(header);
            header = *end == ']' ? sbx_format("%.*s", (int)(end - at - 1), at + 1) : NULL;
            at = end;
            continue;
        }
        const char *key = at;
        size_t length = strcspn(key, " \t\n=#;");
        const char *equals = key + length + strspn(key + length, " \t");
        SBX_AUTO_BUF struct sbx_buf value = {0};
        at = read_value(equals + (*equals == '='), &value);
        SBX_AUTO_FREE char *name = header && length ? full_name(header, key, length) : NULL;
        SBX_AUTO_FREE char *copy = sbx_matches_one_of(name, naming_files)
                                       ? copy_file(context, sbx_buf_text(&value),
                                                   sbx_starts_with_any_case(name, "include"))
                                       : NULL;
        if (copy || sbx_matches_one_of(name, harmless))
            add_setting(out, header, key, length,
                        copy             ? copy
                        : *equals == '=' ? sbx_buf_text(&value)
                                         : "true");
    }
}

struct copier {
    const struct sbx_git_sharing *sharing;
    const char *folder; /* of the file being read */
    int *count;
};

static char *copy_named(void *context, const char *given, bool is_settings);

static bool read_filtered(const struct copier *self, const char *path, bool is_settings,
                          struct sbx_buf *out)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    SBX_AUTO_FREE char *folder = sbx_path_parent(path);
    if (!path || sbx_read_text_file(path, LARGEST_FILE, is_settings ? &text : out, NULL) < 0)
        return false;
    sbx_filter_git_settings(sbx_buf_text(&text), copy_named,
                            &(struct copier){self->sharing, folder, self->count}, out);
    return true;
}

static char *copy_named(void *context, const char *given, bool is_settings)
{
    const struct copier *self = context;
    const struct sbx_git_sharing *sharing = self->sharing;
    SBX_AUTO_FREE char *path = sbx_starts_with(given, "~/")
                                   ? sbx_path_join(sharing->host_home, given + 2)
                               : sbx_path_is_absolute(given) ? sbx_copy(given)
                                                             : sbx_path_join(self->folder, given);
    SBX_AUTO_FREE char *target = sbx_format("%s/%d", sharing->named_files, ++*self->count);
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (!target || *self->count > MOST_FILES || !read_filtered(self, path, is_settings, &text))
        return NULL;
    sharing->add_file(sharing->context, target, sbx_buf_text(&text));
    return SBX_TAKE(target);
}

static char *in_git_folder(const char *home, const char *name)
{
    SBX_AUTO_FREE char *base = sbx_environment("XDG_CONFIG_HOME");
    return base   ? sbx_format("%s/git/%s", base, name)
           : home ? sbx_format("%s/.config/git/%s", home, name)
                  : NULL;
}

void sbx_share_git_settings(const struct sbx_git_sharing *sharing)
{
    struct copier self = {sharing, .count = &(int){0}};
    SBX_AUTO_FREE char *only = sbx_environment("GIT_CONFIG_GLOBAL");
    SBX_AUTO_FREE char *first = only ? NULL : in_git_folder(sharing->host_home, "config");
    SBX_AUTO_FREE char *second = only ? NULL : sbx_path_join(sharing->host_home, ".gitconfig");
    const char *const files[] = {sharing->system_file, only, first, second};
    SBX_AUTO_BUF struct sbx_buf settings = {0};
    for (size_t i = 0; i < SBX_COUNT(files); i++)
        read_filtered(&self, files[i], true, &settings);
    if (settings.size)
        sharing->add_file(sharing->context, "~/.gitconfig", settings.data);

    SBX_AUTO_FREE char *ignore_file = in_git_folder(sharing->host_home, "ignore");
    SBX_AUTO_BUF struct sbx_buf ignored = {0};
    read_filtered(&self, ignore_file, false, &ignored);
    if (ignored.size)
        sharing->add_file(sharing->context, "~/.config/git/ignore", ignored.data);
}
