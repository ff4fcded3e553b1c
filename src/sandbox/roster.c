#include "sandbox/roster.h"

#include "base/text.h"
#include "policy/mask.h"

enum {
    LONGEST_COMMAND = 200,
    MOST_COMMANDS_NAMED = 8,
    MOST_REFUSALS = 5,
    MOST_EARLY_EXITS = 256,
};

struct sbx_roster_entry {
    struct sbx_roster_entry *next;
    json_t *command;
    struct sbx_call *call; /* NULL once it runs on by itself */
    int64_t pid;           /* known from then on */
    json_t *refusals;
    json_t *exits; /* a process's exit can overtake the reply that names it */
};

static json_t *masked(const struct sbx_roster *roster, const char *text)
{
    SBX_AUTO_JSON json_t *plain = sbx_json_from_text(text);
    return sbx_mask_json(roster->secrets, plain);
}

/* Masked before it is cut, or the start of a secret would stay. */
static json_t *describe_command(const struct sbx_roster *roster, const json_t *params)
{
    static const char *const parts[] = {"line", "program", "args"};
    SBX_AUTO_BUF struct sbx_buf words = {0};
    const json_t *argv = json_object_get(params, "argv");
    for (size_t i = 0; i < json_array_size(argv); i++)
        if (json_is_string(json_array_get(argv, i)))
            sbx_buf_add_item(&words, " ", json_string_value(json_array_get(argv, i)));
    for (size_t i = 0; i < SBX_COUNT(parts); i++)
        if (*sbx_json_text(params, parts[i]))
            sbx_buf_add_item(&words, " ", sbx_json_text(params, parts[i]));
    SBX_AUTO_JSON json_t *whole = masked(roster, sbx_buf_text(&words));
    size_t size = SBX_MIN(json_string_length(whole), LONGEST_COMMAND);
    return json_stringn(json_string_value(whole), sbx_utf8_whole(json_string_value(whole), size));
}

struct sbx_roster_entry *sbx_roster_enter(struct sbx_roster *roster, struct sbx_call *call)
{
    struct sbx_roster_entry *entry = malloc(sizeof *entry);
    if (!entry)
        return NULL;
    *entry = (struct sbx_roster_entry){.command = describe_command(roster, sbx_call_params(call)),
                                       .call = call,
                                       .refusals = json_array(),
                                       .exits = json_array()};
    SBX_LOCKED(&roster->mutex);
    entry->next = roster->entries;
    return roster->entries = entry;
}

/* The mutex is held. */
static void strike(struct sbx_roster *roster, struct sbx_roster_entry *entry)
{
    struct sbx_roster_entry **link = &roster->entries;
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    json_decref(entry->command);
    json_decref(entry->refusals);
    json_decref(entry->exits);
    free(entry);
    sbx_wake_all(&roster->changed);
}

void sbx_roster_leave(struct sbx_roster *roster, struct sbx_roster_entry *entry, json_t *reply)
{
    const json_t *pid = json_object_get(reply, "pid");
    bool runs_on = sbx_equal(sbx_call_method(entry->call), "launch") ||
                   sbx_json_bool(sbx_call_params(entry->call), "background");
    SBX_LOCKED(&roster->mutex);
    json_object_del(reply, "refusals");
    if (!runs_on)
        json_object_set(reply, "refusals", entry->refusals);
    entry->call = NULL;
    entry->pid = json_integer_value(pid);
    if (!runs_on || !pid || sbx_json_holds(entry->exits, pid))
        strike(roster, entry);
}

void sbx_roster_note_exit(struct sbx_roster *roster, int64_t pid)
{
    SBX_LOCKED(&roster->mutex);
    for (struct sbx_roster_entry *entry = roster->entries, *next; entry; entry = next) {
        next = entry->next;
        if (entry->call && json_array_size(entry->exits) < MOST_EARLY_EXITS)
            json_array_append_new(entry->exits, json_integer(pid));
        else if (!entry->call && entry->pid == pid)
            strike(roster, entry);
    }
}

bool sbx_roster_has_commands(struct sbx_roster *roster)
{
    SBX_LOCKED(&roster->mutex);
    return roster->entries;
}

void sbx_roster_note_all_exited(struct sbx_roster *roster)
{
    SBX_LOCKED(&roster->mutex);
    while (roster->entries)
        strike(roster, roster->entries);
}

static json_t *list_commands(void *context)
{
    struct sbx_roster *roster = context;
    json_t *commands = json_array();
    SBX_LOCKED(&roster->mutex);
    for (const struct sbx_roster_entry *entry = roster->entries;
         entry && json_array_size(commands) < MOST_COMMANDS_NAMED; entry = entry->next)
        json_array_insert(commands, 0, entry->command);
    return commands;
}

static void tell_refusal(void *context, const char *sentence)
{
    struct sbx_roster *roster = context;
    SBX_AUTO_JSON json_t *refusal = masked(roster, sentence);
    SBX_LOCKED(&roster->mutex);
    for (struct sbx_roster_entry *entry = roster->entries; entry; entry = entry->next)
        if (json_array_size(entry->refusals) < MOST_REFUSALS &&
            !sbx_json_holds(entry->refusals, refusal))
            json_array_append(entry->refusals, refusal);
}

static void tell_port(void *context, const json_t *tunnel)
{
    struct sbx_roster *roster = context;
    const char *url = sbx_json_text(tunnel, "url");
    SBX_AUTO_JSON json_t *event = json_pack(
        "{s:o}", "news",
        sbx_json_format("Port %d is ready at %s", (int)sbx_json_int(tunnel, "port", 0), url));
    SBX_LOCKED(&roster->mutex);
    if (!roster->tunnels)
        roster->tunnels = json_object();
    json_object_set_new(roster->tunnels, url, json_deep_copy(tunnel));
    sbx_wake_all(&roster->changed);
    for (const struct sbx_roster_entry *entry = roster->entries; entry; entry = entry->next)
        if (sbx_json_bool(tunnel, "ready") && entry->call &&
            sbx_json_bool(sbx_call_params(entry->call), "hears_news"))
            sbx_call_event(entry->call, event, NULL);
}

struct sbx_witness sbx_roster_witness(struct sbx_roster *roster)
{
    return (struct sbx_witness){list_commands, tell_refusal, tell_port, roster};
}

json_t *sbx_roster_tunnels(struct sbx_roster *roster)
{
    json_t *tunnels = json_array();
    const char *url = NULL;
    const json_t *tunnel = NULL;
    SBX_LOCKED(&roster->mutex);
    json_object_foreach(roster->tunnels, url, tunnel)
        json_array_append_new(tunnels, json_deep_copy(tunnel));
    return tunnels;
}

static bool all_are_ready(json_t *tunnels)
{
    const char *url = NULL;
    const json_t *tunnel = NULL;
    json_object_foreach(tunnels, url, tunnel)
        if (!sbx_json_bool(tunnel, "ready"))
            return false;
    return true;
}

void sbx_roster_await_ports(struct sbx_roster *roster, int64_t deadline)
{
    SBX_LOCKED(&roster->mutex);
    while (roster->entries && !all_are_ready(roster->tunnels) &&
           sbx_wait(&roster->changed, &roster->mutex, deadline))
        continue;
}
