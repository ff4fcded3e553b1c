/* Whatever a pod sends, its link gives no more than came and confirms no more than was sent; and
 * whatever the cluster says, it is judged safely. */
#include <assert.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "backend/kubernetes/judge.h"
#include "backend/kubernetes/manifests.h"
#include "base/posix/fd.h"
#include "wire/posix/link.h"

static void use_transport(struct sbx_link *link, const uint8_t *data, size_t size)
{
    int ends[2];
    int status = socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
    assert(status == 0);
    send(ends[1], data, size, MSG_DONTWAIT);
    shutdown(ends[1], SHUT_WR);
    sbx_link_run(link, (struct sbx_transport){ends[0], ends[0], -1, 1000});
    close(ends[0]);
    close(ends[1]);
}

static void feed_link(const uint8_t *data, size_t size, size_t first)
{
    static const char sent[200];
    SBX_AUTO(sbx_link_close) struct sbx_link link = SBX_NO_LINK;
    SBX_AUTO_FD int user = sbx_link_open(&link, NULL);
    send(user, sent, sizeof sent, 0);
    use_transport(&link, data, first);
    use_transport(&link, data + first, size - first);
    assert(link.received <= size && link.confirmed <= link.taken && link.taken <= sizeof sent);
}

static void judge(const char *text, size_t size)
{
    struct sbx_error err = {0};
    SBX_AUTO_JSON json_t *object = json_loadb(text, size, 0, NULL);
    SBX_AUTO_JSON json_t *ours = sbx_manifest_policies();
    int state = sbx_judge_pod(object, &err);
    assert((state < 0) == (*err.message != '\0'));
    assert(state <= 0 || sbx_json_at(object, "status", "podIP"));
    sbx_judge_node(object, &err);
    sbx_judge_policies(json_object_get(object, "items"), ours, json_object_get(object, "labels"),
                       &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    signal(SIGPIPE, SIG_IGN);
    if (size && data[0] == '{')
        judge((const char *)data, size);
    else if (size && size < 8192) /* which the sockets hold, with nobody reading */
        feed_link(data + 1, size - 1, data[0] % size);
    return 0;
}
