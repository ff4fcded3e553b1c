#include "http/join.h"

#include "base/thread.h"

struct direction {
    struct sbx_stream *from;
    struct sbx_stream *to;
};

static void pump(void *pointer)
{
    const struct direction *self = pointer;
    char chunk[32 << 10];
    ptrdiff_t count = 0;
    while ((count = self->from->read(self->from, chunk, sizeof chunk, NULL)) > 0 &&
           self->to->write(self->to, chunk, (size_t)count, NULL) == 0)
        continue;
    self->from->interrupt(self->from);
    self->to->interrupt(self->to);
}

void sbx_join_streams(struct sbx_stream *near, struct sbx_stream *far)
{
    struct direction outward = {near, far};
    struct sbx_thread *thread = NULL;
    if (sbx_thread_start(pump, &outward, &thread, NULL) == 0)
        pump(&(struct direction){far, near});
    sbx_thread_join(thread);
}
