#include "sandbox/audit.h"

#include <string.h>

#include "base/clock.h"
#include "base/path.h"
#include "base/text.h"
#include "policy/mask.h"
#include "sandbox/state.h"

int sbx_audit_open(struct sbx_audit *audit, const char *run_folder, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(run_folder, SBX_AUDIT_FILE);
    return sbx_file_open(path, SBX_OPEN_APPEND, &audit->file, err);
}

void sbx_audit_close(struct sbx_audit *audit)
{
    SBX_LOCKED(&audit->mutex);
    sbx_stream_close(&audit->file);
    sbx_wake_all(&audit->grown);
}

/* The mutex is held. */
static int append(struct sbx_audit *audit, const char *event, json_t *details,
                  struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *owned = details;
    struct sbx_time_text now = sbx_timestamp_text(sbx_wall_clock());
    SBX_AUTO_JSON json_t *entry =
        json_pack("{s:i, s:s, s:s}", "schema", SBX_SCHEMA, "time", now.text, "event", event);
    SBX_AUTO_JSON json_t *masked = json_object_size(audit->secrets)
                                       ? sbx_mask_json(audit->secrets, details)
                                       : json_incref(details);
    json_object_update_missing(entry, masked);
    SBX_AUTO_BUF struct sbx_buf line = {0};
    sbx_buf_add_json(&line, entry, JSON_COMPACT);
    sbx_buf_add_char(&line, '\n');
    if (line.failed)
        return sbx_fail_memory(err);
    if (audit->file && audit->file->write(audit->file, line.data, line.size, err) < 0)
        return sbx_fail_within(err, "%s", SBX_AUDIT_FILE);
    audit->count++;
    sbx_wake_all(&audit->grown);
    return 0;
}

int sbx_audit_add(struct sbx_audit *audit, const char *event, json_t *details,
                  struct sbx_error *err)
{
    SBX_LOCKED(&audit->mutex);
    return append(audit, event, details, err);
}

void sbx_audit_end(struct sbx_audit *audit, const char *reason)
{
    SBX_LOCKED(&audit->mutex);
    append(audit, "stopped", json_pack("{s:o}", "reason", sbx_json_from_text(reason)), NULL);
    sbx_stream_close(&audit->file);
    sbx_wake_all(&audit->grown);
}

void sbx_audit_await(struct sbx_audit *audit, int64_t count, int64_t deadline)
{
    SBX_LOCKED(&audit->mutex);
    while (audit->file && audit->count <= count && sbx_wait(&audit->grown, &audit->mutex, deadline))
        continue;
}

int sbx_audit_read(const char *run_folder, const char *event, json_t **entries,
                   struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(run_folder, SBX_AUDIT_FILE);
    SBX_AUTO(sbx_file_unmap) struct sbx_mapping log = {0};
    SBX_AUTO_JSON json_t *found = json_array();
    if (sbx_file_map(path, &log, err) < 0)
        return -1;
    for (size_t start = 0; start < log.size;) {
        const uint8_t *end = memchr(log.data + start, '\n', log.size - start);
        size_t length = end ? (size_t)(end - log.data) - start : log.size - start;
        SBX_AUTO_JSON json_t *entry = json_loadb((const char *)log.data + start, length, 0, NULL);
        if (event ? sbx_equal(sbx_json_string(entry, "event"), event) : json_is_object(entry))
            json_array_append(found, entry);
        start += length + 1;
    }
    return sbx_json_give(SBX_TAKE(found), entries, err);
}

int sbx_audit_read_on(const char *run_folder, size_t *position, size_t most, json_t **entries,
                      struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(run_folder, SBX_AUDIT_FILE);
    SBX_AUTO(sbx_file_unmap) struct sbx_mapping log = {0};
    SBX_AUTO_JSON json_t *found = json_array();
    if (sbx_file_map(path, &log, err) < 0)
        return -1;
    for (size_t start = 0, number = 0; start < log.size && json_array_size(found) < most;
         number++) {
        const char *line = (const char *)log.data + start;
        const char *end = memchr(line, '\n', log.size - start);
        if (!end) /* it is being written */
            break;
        if (number == *position) {
            json_array_append_new(found, json_loadb(line, (size_t)(end - line), 0, NULL));
            ++*position;
        }
        start += (size_t)(end - line) + 1;
    }
    return sbx_json_give(SBX_TAKE(found), entries, err);
}
