#include "wire/activity.h"

#include <string.h>

#include "base/text.h"

enum {
    MOST_GAPS = 20,
    MOST_NOTES = 8
};

/* The guest's and the backend's, together, must fit in one reply. */
static const struct kind {
    const char *name;
    const char *plural;
    size_t room; /* bytes of JSON */
    bool is_counted;
} kinds[SBX_EVENT_KINDS] = {
    {"process", "processes", 1536 << 10},
    {"command_line", "long command lines", 512 << 10},
    {"failed_start", "failed starts", 128 << 10, true},
    {"exit", "exits", 512 << 10},
    {"lookup", "lookups", 256 << 10, true},
    {"connection", "connections", 512 << 10, true},
    {"lack", "faults", 64 << 10, true},
};

void sbx_activity_free(struct sbx_activity *activity)
{
    json_decref(activity->events);
    json_decref(activity->gaps);
    json_decref(activity->known);
    *activity = (struct sbx_activity){0};
}

static void prepare(struct sbx_activity *activity)
{
    if (!activity->events)
        *activity = (struct sbx_activity){json_array(), json_array(), json_object()};
}

json_t *sbx_event_new(const char *kind, int64_t at, int64_t pid, json_t *details)
{
    json_t *event =
        json_pack("{s:s, s:I, s:I}", "kind", kind, "at", (json_int_t)at, "pid", (json_int_t)pid);
    json_object_update_new(event, details);
    return event;
}

int64_t sbx_event_time(const json_t *event)
{
    return SBX_MIN(SBX_MAX(sbx_json_int(event, "at", 0), 0), INT64_MAX / 2);
}

void sbx_activity_add_gap(struct sbx_activity *activity, const char *format, ...)
{
    SBX_AUTO_BUF struct sbx_buf text = {0};
    va_list args;
    va_start(args, format);
    sbx_buf_vprintf(&text, format, args);
    va_end(args);
    prepare(activity);
    for (size_t i = 0; i < json_array_size(activity->gaps); i++)
        if (sbx_equal(json_string_value(json_array_get(activity->gaps, i)), text.data))
            return;
    if (json_array_size(activity->gaps) < MOST_GAPS)
        json_array_append_new(activity->gaps, sbx_json_from_text(sbx_buf_text(&text)));
}

/* All of an event but its time. */
static char *identity_of(json_t *event)
{
    SBX_AUTO_JSON json_t *timeless = json_copy(event);
    json_object_del(timeless, "at");
    struct sbx_buf text = {0};
    sbx_buf_add_json(&text, timeless, JSON_COMPACT);
    return sbx_buf_take(&text);
}

static bool make_room(struct sbx_activity *activity, const struct kind *kind, const json_t *event)
{
    size_t *spent = &activity->spent[kind - kinds];
    if (*spent > kind->room)
        return false;
    if ((*spent += json_dumpb(event, NULL, 0, JSON_COMPACT)) > kind->room)
        sbx_activity_add_gap(activity, "there were more %s than can be recorded", kind->plural);
    return *spent <= kind->room;
}

bool sbx_activity_add(struct sbx_activity *activity, json_t *event)
{
    SBX_AUTO_JSON json_t *owned = event;
    const struct kind *kind = kinds;
    while (!sbx_equal(kind->name, sbx_json_string(event, "kind")))
        if (++kind == kinds + SBX_COUNT(kinds))
            return false;
    prepare(activity);
    char pid[24];
    snprintf(pid, sizeof pid, "%lld", (long long)sbx_json_int(event, "pid", 0));
    if (sbx_equal(kind->name, "process")) /* ids are used again */
        json_object_del(activity->known, pid);

    SBX_AUTO_FREE char *identity = kind->is_counted ? identity_of(event) : NULL;
    json_t *first = json_object_get(json_object_get(activity->known, pid), identity);
    if (kind->is_counted)
        sbx_json_set_int(first ? first : event, "count", sbx_json_int(first, "count", 0) + 1);
    if (first || !make_room(activity, kind, event))
        return false;
    if (identity && !json_object_get(activity->known, pid))
        json_object_set_new(activity->known, pid, json_object());
    json_object_set(json_object_get(activity->known, pid), identity, event);
    return json_array_append(activity->events, event) == 0;
}

void sbx_activity_copy(const struct sbx_activity *activity, json_t *record)
{
    for (size_t i = 0; i < json_array_size(activity->events); i++)
        sbx_json_append(record, "events", json_deep_copy(json_array_get(activity->events, i)));
    for (size_t i = 0; i < json_array_size(activity->gaps); i++)
        sbx_json_append(record, "gaps", json_deep_copy(json_array_get(activity->gaps, i)));
}

char *sbx_destination_text(const json_t *event)
{
    if (sbx_json_string(event, "name"))
        return sbx_copy(sbx_json_text(event, "name"));
    const char *address = sbx_json_text(event, "address");
    const char *protocol = sbx_json_text(event, "protocol");
    struct sbx_buf text = {0};
    sbx_buf_printf(&text, strchr(address, ':') ? "[%s]:%lld" : "%s:%lld", address,
                   (long long)sbx_json_int(event, "port", 0));
    if (*protocol && !sbx_equal(protocol, "tcp"))
        sbx_buf_printf(&text, " (%s)", protocol);
    return sbx_buf_take(&text);
}

/* Takes `note`. */
static void add_once(json_t *result, json_t *note)
{
    SBX_AUTO_JSON json_t *owned = note;
    if (!sbx_json_holds(json_object_get(result, "notes"), note))
        sbx_json_append(result, "notes", SBX_TAKE(owned));
}

void sbx_describe_blocked(const json_t *record, json_t *result)
{
    SBX_AUTO_BUF struct sbx_buf gaps = {0};
    size_t index = 0;
    const json_t *item = NULL;
    json_object_set_new(result, "blocked", json_array());
    json_array_foreach(json_object_get(record, "events"), index, item) {
        SBX_AUTO_FREE char *destination =
            sbx_json_bool(item, "blocked") ? sbx_destination_text(item) : NULL;
        if (destination)
            sbx_json_append(result, "blocked",
                            json_pack("{s:s, s:s, s:I}", "kind", sbx_json_text(item, "kind"),
                                      "destination", destination, "count",
                                      (json_int_t)sbx_json_int(item, "count", 1)));
        if (sbx_json_string(item, "note") &&
            json_array_size(json_object_get(result, "notes")) < MOST_NOTES)
            add_once(result, sbx_json_format("%.600s", sbx_json_text(item, "note")));
    }
    json_array_foreach(json_object_get(record, "gaps"), index, item)
        if (json_is_string(item) && index < MOST_GAPS)
            sbx_buf_add_item(&gaps, "; ", json_string_value(item));
    if (gaps.size)
        add_once(result,
                 sbx_json_format("The list of blocked attempts is incomplete: %s.", gaps.data));
}
