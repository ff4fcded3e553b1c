/* Layers are someone else's archives, so umoci opens them in a jail that can write only to the
 * draft. That also makes every file the jail's user's. */
#include <ftw.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "backend/image/steps.h"
#include "backend/jail/jail.h"
#include "base/path.h"
#include "base/text.h"
#include "policy/image.h"

enum {
    LARGEST_DOCUMENT = 4 << 20,
    OPEN_FOLDERS = 8,
    LARGEST_ID = INT32_MAX
};

/* The sandbox's user has no capability to override a file's mode, as an image's root expects to. */
static const char script[] =
    "cd /draft && image=" SBX_PULLED_FOLDER ":" SBX_PULLED_TAG " &&"
    " \"$0\" --log error raw unpack --rootless --image $image root &&"
    " chmod -R u+rwX,ug-s root &&"
    " \"$0\" --log error raw runtime-config --rootless --rootfs root --image $image runtime.json";

/* The kernel's names, and those of images. */
static const char *const architectures[][2] = {
    {"x86_64", "amd64"}, {"x86_64", "386"}, {"aarch64", "arm64"}, {"aarch64", "arm"}};

static int read_document(const char *folder, const char *name, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_FREE char *path = sbx_path_join(folder, name);
    SBX_AUTO_BUF struct sbx_buf text = {0};
    if (sbx_read_plain_file(path, LARGEST_DOCUMENT, &text, err) < 0)
        return -1;
    *out = json_loadb(text.data, text.size, 0, NULL);
    return *out ? 0 : sbx_fail(err, SBX_INVALID_REQUEST, "its %s is not JSON", name);
}

static int read_blob(const char *layout, const json_t *descriptor, json_t **out,
                     struct sbx_error *err)
{
    const char *digest = sbx_json_text(descriptor, "digest");
    SBX_AUTO_FREE char *blobs = sbx_path_join(layout, "blobs/sha256");
    return sbx_is_digest(digest)
               ? read_document(blobs, digest + strlen(SBX_DIGEST_PREFIX), out, err)
               : sbx_fail(err, SBX_INVALID_REQUEST, "it is not a container image");
}

static int read_configuration(const char *layout, json_t **out, struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *index = NULL;
    SBX_AUTO_JSON json_t *manifest = NULL;
    if (read_document(layout, "index.json", &index, err) < 0 ||
        read_blob(layout, json_array_get(json_object_get(index, "manifests"), 0), &manifest, err) <
            0)
        return -1;
    return read_blob(layout, json_object_get(manifest, "config"), out, err);
}

static int check_platform(const json_t *configuration, struct sbx_error *err)
{
    const char *system = sbx_json_text(configuration, "os");
    const char *architecture = sbx_json_text(configuration, "architecture");
    struct utsname host = {0};
    uname(&host);
    bool fits = sbx_equal(host.machine, architecture);
    for (size_t i = 0; i < SBX_COUNT(architectures); i++)
        fits |= sbx_equal(host.machine, architectures[i][0]) &&
                sbx_equal(architecture, architectures[i][1]);
    if (fits && sbx_equal(system, "linux"))
        return 0;
    sbx_fail(err, SBX_UNSUPPORTED, "it is for %.20s on %.20s, and this is linux on %s", system,
             architecture, host.machine);
    return sbx_hint(err, "use an image that was built for this machine");
}

static int hand_to_jail(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)status;
    (void)kind;
    (void)position;
    return lchown(path, sbx_jail_uid(), sbx_jail_gid());
}

static int run_umoci(struct sbx_image_step *step, const char *draft, const char *layout,
                     struct sbx_error *err)
{
    SBX_AUTO_FREE char *umoci = NULL;
    if (sbx_image_find_tool("umoci", &umoci, err) < 0)
        return -1;
    if (nftw(layout, hand_to_jail, OPEN_FOLDERS, FTW_PHYS) != 0)
        return sbx_fail_os(err, "hand %s to the sandbox's user", layout);
    SBX_AUTO_FREE char *folder = sbx_path_parent(umoci);
    SBX_AUTO_FREE char *jailed = sbx_path_join("/umoci", sbx_path_name(umoci));
    struct sbx_jail_plan plan = {
        .base = draft,
        .read_only = folder,
        .arguments =
            (const char *[]){"--bind", SBX_JAIL_WRITABLE, "/draft", "--ro-bind", SBX_JAIL_READ_ONLY,
                             "/umoci", "/bin/sh", "-c", script, jailed, NULL},
    };
    return folder && jailed ? sbx_jail_run(plan, step->deadline, sbx_image_keep_going, step, err)
                            : sbx_fail_memory(err);
}

/* `only` names the one variable to take; NULL takes all. */
static void add_variables(json_t *variables, const json_t *pairs, const char *only)
{
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const char *pair = json_string_value(json_array_get(pairs, i));
        const char *equals = pair ? strchr(pair, '=') : NULL;
        if (equals && equals > pair && (!only || sbx_starts_with(pair, only)))
            json_object_setn_new(variables, pair, (size_t)(equals - pair), json_string(equals + 1));
    }
}

static json_int_t id_of(const json_t *process, const char *key)
{
    int64_t id = sbx_json_int(json_object_get(process, "user"), key, 0);
    return id > 0 && id < LARGEST_ID ? id : 0;
}

/* umoci has looked the image's user up in its /etc/passwd. */
static json_t *describe(const json_t *configuration, const json_t *runtime)
{
    const json_t *wishes = json_object_get(configuration, "config");
    const json_t *process = json_object_get(runtime, "process");
    const char *folder = sbx_json_text(wishes, "WorkingDir");
    json_t *variables = json_object();
    add_variables(variables, json_object_get(process, "env"), "HOME=");
    add_variables(variables, json_object_get(wishes, "Env"), NULL);
    return json_pack("{s:o, s:o?, s:I, s:I}", "env", variables, "workdir",
                     *folder ? sbx_json_format("%s%s", *folder == '/' ? "" : "/", folder) : NULL,
                     "uid", id_of(process, "uid"), "gid", id_of(process, "gid"));
}

static int unpack(struct sbx_image_step *step, const char *draft, struct sbx_error *err)
{
    SBX_AUTO_FREE char *layout = sbx_path_join(draft, SBX_PULLED_FOLDER);
    SBX_AUTO_FREE char *root = sbx_path_join(draft, "root");
    SBX_AUTO_FREE char *path = sbx_path_join(draft, "image.json");
    SBX_AUTO_JSON json_t *configuration = NULL;
    SBX_AUTO_JSON json_t *runtime = NULL;
    struct sbx_file_info info;
    if (read_configuration(layout, &configuration, err) < 0 ||
        check_platform(configuration, err) < 0 || run_umoci(step, draft, layout, err) < 0 ||
        read_document(draft, "runtime.json", &runtime, err) < 0 ||
        sbx_file_info(root, &info, err) < 0)
        return -1;
    if (info.kind != SBX_FOLDER)
        return sbx_fail(err, SBX_INVALID_REQUEST, "its root is not a folder");
    SBX_AUTO_JSON json_t *facts = describe(configuration, runtime);
    return sbx_remove_tree(layout, err) < 0 ? -1 : sbx_json_write_file(path, facts, err);
}

int sbx_image_unpack(struct sbx_image_step step, const char *draft, struct sbx_error *err)
{
    step.doing = "unpacking";
    return unpack(&step, draft, err) < 0
               ? sbx_fail_within(err, "cannot unpack %s", sbx_json_text(step.chosen, "name"))
               : 0;
}
