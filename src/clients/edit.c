#include "clients/edit.h"

#include "base/text.h"
#include "clients/syntax.h"

enum sbx_place sbx_place_of_key(const struct sbx_edit_entry *entry, enum sbx_place parent,
                                const char *key)
{
    if (parent == SBX_AT_ROOT)
        return sbx_equal(key, entry->table) ? SBX_AT_TABLE : SBX_ELSEWHERE;
    if (parent == SBX_AT_TABLE)
        return sbx_equal(key, entry->name) ? SBX_AT_ENTRY : SBX_ELSEWHERE;
    return SBX_ELSEWHERE;
}

enum sbx_place sbx_place_of_quoted_key(const struct sbx_edit_entry *entry, enum sbx_place parent,
                                       const char *start, const char *end)
{
    if (parent > SBX_AT_TABLE)
        return SBX_ELSEWHERE;
    SBX_AUTO_JSON json_t *key = json_loadb(start, (size_t)(end - start), JSON_DECODE_ANY, NULL);
    return sbx_place_of_key(entry, parent, json_string_value(key));
}

int sbx_fail_on_line(struct sbx_error *err, const char *text, const char *at, const char *problem)
{
    size_t line = 1;
    for (; text < at; text++)
        line += *text == '\n';
    return sbx_fail(err, SBX_INVALID_REQUEST, "line %zu: %s", line, problem);
}

void sbx_buf_add_members(struct sbx_buf *out, const json_t *value, size_t indent,
                         const char *separator)
{
    const char *key = NULL;
    const json_t *member = NULL;
    json_object_foreach((json_t *)value, key, member) {
        sbx_buf_printf(out, "%*s%s%s", (int)indent, "", key, separator);
        sbx_buf_add_json(out, member, JSON_ENCODE_ANY);
        sbx_buf_add_char(out, '\n');
    }
}

static void plan_free(struct sbx_edit_plan *plan)
{
    sbx_buf_free(&plan->text);
}

static int make_plan(const void *bytes, size_t size, const struct sbx_edit_entry *entry,
                     struct sbx_edit_plan *plan, struct sbx_error *err)
{
    static __typeof__(sbx_plan_json) *const readers[] = {
        [SBX_JSON] = sbx_plan_json, [SBX_TOML] = sbx_plan_toml, [SBX_YAML] = sbx_plan_yaml};
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (sbx_decode_text(bytes, size, &text, err) < 0 ||
        readers[entry->syntax](sbx_buf_text(&text), entry, plan, err) < 0)
        return -1;
    return plan->text.failed ? sbx_fail_memory(err) : 0;
}

int sbx_add_entry(const void *bytes, size_t size, const struct sbx_edit_entry *entry, bool *present,
                  struct sbx_buf *out, struct sbx_error *err)
{
    SBX_AUTO(plan_free) struct sbx_edit_plan plan = {0};
    if (make_plan(bytes, size, entry, &plan, err) < 0)
        return -1;
    *present = plan.present;
    if (plan.present)
        return 0;

    SBX_AUTO_BUF struct sbx_buf with_text = {0};
    SBX_AUTO_BUF struct sbx_buf whole = {0};
    sbx_insert_text(bytes, size, plan.at, sbx_buf_text(&plan.text), &with_text);
    sbx_insert_text(with_text.data, with_text.size, plan.comma_at, plan.comma_at ? "," : "",
                    &whole);
    if (with_text.failed || whole.failed)
        return sbx_fail_memory(err);

    /* Trust the result only if it reads back. */
    SBX_AUTO(plan_free) struct sbx_edit_plan again = {0};
    if (make_plan(whole.data, whole.size, entry, &again, NULL) < 0 || !again.present)
        return sbx_fail(err, SBX_INVALID_REQUEST, "its layout leaves no safe place for the entry");
    sbx_buf_add(out, whole.data, whole.size);
    return out->failed ? sbx_fail_memory(err) : 0;
}
