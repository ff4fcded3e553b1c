#include "report/batch.h"

#include <string.h>

#include "base/clock.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/text.h"
#include "report/report.h"
#include "report/terminal.h"

/* Only this much is kept of a result, as there may be thousands. */
struct sbx_batch_entry {
    json_t *summary;
    struct sbx_buf junit;
};

/* Says that the reports beside it are a batch's, even one that was cut short. */
static const char mark[] = ".sbx-batch";

static bool is_report(const char *name)
{
    static const char *const names[] = {"report.html", "report.json", "junit.xml", "line-#*.html",
                                        NULL};
    return sbx_matches_one_of(name, names);
}

void sbx_batch_report_free(struct sbx_batch_report *self)
{
    for (size_t i = 0; i < self->count; i++) {
        json_decref(self->entries[i].summary);
        sbx_buf_free(&self->entries[i].junit);
    }
    free(self->entries);
}

int sbx_batch_report_clear(const char *folder, struct sbx_error *err)
{
    SBX_AUTO_FREE char *mark_path = sbx_path_join(folder, mark);
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_exists(folder) && sbx_list_folder(folder, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *path = sbx_path_join(folder, names.items[i]);
        if (!is_report(names.items[i]))
            continue;
        if (!sbx_exists(mark_path)) {
            sbx_fail(err, SBX_INVALID_REQUEST, "--out would replace %s, which no batch wrote",
                     path);
            return sbx_hint(err, "name another folder");
        }
        if (sbx_remove_tree(path, err) < 0)
            return -1;
    }
    return 0;
}

int sbx_batch_report_begin(struct sbx_batch_report *self, const char *folder, size_t count,
                           struct sbx_error *err)
{
    SBX_AUTO_FREE char *mark_path = sbx_path_join(folder, mark);
    if (sbx_make_folders(folder, err) < 0 ||
        sbx_replace_file(mark_path, &(struct sbx_buf){0}, err) < 0)
        return -1;
    if (!(self->entries = calloc(count, sizeof *self->entries)))
        return sbx_fail_memory(err);
    self->folder = folder;
    self->count = count;
    return 0;
}

/* Without it, the summary still names the run's own report. */
static void write_page(const char *folder, const json_t *result, json_t *summary)
{
    SBX_AUTO_FREE char *name = sbx_format("line-%d.html", (int)sbx_json_int(result, "line", 0));
    SBX_AUTO_FREE char *path = sbx_path_join(folder, name);
    SBX_AUTO_BUF struct sbx_buf page = {0};
    sbx_render_html(result, folder, &page);
    if (sbx_replace_file(path, &page, NULL) == 0)
        sbx_json_set_text(summary, "page", path);
}

void sbx_batch_report_add(struct sbx_batch_report *self, size_t index, const json_t *result)
{
    static const char *const keys[] = {"line",        "command", "flow",        "verdict",
                                       "cause",       "reason",  "hint",        "error",
                                       "sandbox",     "backend", "system",      "placement",
                                       "duration_ms", "kept",    "report_json", "report"};
    struct sbx_batch_entry *entry = &self->entries[index];
    entry->summary = json_object();
    for (size_t i = 0; i < SBX_COUNT(keys); i++)
        json_object_set(entry->summary, keys[i], json_object_get(result, keys[i]));
    const json_t *screenshots = json_object_get(result, "screenshots");
    json_object_set(entry->summary, "screenshot",
                    json_array_get(screenshots, json_array_size(screenshots) - 1));
    sbx_render_junit_suite(result, &entry->junit);
    if (!json_object_get(result, "error"))
        write_page(self->folder, result, entry->summary);
}

/* Whatever is not known to have gone well or to have failed is inconclusive. */
static struct sbx_junit_counts judge(const struct sbx_batch_report *self, json_t *batch)
{
    static const char *const verdicts[] = {"fail", "inconclusive", "pass", "observed"};
    static const char *const words[] = {"failed", "inconclusive", "passed", "observed"};
    size_t tally[SBX_COUNT(verdicts)] = {0, self->count};
    for (size_t i = 0; i < self->count; i++) {
        for (size_t j = 0; j < SBX_COUNT(verdicts); j++) {
            bool is_so =
                sbx_equal(sbx_json_string(self->entries[i].summary, "verdict"), verdicts[j]);
            tally[1] -= is_so;
            tally[j] += is_so;
        }
    }
    SBX_AUTO_BUF struct sbx_buf reason = {0};
    json_t *counts = json_pack("{s:I}", "total", (json_int_t)self->count);
    for (size_t j = 0; j < SBX_COUNT(verdicts); j++) {
        sbx_json_set_int(counts, verdicts[j], (int64_t)tally[j]);
        if (tally[j] && !reason.size)
            sbx_json_set_text(batch, "verdict", verdicts[j]);
        if (tally[j])
            sbx_buf_printf(&reason, "%s%zu %s", reason.size ? ", " : "", tally[j], words[j]);
    }
    json_object_set_new(batch, "counts", counts);
    json_object_set_new(batch, "reason",
                        sbx_json_format("of %zu command%s, %s", self->count,
                                        self->count == 1 ? "" : "s", sbx_buf_text(&reason)));
    return (struct sbx_junit_counts){self->count, tally[0], tally[1],
                                     sbx_json_int(batch, "duration_ms", 0)};
}

static void add_path(json_t *batch, const char *key, const char *folder, const char *name)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, name);
    sbx_json_set_text(batch, key, path);
}

int sbx_batch_report_finish(const struct sbx_batch_report *self, json_t *batch, const char *junit,
                            struct sbx_error *err)
{
    SBX_AUTO_BUF struct sbx_buf xml = {0};
    sbx_begin_junit(judge(self, batch), &xml);
    for (size_t i = 0; i < self->count; i++) {
        const struct sbx_batch_entry *entry = &self->entries[i];
        sbx_json_append(batch, "results", json_incref(entry->summary));
        sbx_buf_add(&xml, entry->junit.data, entry->junit.size);
        xml.failed |= entry->junit.failed;
    }
    sbx_end_junit(&xml);
    add_path(batch, "report_html", self->folder, "report.html");
    add_path(batch, "report_json", self->folder, "report.json");
    add_path(batch, "junit", self->folder, "junit.xml");
    SBX_AUTO_BUF struct sbx_buf html = {0};
    sbx_render_batch_html(batch, &html);
    if (sbx_json_write_file(sbx_json_string(batch, "report_json"), batch, err) < 0 ||
        sbx_replace_file(sbx_json_string(batch, "junit"), &xml, err) < 0 ||
        sbx_replace_file(sbx_json_string(batch, "report_html"), &html, err) < 0)
        return -1;
    return junit ? sbx_replace_file(junit, &xml, err) : 0;
}

void sbx_render_batch_summary(const json_t *batch, struct sbx_buf *out)
{
    sbx_line(out, "%s  %s", sbx_verdict_in_capitals(batch), sbx_json_text(batch, "reason"));
    size_t index = 0;
    const json_t *result = NULL;
    json_array_foreach(json_object_get(batch, "results"), index, result) {
        int line = (int)sbx_json_int(result, "line", 0);
        if (!sbx_went_well(result))
            sbx_line(out, "  line %-6d %s: %s", line, sbx_json_text(result, "verdict"),
                     sbx_json_text(result, "reason"));
        if (!sbx_went_well(result) && *sbx_json_text(result, "hint"))
            sbx_line(out, "              next: %s", sbx_json_text(result, "hint"));
        if (sbx_json_bool(result, "kept"))
            sbx_line(out, "  line %-6d kept; end it with: sbx stop --sandbox %s", line,
                     sbx_json_text(result, "sandbox"));
    }
    sbx_line(out, "  took        %s, %d at a time",
             sbx_duration_text(sbx_json_int(batch, "duration_ms", 0)).text,
             (int)sbx_json_int(batch, "jobs", 0));
    json_array_foreach(json_object_get(batch, "notes"), index, result)
        sbx_line(out, "  note        %s", json_string_value(result));
    sbx_line(out, "  report      %s", sbx_json_text(batch, "report_html"));
    sbx_line(out, "              %s", sbx_json_text(batch, "junit"));
}
