/* A command line: words with NULs between them. They are only parsed, and bin/sbx's short cut for
 * an exec or a job reads them as the whole of sbx does. */
#include <assert.h>
#include <string.h>

#include "base/text.h"
#include "cli/invocation.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sbx_error err;
    SBX_AUTO_BUF struct sbx_buf text = {0};
    SBX_AUTO_NAMES struct sbx_names words = {0};
    sbx_buf_add(&text, data, size);
    sbx_names_add(&words, sbx_copy("sbx"), &err);
    for (size_t at = 0; at < size; at += strlen(text.data + at) + 1)
        sbx_names_add(&words, sbx_copy(text.data + at), &err);

    SBX_AUTO_INVOCATION struct sbx_invocation whole = {0};
    bool is_read = sbx_invocation_parse(&words, &whole, &err) == 0;
    assert(is_read ? whole.op || whole.help : *err.message);
    SBX_AUTO_INVOCATION struct sbx_invocation front = {0};
    bool is_command = sbx_equal(words.items[1], "exec") || sbx_equal(words.items[1], "job");
    if (is_command && sbx_invocation_parse_command(&words, &front))
        assert(is_read && whole.op == front.op && whole.json == front.json &&
               json_equal(whole.given, front.given));
    return 0;
}
