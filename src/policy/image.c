#include "policy/image.h"

#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/text.h"
#include "policy/roots.h"

#define DIGITS "0123456789"
#define SMALL DIGITS "abcdefghijklmnopqrstuvwxyz"
#define ANY_CASE SMALL "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
    LONGEST_NAME = 255,
    LONGEST_TAG = 128,
    DIGEST_DIGITS = 64
};

static const char usual_registry[] = "docker.io";

static bool is_made_of(const char *text, const char *first, const char *rest)
{
    return *text && strchr(first, *text) && !text[1 + strspn(text + 1, rest)];
}

bool sbx_is_digest(const char *text)
{
    if (!sbx_starts_with(text, SBX_DIGEST_PREFIX))
        return false;
    text += strlen(SBX_DIGEST_PREFIX);
    return strspn(text, DIGITS "abcdef") == DIGEST_DIGITS && !text[DIGEST_DIGITS];
}

static bool is_tag(const char *text)
{
    return is_made_of(text, ANY_CASE "_", ANY_CASE "_.-") && strlen(text) <= LONGEST_TAG;
}

/* Each part starts and ends with a letter or digit, so none is `..` or an option. */
static bool is_repository(const char *path)
{
    for (const char *part = path;; part++) {
        size_t length = strspn(part, SMALL "_.-");
        if (!length || !strchr(SMALL, *part) || !strchr(SMALL, part[length - 1]))
            return false;
        part += length;
        if (*part != '/')
            return !*part;
    }
}

static bool is_registry(const char *text)
{
    const char *port = text + strspn(text, SMALL ".-");
    return port > text && strchr(SMALL, *text) &&
           (!*port || (*port == ':' && is_made_of(port + 1, DIGITS, DIGITS)));
}

static bool is_loopback(const char *registry)
{
    static const char *const names[] = {"localhost", "localhost:*", NULL};
    return sbx_matches_one_of(registry, names) ||
           (sbx_starts_with(registry, "127.") && is_made_of(registry, DIGITS, DIGITS ".:"));
}

/* Ends the text at `mark`, which may be NULL, and returns what followed. */
static char *cut_at(char *mark)
{
    if (mark)
        *mark++ = '\0';
    return mark;
}

/* As for Docker, the first part is a host only if it could not be an account's name. */
static const char *cut_registry(char **name)
{
    char *first = *name;
    size_t length = strcspn(first, "/");
    if (!first[length] ||
        (strcspn(first, ".:") > length && !sbx_starts_with_any_case(first, "localhost/")))
        return usual_registry;
    *name = cut_at(first + length);
    sbx_to_lower(first);
    return first;
}

int sbx_image_parse(const char *text, json_t **out, struct sbx_error *err)
{
    static const char transport[] = "docker://";
    SBX_AUTO_FREE char *copy =
        sbx_copy(text + (sbx_starts_with(text, transport) ? strlen(transport) : 0));
    if (!copy)
        return sbx_fail_memory(err);
    char *path = copy;
    const char *digest = cut_at(strchr(path, '@'));
    const char *registry = cut_registry(&path);
    const char *tag = cut_at(strchr(path, ':'));
    bool is_official = sbx_equal(registry, usual_registry) && !strchr(path, '/');
    SBX_AUTO_FREE char *repository =
        sbx_format("%s/%s%s", registry, is_official ? "library/" : "", path);
    if (!repository)
        return sbx_fail_memory(err);
    if (!is_registry(registry) || !is_repository(path) || (tag && !is_tag(tag)) ||
        (digest && !sbx_is_digest(digest)) || strlen(repository) > LONGEST_NAME) {
        sbx_fail(err, SBX_INVALID_REQUEST, "\"%.80s\" is not an image's name", text);
        return sbx_hint(err, "write it like node:22, ghcr.io/team/tool@sha256:… or oci:PATH[:TAG]");
    }
    tag = digest ? NULL : tag ? tag : "latest";
    return sbx_json_give(json_pack("{s:s++, s:s, s:s*, s:s*, s:b}", "name", repository,
                                   tag ? ":" : "@", tag ? tag : digest, "repository", repository,
                                   "tag", tag, "digest", digest, "is_local", is_loopback(registry)),
                         out, err);
}

static bool is_trusted(const struct sbx_config *config, const char *repository)
{
    const json_t *trusted = config->values[SBX_SET_TRUSTED_REGISTRIES];
    for (size_t i = 0; i < json_array_size(trusted); i++) {
        const char *start = json_string_value(json_array_get(trusted, i));
        size_t length = strlen(start);
        if (length && sbx_starts_with_any_case(repository, start) &&
            (!repository[length] || repository[length] == '/' || start[length - 1] == '/'))
            return true;
    }
    return false;
}

static int choose_from_registry(const struct sbx_image_request *request, json_t **out,
                                struct sbx_error *err)
{
    SBX_AUTO_JSON json_t *image = NULL;
    if (sbx_image_parse(request->text, &image, err) < 0)
        return -1;
    const char *repository = sbx_json_text(image, "repository");
    bool as_user = request->is_user || is_trusted(request->config, repository);
    if (!as_user && request->is_remote && sbx_json_bool(image, "is_local")) {
        sbx_fail(err, SBX_DENIED, "%s is on the server's loopback", repository);
        return sbx_hint(err, "the operator can list its registry under trusted_registries");
    }
    sbx_json_set_text(image, "access",
                      as_user              ? "user"
                      : request->is_remote ? "public"
                                           : "anonymous");
    *out = SBX_TAKE(image);
    return 0;
}

static int choose_layout(const struct sbx_image_request *request, json_t **out,
                         struct sbx_error *err)
{
    if (request->is_remote) {
        sbx_fail(err, SBX_DENIED, "a remote caller cannot name a path on the server");
        return sbx_hint(err, "push the image to a registry, and give its name there");
    }
    const char *given = request->text + strlen(SBX_LAYOUT_PREFIX);
    SBX_AUTO_FREE char *path = request->base_folder && !sbx_path_is_absolute(given)
                                   ? sbx_path_join(request->base_folder, given)
                                   : sbx_path_absolute(given);
    if (!path)
        return sbx_fail_memory(err);
    const char *tag = cut_at(strchr(sbx_path_name(path), ':'));
    if (!*given || (tag && !is_tag(tag)))
        return sbx_fail(err, SBX_INVALID_REQUEST, "\"%.80s\" is not oci:PATH or oci:PATH:TAG",
                        request->text);
    if (!sbx_roots_allow(request->roots, path)) {
        sbx_fail(err, SBX_DENIED, "%s is outside the allowed roots", path);
        return sbx_hint(err, "the user can add its folder to SANDBOX_MCP_ALLOWED_ROOTS");
    }
    SBX_AUTO_FREE char *layout = NULL;
    SBX_AUTO_FREE char *sign = sbx_path_join(path, "oci-layout");
    if (!sbx_exists(sign) || sbx_path_resolve(path, &layout, err) < 0) {
        sbx_fail(err, SBX_NOT_FOUND, "%s is not the folder of an OCI image layout", path);
        return sbx_hint(err, "`skopeo copy SOURCE oci:PATH:TAG` makes one");
    }
    if (!sbx_utf8_valid(layout, strlen(layout)))
        return sbx_fail(err, SBX_INVALID_REQUEST, "the layout's path is not UTF-8");
    return sbx_json_give(json_pack("{s:s+++, s:s, s:s*, s:s}", "name", SBX_LAYOUT_PREFIX, layout,
                                   tag ? ":" : "", tag ? tag : "", "layout", layout, "tag", tag,
                                   "access", request->is_user ? "user" : "anonymous"),
                         out, err);
}

int sbx_image_choose(const struct sbx_image_request *request, json_t **out, struct sbx_error *err)
{
    return sbx_starts_with(request->text, SBX_LAYOUT_PREFIX)
               ? choose_layout(request, out, err)
               : choose_from_registry(request, out, err);
}
