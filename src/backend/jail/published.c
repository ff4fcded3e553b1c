#include "backend/jail/published.h"

#include <sys/eventfd.h>

#include "backend/jail/inside.h"
#include "base/clock.h"
#include "base/posix/fd.h"
#include "base/posix/tcp_table.h"
#include "net/port.h"

/* The kernel has no event for a socket that begins to listen. */
enum {
    EAGER_LOOK_MS = 50,
    EAGER_FOR_MS = 30000,
    USUAL_LOOK_MS = 500
};

struct sbx_published {
    pid_t init;
    struct sbx_boot boot; /* only for its callbacks */
    int stop;
    struct sbx_thread *watcher;
    size_t count;
    struct entry {
        struct sbx_port port;
        bool is_ready;
    } entries[];
};

static void report(const struct sbx_published *self, const struct entry *entry)
{
    json_t *tunnel = json_pack(
        "{s:i, s:i, s:o, s:b}", "port", entry->port.port, "host_port", entry->port.host_port, "url",
        sbx_json_format("http://127.0.0.1:%d", entry->port.host_port), "ready", entry->is_ready);
    self->boot.witness.port_changed(self->boot.witness.context, tunnel);
    self->boot.audit(self->boot.log, "published", tunnel);
}

/* Returns whether all are ready. */
static bool look(struct sbx_published *self)
{
    SBX_AUTO_JSON json_t *listening = sbx_listening_ports(self->init);
    bool all = true;
    for (struct entry *entry = self->entries; entry < self->entries + self->count; entry++) {
        bool was_ready = entry->is_ready;
        entry->is_ready = false;
        for (size_t i = 0; i < json_array_size(listening); i++)
            entry->is_ready |= json_integer_value(json_array_get(listening, i)) == entry->port.port;
        if (entry->is_ready != was_ready)
            report(self, entry);
        all &= entry->is_ready;
    }
    return all;
}

static void watch(void *pointer)
{
    struct sbx_published *self = pointer;
    int64_t eager_until = sbx_deadline_in(EAGER_FOR_MS);
    for (int pause = EAGER_LOOK_MS; !sbx_wait_readable(self->stop, sbx_deadline_in(pause));)
        pause = look(self) || sbx_now() > eager_until ? USUAL_LOOK_MS : EAGER_LOOK_MS;
}

int sbx_published_start(pid_t init, const struct sbx_inside *inside, const struct sbx_boot *boot,
                        struct sbx_published **out, struct sbx_error *err)
{
    const json_t *wanted = json_object_get(boot->spec->traffic, "publish");
    struct sbx_published *self =
        malloc(sizeof *self + json_array_size(wanted) * sizeof *self->entries);
    if (!self)
        return sbx_fail_memory(err);
    *self = (struct sbx_published){init, *boot, eventfd(0, EFD_CLOEXEC)};
    *out = self;
    if (self->stop < 0)
        return sbx_fail_os(err, "watch the sandbox's ports");
    for (; self->count < json_array_size(wanted); self->count++) {
        const json_t *one = json_array_get(wanted, self->count);
        struct entry *entry = &self->entries[self->count];
        *entry = (struct entry){
            {inside, (int)sbx_json_int(one, "port", 0), (int)sbx_json_int(one, "host_port", 0)}};
        if (sbx_port_open(&entry->port, err) < 0)
            return -1;
        report(self, entry);
    }
    return sbx_thread_start(watch, self, &self->watcher, err);
}

void sbx_published_stop(struct sbx_published *published)
{
    if (!published)
        return;
    eventfd_write(published->stop, 1);
    sbx_thread_join(published->watcher);
    for (size_t i = 0; i < published->count; i++)
        sbx_port_close(&published->entries[i].port);
    sbx_close_fd(&published->stop);
    free(published);
}
