/* The files of page/, and what a browser may do with them. */
#include <string.h>

#include "base/system.h"
#include "base/text.h"
#include "view/view.h"

#define HTML "text/html; charset=utf-8"
#define SCRIPT "text/javascript; charset=utf-8"

/* With Trusted Types and no policy for them, a string cannot become markup even by mistake. */
static const char page_policy[] =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

extern const char sbx_view_api_js[], sbx_view_app_js[], sbx_view_dom_js[], sbx_view_frame_html[],
    sbx_view_frame_js[], sbx_view_icon_svg[], sbx_view_index_html[], sbx_view_input_js[],
    sbx_view_lists_js[], sbx_view_sandbox_js[], sbx_view_screen_js[], sbx_view_style_css[];

static const struct file {
    const char *name;
    const char *text;
    const char *type;

} files[] = {
    {"", sbx_view_index_html, HTML},
    {"api.js", sbx_view_api_js, SCRIPT},
    {"app.js", sbx_view_app_js, SCRIPT},
    {"dom.js", sbx_view_dom_js, SCRIPT},

    {"icon.svg", sbx_view_icon_svg, "image/svg+xml"},
    {"input.js", sbx_view_input_js, SCRIPT},
    {"lists.js", sbx_view_lists_js, SCRIPT},
    {"sandbox.js", sbx_view_sandbox_js, SCRIPT},
    {"screen.js", sbx_view_screen_js, SCRIPT},
    {"style.css", sbx_view_style_css, "text/css; charset=utf-8"},
};

/* What holds a report. Its sandbox takes the origin away, however it was opened, so it could not
 * fetch its script either. */
static int send_frame(struct sbx_exchange *exchange, struct sbx_error *err)
{
    unsigned long long nonce = sbx_random();
    SBX_AUTO_BUF struct sbx_buf policy = {0};
    SBX_AUTO_BUF struct sbx_buf page = {0};
    sbx_buf_printf(&policy,
                   "sandbox allow-scripts; default-src 'none'; script-src 'nonce-%016llx'; "
                   "style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; "
                   "frame-ancestors 'self'",
                   nonce);
    sbx_buf_printf(&page, "%s<script nonce=\"%016llx\">\n%s</script>\n", sbx_view_frame_html, nonce,
                   sbx_view_frame_js);
    if (policy.failed || page.failed)
        return sbx_fail_memory(err);
    sbx_exchange_add_field(exchange, "Content-Security-Policy", policy.data);
    return sbx_exchange_respond(exchange, 200, HTML, page.data, page.size, err);
}

int sbx_view_send_file(struct sbx_exchange *exchange, const char *name, struct sbx_error *err)
{
    if (sbx_equal(name, "frame.html"))
        return send_frame(exchange, err);
    for (const struct file *file = files; file < files + SBX_COUNT(files); file++) {
        if (!sbx_equal(name, file->name))
            continue;
        sbx_exchange_add_field(exchange, "Content-Security-Policy", page_policy);
        sbx_exchange_add_field(exchange, "Cross-Origin-Opener-Policy", "same-origin");
        sbx_exchange_add_field(exchange, "Referrer-Policy", "same-origin");
        return sbx_exchange_respond(exchange, 200, file->type, file->text, strlen(file->text), err);
    }
    return sbx_fail(err, SBX_NOT_FOUND, "the view has no file \"%.80s\"", name);
}
