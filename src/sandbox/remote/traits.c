#include "sandbox/remote/traits.h"

#include <string.h>

#include "base/text.h"

enum {
    LONGEST_NAME = 32,
    MOST_STUBS = 256,
    MOST_BACKENDS = 32,
    LARGEST_DESCRIPTION = 32 << 10,
};

#define FLAG(name)                                \
    {                                             \
#name, offsetof(struct sbx_backend, name) \
    }

static const struct {
    const char *key;
    size_t offset;
} flags[] = {
    FLAG(publishes_ports), FLAG(limits_memory),  FLAG(many_at_once),    FLAG(takes_policy),
    FLAG(is_posix),        FLAG(needs_debugger), FLAG(is_real_windows), FLAG(has_dotnet_framework),
    FLAG(is_elsewhere),
};

json_t *sbx_backend_to_json(const struct sbx_backend *backend)
{
    json_t *traits =
        json_pack("{s:s, s:s, s:s, s:b, s:[], s:[]}", "name", backend->name, "summary",
                  backend->summary, "isolation", backend->isolation, "watches_from_outside",
                  backend->add_activity != NULL, "networks", "stub_programs");
    for (size_t i = 0; i < SBX_COUNT(flags); i++)
        sbx_json_set_bool(traits, flags[i].key,
                          *(const bool *)((const char *)backend + flags[i].offset));
    for (int network = 0; network <= SBX_NETWORK_ON; network++)
        if (backend->networks & 1U << network)
            sbx_json_append(traits, "networks",
                            json_string(sbx_network_name((enum sbx_network)network)));
    for (const char *const *stub = backend->stub_programs; stub && *stub; stub++)
        sbx_json_append(traits, "stub_programs", json_string(*stub));
    if (backend->desktop)
        json_object_set_new(traits, "desktop", sbx_backend_to_json(backend->desktop));
    return traits;
}

struct known {
    struct sbx_backend backend;
    json_t *traits; /* holds its text */
    const char *stubs[MOST_STUBS + 1];
};

/* Only its presence counts here: the server's supervisor does the adding. */
static void added_by_server(struct sbx_machine *machine, json_t *record)
{
    (void)machine, (void)record;
}

static struct known *known_new(const json_t *described, const struct sbx_backend *desktop)
{
    SBX_AUTO_JSON json_t *traits = json_deep_copy(described);
    struct known *self = traits ? calloc(1, sizeof *self) : NULL;
    if (!self)
        return NULL;
    self->backend = (struct sbx_backend){
        .name = sbx_json_text(traits, "name"),
        .summary = sbx_json_text(traits, "summary"),
        .isolation = sbx_json_text(traits, "isolation"),
        .stub_programs = self->stubs,
        .desktop = desktop,
        .add_activity = sbx_json_bool(traits, "watches_from_outside") ? added_by_server : NULL,
    };
    for (size_t i = 0; i < SBX_COUNT(flags); i++)
        *(bool *)((char *)&self->backend + flags[i].offset) = sbx_json_bool(traits, flags[i].key);
    size_t index = 0;
    const json_t *item = NULL;
    json_array_foreach(json_object_get(traits, "networks"), index, item)
        self->backend.networks |= 1U << sbx_network_from_name(json_string_value(item));
    size_t count = 0;
    json_array_foreach(json_object_get(traits, "stub_programs"), index, item)
        if (json_is_string(item) && count < MOST_STUBS)
            self->stubs[count++] = json_string_value(item);
    self->traits = SBX_TAKE(traits);
    return self;
}

int sbx_backend_from_json(const json_t *traits, const struct sbx_backend **out,
                          struct sbx_error *err)
{
    static struct sbx_mutex mutex;
    static struct known *all[MOST_BACKENDS];
    const char *name = sbx_json_text(traits, "name");
    if (!*name || strlen(name) > LONGEST_NAME ||
        name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")] ||
        json_dumpb(traits, NULL, 0, JSON_COMPACT) > LARGEST_DESCRIPTION)
        return sbx_fail(err, SBX_INTERNAL, "the server did not say what its backend is");
    const struct sbx_backend *desktop = NULL;
    const json_t *as_desktop = json_object_get(traits, "desktop");
    if (as_desktop && !json_object_get(as_desktop, "desktop") &&
        sbx_backend_from_json(as_desktop, &desktop, err) < 0)
        return -1;
    SBX_LOCKED(&mutex);
    size_t at = 0;
    while (at < MOST_BACKENDS && all[at] && !json_equal(all[at]->traits, traits))
        at++;
    if (at == MOST_BACKENDS)
        return sbx_fail(err, SBX_INTERNAL, "the server has described too many backends");
    if (!all[at] && !(all[at] = known_new(traits, desktop)))
        return sbx_fail_memory(err);
    *out = &all[at]->backend;
    return 0;
}
