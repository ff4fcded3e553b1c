#include "server/command.h"

#include "ops/table.h"
#include "server/serve.h"

static const struct sbx_param listen_at = {
    "listen", "HOST:PORT", "Where to listen; port 0 is any free one", .fallback = "127.0.0.1:7700"};
static const struct sbx_param host = {
    "host", "NAME", "A name that callers reach it by, besides localhost and addresses",
    .traits = SBX_REPEATED};
static const struct sbx_param max_ttl = {
    "max_ttl", "T", "The longest that a sandbox may live", {SBX_DURATION}, .fallback = "24h"};
static const struct sbx_param max_sandboxes = {"max_sandboxes",
                                               "N",
                                               "The most that may live at once",
                                               {SBX_INTEGER, .least = 1, .most = 1 << 16},
                                               .fallback = "1024"};
static const struct sbx_param tenant_sandboxes = {"tenant_sandboxes",
                                                  "N",
                                                  "The most that one tenant may have",
                                                  {SBX_INTEGER, .least = 1, .most = 1 << 16},
                                                  .fallback = "256"};
static const struct sbx_param tenant_memory = {
    "tenant_memory_mib",
    "N",
    "The most that a tenant's memory limits may add up to; each sandbox then needs one",
    {SBX_INTEGER, .least = 1, .most = 1 << 30}};
static const struct sbx_param tenant_cpu = {
    "tenant_cpu_millis", "N", "Likewise for CPU", {SBX_INTEGER, .least = 1, .most = 1 << 30}};
static const struct sbx_param tenant_rate = {
    "tenant_rate",
    "N",
    "Requests a second for one tenant, twice that in a burst",
    {SBX_INTEGER, .least = 1, .most = 1 << 20},
    .fallback = "1000"};

static const struct sbx_param tunnel_domain = {
    "tunnel_domain", "DOMAIN[:PORT]", "Tunnels get names below it", .fallback = "localhost"};
static const struct sbx_choice schemes[] = {{"http"}, {"https"}, {NULL}};
static const struct sbx_param tunnel_scheme = {"tunnel_scheme",
                                               "SCHEME",
                                               "Of their URLs; https needs a proxy in front",
                                               {SBX_CHOICE, schemes},
                                               .fallback = "http"};

static const struct sbx_param as_json = {
    "json", NULL, "Say where it listens as an object, with `url`", {SBX_BOOL}};

static int serve(const struct sbx_request *request, json_t **result, struct sbx_error *err)
{
    (void)result;
    return sbx_serve(request->context, request->args, err);
}

const struct sbx_op sbx_command_serve = {
    .name = "serve",
    .group = SBX_GROUP_SERVING,
    .summary = "Serve this machine's sandboxes to a team, over HTTP",
    .details = "Callers need a token from `sbx token create`. It says on stdout where it listens, "
               "and logs JSON lines on stderr. Sandboxes outlive it, and the next server adopts "
               "them. It speaks no TLS: put a proxy in front.",
    .examples = SBX_LIST("sbx serve", "sbx serve --host sbx.example.org --tenant-sandboxes 20"),
    .params =
        SBX_PARAMS(&listen_at, &host, &max_ttl, &max_sandboxes, &tenant_sandboxes, &tenant_memory,
                   &tenant_cpu, &tenant_rate, &as_json, &tunnel_domain, &tunnel_scheme),
    .run = serve,
};
