#include "sandbox/pruning.h"

#include <string.h>

#include "base/clock.h"
#include "base/debug.h"
#include "base/ipc.h"
#include "base/path.h"
#include "base/text.h"
#include "sandbox/audit.h"
#include "sandbox/remote/mirror.h"
#include "sandbox/state.h"
#include "workspace/changes.h"
#include "workspace/layer_store.h"

enum {
    HOUR_MS = 60 * 60 * 1000,
    DAY_MS = 24 * HOUR_MS,
    REMOTE_DAYS = 30
};

static const char condemned[] = "gone-";

int64_t sbx_age_of_old_runs(const struct sbx_config *config)
{
    int64_t days = sbx_config_int(config, SBX_SET_KEEP_RUNS_DAYS);
    return days ? days * DAY_MS : SBX_NEVER;
}

bool sbx_run_may_live_on(const char *run)
{
    SBX_AUTO_FREE char *scratch = sbx_mirror_scratch(run);
    return sbx_exists(scratch);
}

static bool is_unchanged_for(const char *path, int64_t age)
{
    struct sbx_file_info info;
    return sbx_file_info(path, &info, NULL) == 0 && sbx_wall_clock() - info.modified >= age;
}

static bool has_been_over_for(const char *home, const char *id, int64_t age)
{
    SBX_AUTO_FREE char *live = sbx_live_folder(home, id);
    SBX_AUTO_FREE char *run = sbx_run_folder(home, id);
    SBX_AUTO_FREE char *log = sbx_path_join(run, SBX_AUDIT_FILE);
    if (sbx_run_may_live_on(run))
        age = SBX_MAX(age, (int64_t)REMOTE_DAYS * DAY_MS);
    return !sbx_exists(live) && is_unchanged_for(sbx_exists(log) ? log : run, age);
}

/* By another name, since half of a run's files must not pass for its changes. */
static int remove_run(const char *home, const char *id, struct sbx_error *err)
{
    SBX_AUTO_FREE char *run = sbx_run_folder(home, id);
    SBX_AUTO_FREE char *name = sbx_format("%s%s", condemned, id);
    SBX_AUTO_FREE char *gone = sbx_run_folder(home, name);
    if (sbx_rename(run, gone, err) == 0 || err->code == SBX_NOT_FOUND)
        return sbx_remove_tree(gone, err);
    /* A disk can be too full even for a new name. */
    return err->code == SBX_NO_CAPACITY ? sbx_remove_tree(run, err) : -1;
}

static int finish_removals(const char *home, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_path_join(home, "runs");
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_exists(folder) && sbx_list_folder(folder, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (!sbx_starts_with(name, condemned) || !sbx_is_sandbox_id(name + strlen(condemned)))
            continue;
        SBX_AUTO_FREE char *gone = sbx_path_join(folder, name);
        if (sbx_remove_tree(gone, err) < 0)
            return -1;
    }
    return 0;
}

/* The reports of `sbx batch`, whose folders are named as runs are. */
static int remove_old_batches(const char *home, int64_t age, struct sbx_error *err)
{
    SBX_AUTO_FREE char *folder = sbx_path_join(home, "batches");
    SBX_AUTO_NAMES struct sbx_names names = {0};
    if (sbx_exists(folder) && sbx_list_folder(folder, &names, err) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        SBX_AUTO_FREE char *batch = sbx_path_join(folder, names.items[i]);
        if (sbx_is_sandbox_id(names.items[i]) &&
            is_unchanged_for(batch, SBX_MAX(age, DAY_MS)) && /* it may be under way */
            sbx_remove_tree(batch, err) < 0)
            return -1;
    }
    return 0;
}

int sbx_remove_old_runs(const char *home, int64_t age, json_t *removed, struct sbx_error *err)
{
    SBX_AUTO_NAMES struct sbx_names ids = {0};
    if (finish_removals(home, err) < 0 || sbx_state_list_runs(home, &ids, err) < 0)
        return -1;
    for (size_t i = 0; i < ids.count; i++) {
        SBX_AUTO_FREE char *run = sbx_run_folder(home, ids.items[i]);
        if (sbx_workspace_recover(run, err) < 0)
            return -1;
        if (!has_been_over_for(home, ids.items[i], age))
            continue;
        if (remove_run(home, ids.items[i], err) < 0)
            return -1;
        json_array_append_new(removed, json_string(ids.items[i]));
    }
    return remove_old_batches(home, age, err);
}

/* A sandbox's evaluation takes in its children's. */
static bool has_parent_left(const char *home, const char *id)
{
    SBX_AUTO_JSON json_t *record = sbx_state_read_record(home, id);
    const char *parent = sbx_json_string(record, "parent");
    SBX_AUTO_FREE char *run = parent ? sbx_run_folder(home, parent) : NULL;
    return run && sbx_exists(run);
}

/* `order` is {home, since, age_ms, most}; a `most` of 0 is no limit. */
static int prune(const json_t *order, struct sbx_error *err)
{
    const char *home = sbx_json_text(order, "home");
    int64_t age = sbx_json_int(order, "age_ms", SBX_NEVER);
    size_t most = (size_t)sbx_json_int(order, "most", 0);
    SBX_AUTO_JSON json_t *live = NULL;
    SBX_AUTO_NAMES struct sbx_names ids = {0};
    if (sbx_state_list_live(home, &live, NULL, err) < 0 || finish_removals(home, err) < 0 ||
        sbx_state_list_runs(home, &ids, err) < 0)
        return -1;
    for (size_t i = 0; i < ids.count; i++) {
        const char *id = ids.items[i];
        SBX_AUTO_FREE char *run = sbx_run_folder(home, id);
        bool is_surplus = most && ids.count - i > most;
        if (strcmp(id, sbx_json_text(order, "since")) >= 0 &&
            has_been_over_for(home, id, is_surplus ? HOUR_MS : age) && !has_parent_left(home, id) &&
            !sbx_workspace_has_unapplied(run))
            remove_run(home, id, err); /* one that will not go must not keep the rest */
    }
    return remove_old_batches(home, age, err) < 0 ? -1 : sbx_layers_collect(home, NULL, err);
}

int sbx_pruner_main(void)
{
    SBX_AUTO_STREAM struct sbx_stream *spawner = NULL;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (sbx_connection_to_spawner(&spawner, NULL) < 0)
        return 2;
    char chunk[BUFSIZ];
    for (ptrdiff_t count; (count = spawner->read(spawner, chunk, sizeof chunk, NULL)) > 0;)
        sbx_buf_add(&text, chunk, (size_t)count);
    SBX_AUTO_JSON json_t *order = json_loadb(sbx_buf_text(&text), text.size, 0, NULL);
    return !order || prune(order, &(struct sbx_error){0}) < 0;
}

static int start_pruner(const struct sbx_config *config, const char *since, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *order =
        json_pack("{s:s, s:s, s:I, s:I}", "home", sbx_config_text(config, SBX_SET_HOME), "since",
                  since, "age_ms", (json_int_t)sbx_age_of_old_runs(config), "most",
                  (json_int_t)sbx_config_int(config, SBX_SET_KEEP_RUNS));
    SBX_AUTO_STREAM struct sbx_stream *pruner = NULL;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    sbx_buf_add_json(&text, order, JSON_COMPACT);
    if (!order || text.failed)
        return sbx_fail_memory(err);
    return sbx_spawn_self(SBX_PRUNER_ARGUMENT, false, &pruner, err) < 0
               ? -1
               : pruner->write(pruner, text.data, text.size, err);
}

void sbx_prune_when_due(const struct sbx_config *config, const char *id)
{
    int64_t interval = sbx_config_int(config, SBX_SET_PRUNE_EVERY);
    SBX_AUTO_FREE char *path = sbx_path_join(sbx_config_text(config, SBX_SET_HOME), "pruning.json");
    struct sbx_file_info info;
    if (!interval || (sbx_file_info(path, &info, NULL) == 0 &&
                      llabs(sbx_wall_clock() - info.modified) < interval))
        return;
    SBX_AUTO_JSON json_t *last = NULL;
    sbx_json_read_file(path, &last, NULL);
    const char *since = sbx_json_string(last, "since");
    SBX_AUTO_JSON json_t *next =
        since ? json_incref(last) : json_pack("{s:i, s:s}", "schema", SBX_SCHEMA, "since", id);
    struct sbx_error err;
    if (sbx_json_write_file(path, next, &err) < 0 ||
        (since && start_pruner(config, since, &err) < 0))
        sbx_debug(SBX_DEBUG_INFO, "cannot prune old runs: %s", err.message);
}
