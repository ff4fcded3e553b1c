/* A Windows for the appcontainer backend's portable part: its calls, and a host in a scratch
 * folder. Paths in the tests are relative to that folder. */
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include "backend/appcontainer/container.h"
#include "base/path.h"
#include "base/text.h"
#include "unit/json_text.h"
#include "unit/support.h"

enum {
    MOST_ENTRIES = 200,
    KILLED_STATUS = 9
};

/* Shared, so that it outlives a supervisor that is killed. */
static struct windows {
    struct entry {
        char path[400];
        char capability[120];
        enum sbx_access access;
        bool is_whole; /* it has reached the files below */
    } entries[MOST_ENTRIES];
    char calls[20000];
    int profiles;
    char profile_names[4][80];
    int countdown;      /* the process dies within the call that takes this to 0 */
    const char *closed; /* a pattern of paths whose lists we may not change */
    const char *report; /* what inspect() says in place of the truth */
} * windows;

static char *root;
static json_t *last_token;
static struct sbx_job_limits last_limits;

static void note_call(const char *call, const char *object)
{
    size_t used = strlen(windows->calls);
    object += sbx_starts_with(object, root) ? strlen(root) : 0;
    snprintf(windows->calls + used, sizeof windows->calls - used, "%s%s;", call, object);
    if (windows->countdown && --windows->countdown == 0)
        _exit(KILLED_STATUS);
}

static struct entry *find_entry(const char *path, const char *capability)
{
    for (struct entry *entry = windows->entries; entry < windows->entries + MOST_ENTRIES; entry++)
        if (sbx_equal(entry->path, path) && (!*path || sbx_equal(entry->capability, capability)))
            return entry;
    return NULL;
}

static bool fake_is_open_to_all(const char *path)
{
    return strstr(path, "/Program Files") || sbx_path_within(root, path);
}

static bool fake_has_grant(const char *path, const char *capability)
{
    return find_entry(path, capability);
}

static int fake_grant(const char *path, const char *capability, enum sbx_access access,
                      struct sbx_error *err)
{
    if (windows->closed && sbx_matches_any_case(path, windows->closed))
        return sbx_fail(err, SBX_DENIED, "cannot change the permissions of %s", path);
    struct entry *entry = find_entry(path, capability);
    entry = entry ? entry : find_entry("", NULL);
    *entry = (struct entry){.access = access};
    snprintf(entry->path, sizeof entry->path, "%s", path);
    snprintf(entry->capability, sizeof entry->capability, "%s", capability);
    note_call(access == SBX_ACCESS_PASS ? "pass " : "grant ", path);
    entry->is_whole = true;
    return 0;
}

static int fake_revoke(const char *path, const char *capability, enum sbx_access access,
                       struct sbx_error *err)
{
    struct entry *entry = find_entry(path, capability);
    if (windows->closed && sbx_matches_any_case(path, windows->closed))
        return sbx_fail(err, SBX_DENIED, "cannot change the permissions of %s", path);
    if (entry) {
        assert_int_equal(entry->access == SBX_ACCESS_PASS, access == SBX_ACCESS_PASS);
        entry->is_whole = false;
    }
    note_call("revoke ", path);
    if (entry)
        *entry = (struct entry){0};
    return 0;
}

static char *find_profile(const char *name)
{
    for (size_t i = 0; i < SBX_COUNT(windows->profile_names); i++)
        if (sbx_equal(windows->profile_names[i], name))
            return windows->profile_names[i];
    return NULL;
}

static int fake_create_profile(const char *name, char **container, struct sbx_error *err)
{
    if (find_profile(name))
        return sbx_fail(err, SBX_CONFLICT, "the profile exists");
    snprintf(find_profile(""), sizeof windows->profile_names[0], "%s", name);
    windows->profiles++;
    note_call("create_profile", "");
    *container = sbx_format("S-1-15-2-%s", name);
    return 0;
}

static int fake_delete_profile(const char *name, struct sbx_error *err)
{
    (void)err;
    if (find_profile(name)) {
        note_call("delete_profile", "");
        *find_profile(name) = '\0';
        windows->profiles--;
    }
    return 0;
}

static int fake_create_suspended(const struct sbx_confinement *confinement,
                                 struct sbx_confined **out, struct sbx_stream **channel,
                                 struct sbx_error *err)
{
    (void)channel, (void)err;
    note_call("create_suspended", "");
    json_decref(last_token);
    last_token = json_pack("{s:s, s:o, s:b}", "container", confinement->container, "capabilities",
                           json_deep_copy(confinement->capabilities), "in_job", true);
    last_limits = confinement->limits;
    *out = (struct sbx_confined *)windows;
    return 0;
}

static json_t *fake_inspect(const struct sbx_confined *confined)
{
    (void)confined;
    note_call("inspect", "");
    json_t *token = json_deep_copy(last_token);
    if (windows->report)
        json_object_update_new(token, json_of(windows->report));
    return token;
}

static int fake_resume(struct sbx_confined *confined, struct sbx_error *err)
{
    (void)confined, (void)err;
    note_call("resume", "");
    return 0;
}

static unsigned fake_count_processes(const struct sbx_confined *confined)
{
    return confined != NULL;
}

static void fake_end(struct sbx_confined *confined)
{
    (void)confined;
    note_call("end", "");
}

static const struct sbx_container_calls fake_calls = {fake_is_open_to_all,
                                                      fake_has_grant,
                                                      fake_grant,
                                                      fake_revoke,
                                                      fake_create_profile,
                                                      fake_delete_profile,
                                                      fake_create_suspended,
                                                      fake_inspect,
                                                      fake_resume,
                                                      fake_count_processes,
                                                      fake_end};

static struct sbx_container_host host = {&fake_calls, .system = "Windows", .processors = 4};

static void set_path_variable(const char *name, const char *relative)
{
    SBX_AUTO_FREE char *path = sbx_path_join(root, relative);
    assert_int_equal(sbx_make_folders(path, NULL), 0);
    setenv(name, path, true);
}

static int make_windows(void **state)
{
    windows =
        mmap(NULL, sizeof *windows, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (make_scratch_folder(state) < 0 || sbx_path_resolve(*state, &root, NULL) < 0)
        return -1;
    set_path_variable("USERPROFILE", "Users/me");
    set_path_variable("LOCALAPPDATA", "Users/me/AppData/Local");
    set_path_variable("SystemRoot", "Windows");
    setenv("PATH", "", true);
    write_text(root, "Program Files/sbx/sbx-guest.exe", "");
    write_text(root, "Users/me/app/main.js", "");
    write_text(root, "Users/me/data/table.csv", "");
    host.journal = sbx_path_join(root, "Users/me/AppData/Local/sbx/appcontainer");
    host.guest = sbx_path_join(root, "Program Files/sbx/sbx-guest.exe");
    return 0;
}

static int remove_windows(void **state)
{
    munmap(windows, sizeof *windows);
    free((char *)host.journal);
    free((char *)host.guest);
    free(root);
    json_decref(SBX_TAKE(last_token));
    return remove_scratch_folder(state);
}

#define test_on_windows(test) cmocka_unit_test_setup_teardown(test, make_windows, remove_windows)

struct sandbox {
    struct sbx_spec spec;
    struct sbx_machine *machine;
    json_t *token;
};

static void ignore_progress(void *context, const char *text)
{
    (void)context, (void)text;
}

static void ignore_event(void *log, const char *event, json_t *details)
{
    (void)log, (void)event;
    json_decref(details);
}

/* `rules` change a policy for a copy of ~/app. In them, ^ is the scratch folder. */
static int start(struct sandbox *box, const char *rules, struct sbx_error *err)
{
    static int count;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    SBX_AUTO_FREE char *whole = sbx_format(
        "{'workspace': '^/Users/me/app', 'workspace_mode': 'copy'%s%s}", *rules ? ", " : "", rules);
    for (const char *c = whole; *c; c++)
        sbx_buf_add(&text, *c == '^' ? root : c, *c == '^' ? strlen(root) : 1);
    box->spec.policy = json_of(text.data);
    box->spec.notes = json_array();
    box->spec.unenforced = json_array();
    SBX_AUTO_FREE char *home = sbx_path_join(root, "Users/me/AppData/Local/sbx");
    SBX_AUTO_FREE char *live = sbx_format("%s/live/%d", home, ++count);
    SBX_AUTO_FREE char *run = sbx_format("%s/runs/%d", home, count);
    assert_true(sbx_make_folders(live, NULL) == 0 && sbx_make_folders(run, NULL) == 0);
    struct sbx_boot boot = {&box->spec,   live,       .progress = ignore_progress,
                            .home = home, .run = run, .audit = ignore_event};
    int status =
        sbx_container_start(&host, &boot, &box->machine, &(struct sbx_stream *){NULL}, err);
    box->token = json_incref(last_token);
    return status;
}

static void stop(struct sandbox *box)
{
    if (box->machine)
        sbx_container_destroy(&host, box->machine);
    json_decref((json_t *)box->spec.policy);
    json_decref(box->spec.notes);
    json_decref(box->spec.unenforced);
    json_decref(box->token);
    *box = (struct sandbox){0};
}

/* As Windows would judge it, by the sandbox's token and the access lists. */
static bool may(const struct sandbox *box, enum sbx_access access, const char *where)
{
    SBX_AUTO_FREE char *path = *where == '/' ? sbx_copy(where) : sbx_path_join(root, where);
    const json_t *held = json_object_get(box->token, "capabilities");
    for (struct entry *entry = windows->entries; entry < windows->entries + MOST_ENTRIES; entry++)
        for (size_t i = 0; i < json_array_size(held); i++)
            if (entry->is_whole && entry->access >= access &&
                sbx_equal(entry->capability, json_string_value(json_array_get(held, i))) &&
                (entry->access == SBX_ACCESS_PASS ? sbx_equal(path, entry->path)
                                                  : sbx_path_within(path, entry->path)))
                return true;
    return false;
}

static const char *folder_of(const struct sandbox *box)
{
    return sbx_json_text(box->machine->greeting, "workdir");
}
