#include "unit/support.h"

#include "base/win32/win32.h"

int connection_pair(struct sbx_stream *ends[2], struct sbx_error *err)
{
    HANDLE ours = NULL;
    SBX_AUTO_HANDLE HANDLE theirs = NULL;
    SBX_AUTO_STREAM struct sbx_stream *first = NULL;
    if (sbx_create_pipe(PIPE_ACCESS_DUPLEX, &ours, &theirs, err) < 0 ||
        sbx_stream_from_handle(ours, true, &first, err) < 0 ||
        sbx_stream_from_handle(SBX_TAKE(theirs), true, &ends[1], err) < 0)
        return -1;
    ends[0] = SBX_TAKE(first);
    return 0;
}
