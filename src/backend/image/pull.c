#include <ftw.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backend/image/skopeo.h"
#include "base/posix/fd.h"
#include "base/text.h"
#include "policy/image.h"

enum {
    LARGEST_MANIFEST = 4 << 20,
    OPEN_FOLDERS = 8
};

static bool is_users(const json_t *chosen)
{
    return sbx_equal(sbx_json_string(chosen, "access"), "user");
}

/* A registry is asked by digest once that is known, so the tag cannot move in between. */
static char *source_of(const json_t *chosen)
{
    const char *tag = sbx_json_string(chosen, "tag");
    const char *digest = sbx_json_string(chosen, "digest");
    if (sbx_json_string(chosen, "layout"))
        return sbx_format("oci:" SBX_SKOPEO_LAYOUT "%s%s", tag ? ":" : "", tag ? tag : "");
    return sbx_format("docker://%s%c%s", sbx_json_text(chosen, "repository"), digest ? '@' : ':',
                      digest ? digest : tag);
}

static int find_oddity(const char *path, const struct stat *status, int kind, struct FTW *position)
{
    (void)path;
    (void)position;
    return kind == FTW_NS || !(S_ISREG(status->st_mode) || S_ISDIR(status->st_mode));
}

/* A link could lead out of the allowed roots. */
static int check_layout(const json_t *chosen, struct sbx_error *err)
{
    const char *layout = sbx_json_string(chosen, "layout");
    if (!layout || is_users(chosen) || nftw(layout, find_oddity, OPEN_FOLDERS, FTW_PHYS) == 0)
        return 0;
    sbx_fail(err, SBX_DENIED, "%s holds more than plain files and folders", layout);
    return sbx_hint(err, "only the user can start from a layout with links in it");
}

/* skopeo takes a flag that is absent from the host's settings, so there is no word for "as usual".
 */
static void add_flags(const json_t *chosen, const char *anonymous, const char *plain,
                      const char **words)
{
    while (*words)
        words++;
    if (!is_users(chosen))
        *words++ = anonymous;
    if (sbx_json_bool(chosen, "is_local"))
        *words = plain;
}

int sbx_image_ask_digest(struct sbx_image_step step, struct sbx_sha256 *digest,
                         struct sbx_error *err)
{
    SBX_AUTO_FREE char *source = source_of(step.chosen);
    SBX_AUTO_FD int output = memfd_create("manifest", MFD_CLOEXEC);
    SBX_AUTO_FREE char *path = sbx_format("/proc/self/fd/%d", output);
    if (!source || !path || output < 0)
        return sbx_fail_memory(err);
    const char *words[6] = {"inspect", "--raw", source};
    add_flags(step.chosen, "--no-creds", "--tls-verify=false", words);
    SBX_AUTO_BUF struct sbx_buf manifest = {0};
    if (check_layout(step.chosen, err) < 0 || sbx_run_skopeo(&step, words, NULL, output, err) < 0 ||
        sbx_read_file(path, LARGEST_MANIFEST, &manifest, err) < 0)
        return -1;
    *digest = sbx_sha256(manifest.data, manifest.size);
    return 0;
}

/* A layout cannot be asked by digest. */
static int check_unchanged(struct sbx_image_step step, struct sbx_error *err)
{
    struct sbx_sha256 digest;
    if (sbx_image_ask_digest(step, &digest, err) < 0)
        return -1;
    if (sbx_equal(digest.text, sbx_json_text(step.chosen, "digest") + strlen(SBX_DIGEST_PREFIX)))
        return 0;
    return sbx_fail(err, SBX_CONFLICT, "%s is no longer %s", sbx_json_text(step.chosen, "name"),
                    sbx_json_text(step.chosen, "digest"));
}

int sbx_image_pull(struct sbx_image_step step, const char *draft, struct sbx_error *err)
{
    SBX_AUTO_FREE char *source = source_of(step.chosen);
    SBX_AUTO_FREE char *target =
        sbx_format("oci:%s/" SBX_PULLED_FOLDER ":" SBX_PULLED_TAG, sbx_skopeo_draft(step.chosen));
    if (!source || !target)
        return sbx_fail_memory(err);
    /* umoci reads no zstd. Signatures are checked, but a layout cannot hold them. */
    const char *words[10] = {"copy",
                             "--quiet",
                             "--remove-signatures",
                             "--dest-compress-format=gzip",
                             "--dest-compress-level=1",
                             source,
                             target};
    add_flags(step.chosen, "--src-no-creds", "--src-tls-verify=false", words);
    if (check_layout(step.chosen, err) < 0 || sbx_run_skopeo(&step, words, draft, -1, err) < 0)
        return -1;
    return sbx_json_string(step.chosen, "layout") ? check_unchanged(step, err) : 0;
}
