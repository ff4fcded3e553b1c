/* What the view's files share. */
#pragma once

#include "view/view.h"

struct sbx_view_request {
    const struct sbx_viewer *viewer;
    const struct sbx_context *context; /* the viewer's, with a server's caller's rights */
    const char *action;
    const json_t *args;
    struct sbx_exchange *exchange;
};

typedef int sbx_view_action(const struct sbx_view_request *request, json_t **answer,
                            struct sbx_error *err);

/* runs.c */
sbx_view_action sbx_view_overview, sbx_view_sandbox, sbx_view_report;
/* The end of an audit log, without the entries that only say that a request went well. */
json_t *sbx_view_last_events(const char *path);
/* screen.c */
sbx_view_action sbx_view_screen;
/* watch.c */
sbx_view_action sbx_view_watch;
