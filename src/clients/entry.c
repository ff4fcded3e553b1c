/* The server's entry, for install.h. */
#include <string.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/program.h"
#include "base/text.h"
#include "clients/file.h"
#include "clients/install.h"

enum {
    COMMAND_PATIENCE_MS = 60 * 1000
};

struct job {
    const struct sbx_client *client;
    const char *executable;
    struct sbx_edit_entry entry;
    const struct sbx_cancel *cancel;
};

/* A file as it is, and as it would be with the entry. Starts zeroed. */
struct draft {
    struct sbx_buf before, after;
    bool present;
};

static void draft_free(struct draft *draft)
{
    sbx_buf_free(&draft->before);
    sbx_buf_free(&draft->after);
}

static int read_draft(const char *file, const struct sbx_edit_entry *entry, struct draft *draft,
                      struct sbx_error *err)
{
    draft_free(draft);
    if (sbx_read_user_file(file, &draft->before, err) < 0)
        return -1;
    if (sbx_add_entry(draft->before.data, draft->before.size, entry, &draft->present, &draft->after,
                      err) < 0)
        return sbx_fail_within(err, "%s", file);
    return 0;
}

static bool site_exists(const struct sbx_client_site *site)
{
    SBX_AUTO_FREE char *sign = site->sign ? sbx_client_path(site->sign) : NULL;
    SBX_AUTO_FREE char *file = site->sign ? sbx_client_path(site->files[0]) : NULL;
    return sbx_exists(sign) || sbx_exists(file);
}

/* NULL if none exists. */
static const struct sbx_client_site *first_site(const struct sbx_client *client)
{
    for (size_t i = 0; i < SBX_COUNT(client->sites); i++)
        if (site_exists(&client->sites[i]))
            return &client->sites[i];
    return NULL;
}

bool sbx_client_is_installed(const struct sbx_client *client)
{
    SBX_AUTO_FREE char *program = client->program ? sbx_program_on_path(client->program) : NULL;
    return program || first_site(client);
}

/* One that has the entry or might have it, since another file's would override that; otherwise the
 * first that exists. */
static char *choose_file(const struct sbx_client_site *site, const struct sbx_edit_entry *entry)
{
    SBX_AUTO_FREE char *chosen = NULL;
    for (size_t i = 0; site->files[1] && i < SBX_COUNT(site->files) && site->files[i]; i++) {
        SBX_AUTO_FREE char *file = sbx_client_path(site->files[i]);
        SBX_AUTO(draft_free) struct draft draft = {0};
        if (read_draft(file, entry, &draft, NULL) < 0 || draft.present)
            return SBX_TAKE(file);
        if (!chosen && sbx_exists(file))
            chosen = SBX_TAKE(file);
    }
    return chosen ? SBX_TAKE(chosen) : sbx_client_path(site->files[0]);
}

static json_t *text_of(const struct sbx_edit_entry *entry)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    bool present = false;
    return sbx_add_entry("", 0, entry, &present, &text, NULL) == 0 ? json_string(text.data) : NULL;
}

int sbx_describe_entry(const struct sbx_client *client, const char *executable, json_t **out,
                       struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *value = sbx_client_entry(client, executable);
    if (!value)
        return sbx_fail_memory(err);
    struct sbx_edit_entry entry = {client->syntax, client->table, SBX_SERVER_NAME, value};
    const struct sbx_client_site *site = first_site(client);
    site = site ? site : client->sites;
    SBX_AUTO_FREE char *file = site->sign ? choose_file(site, &entry) : NULL;
    return sbx_json_give(json_pack("{s:s, s:o, s:O, s:o}", "client", client->name, "file",
                                   sbx_json_from_text(file), "entry", value, "text",
                                   text_of(&entry)),
                         out, err);
}

static char *expand_argument(const struct job *job, const char *word)
{
    if (*word != '@' || !word[1])
        return sbx_copy(*word == '@' ? job->executable : word);
    SBX_AUTO_JSON json_t *value = json_deep_copy(job->entry.value);
    if (sbx_equal(word, "@named"))
        sbx_json_set_text(value, "name", job->entry.name);
    struct sbx_buf text = {0};
    sbx_buf_add_json(&text, value, JSON_COMPACT);
    return sbx_buf_take(&text);
}

static int run_command(const struct job *job, const char *program, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names argv = {0};
    if (sbx_names_add(&argv, sbx_copy(program), err) < 0)
        return -1;
    for (const char *const *word = job->client->command; *word; word++)
        if (sbx_names_add(&argv, expand_argument(job, *word), err) < 0)
            return -1;
    int status = 0;
    if (sbx_run_program((const char *const *)argv.items, sbx_deadline_in(COMMAND_PATIENCE_MS),
                        job->cancel, &status, err) < 0)
        return -1;
    return status ? sbx_fail(err, SBX_FAILED, "%s exited with status %d", program, status) : 0;
}

/* A client's command writes the whole file anew, which only plain JSON is sure to survive. */
static bool is_safe_to_rewrite(const char *file, const struct sbx_buf *contents)
{
    struct sbx_file_info info;
    if (sbx_file_info(file, &info, NULL) < 0)
        return true;
    SBX_AUTO_JSON json_t *plain = json_loadb(sbx_buf_text(contents), contents->size, 0, NULL);
    return info.kind == SBX_FILE && plain;
}

/* Reads the draft again afterwards: the command may fail, or be too old to know the arguments. */
static int try_command(const struct job *job, const char *file, struct draft *draft, json_t *report,
                       struct sbx_error *err)
{
    SBX_AUTO_FREE char *program = sbx_program_on_path(job->client->program);
    if (!program || !is_safe_to_rewrite(file, &draft->before))
        return 0;
    struct sbx_error problem;
    if (run_command(job, program, &problem) == 0)
        sbx_fail(&problem, SBX_FAILED, "%s did not add the entry", program);
    if (sbx_cancel_check(job->cancel, err) < 0 || read_draft(file, &job->entry, draft, err) < 0)
        return -1;
    if (!draft->present)
        sbx_json_append(report, "notes",
                        sbx_json_format("%s, so sbx edits the file itself", problem.message));
    return 0;
}

static bool mentions(const struct sbx_buf *contents, const char *path)
{
    SBX_AUTO_JSON json_t *string = json_string(path);
    SBX_AUTO_BUF struct sbx_buf quoted = {0};
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add_json(&quoted, string, JSON_ENCODE_ANY);
    sbx_decode_text(contents->data, contents->size, &text, NULL);
    return strstr(sbx_buf_text(&text), path) || strstr(sbx_buf_text(&text), sbx_buf_text(&quoted));
}

static int add_to_file(const struct job *job, const char *file, bool has_command, json_t *report,
                       struct sbx_error *err)
{
    SBX_AUTO(draft_free) struct draft draft = {0};
    if (read_draft(file, &job->entry, &draft, err) < 0)
        return -1;
    if (draft.present) {
        sbx_json_set_text(report, "status", "kept");
        if (!mentions(&draft.before, job->executable))
            sbx_json_append(report, "notes",
                            sbx_json_format("its entry does not name %s: to replace it, remove it "
                                            "and run this again",
                                            job->executable));
        return 0;
    }
    if (has_command && try_command(job, file, &draft, report, err) < 0)
        return -1;
    if (!draft.present && sbx_write_user_file(file, &draft.after, err) < 0)
        return -1;
    sbx_json_set_text(report, "status", "added");
    sbx_json_set_text(report, "by", draft.present ? "command" : "file");
    if (job->client->note)
        sbx_json_append(report, "notes", json_string(job->client->note));
    return 0;
}

static int install_at(const struct job *job, const struct sbx_client_site *site, json_t *reports,
                      struct sbx_error *err)
{
    const struct sbx_client *client = job->client;
    SBX_AUTO_FREE char *file = choose_file(site, &job->entry);
    if (!file)
        return sbx_fail(err, SBX_NOT_FOUND, "this user has no home folder");
    json_t *report =
        json_pack("{s:s, s:s, s:o, s:s, s:[]}", "client", client->name, "title", client->title,
                  "file", sbx_json_from_text(file), "status", "failed", "notes");
    if (json_array_append_new(reports, report) < 0)
        return sbx_fail_memory(err);
    struct sbx_error problem;
    if (add_to_file(job, file, *client->command && site == client->sites, report, &problem) < 0) {
        json_object_set_new(report, "error", sbx_error_to_json(&problem));
        json_object_set_new(report, "text", text_of(&job->entry));
    }
    return sbx_cancel_check(job->cancel, err);
}

int sbx_install_entry(const struct sbx_client *client, const char *executable,
                      const struct sbx_cancel *cancel, json_t *reports, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *value = sbx_client_entry(client, executable);
    if (!value)
        return sbx_fail_memory(err);
    struct job job = {
        client, executable, {client->syntax, client->table, SBX_SERVER_NAME, value}, cancel};
    if (!first_site(client))
        return install_at(&job, client->sites, reports, err);
    for (size_t i = 0; i < SBX_COUNT(client->sites); i++)
        if (site_exists(&client->sites[i]) && install_at(&job, &client->sites[i], reports, err) < 0)
            return -1;
    return 0;
}
