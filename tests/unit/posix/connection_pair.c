#include "unit/support.h"

#include <sys/socket.h>

#include "base/posix/fd.h"

int connection_pair(struct sbx_stream *ends[2], struct sbx_error *err)
{
    int ours = -1;
    SBX_AUTO_STREAM struct sbx_stream *first = NULL;
    SBX_AUTO_FD int theirs = sbx_socket_pair(SOCK_STREAM, &ours, err);
    if (theirs < 0 || sbx_stream_from_fd(ours, &first, err) < 0 ||
        sbx_stream_from_fd(sbx_take_fd(&theirs), &ends[1], err) < 0)
        return -1;
    ends[0] = SBX_TAKE(first);
    return 0;
}
