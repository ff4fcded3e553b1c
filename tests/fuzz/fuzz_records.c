/* Any bytes as a run's audit log, its ledger and the journal of its apply. */
#include "unit/support.h"

#include <assert.h>

#include "analysis/actions.h"
#include "analysis/evaluation.h"
#include "base/path.h"
#include "sandbox/audit.h"
#include "workspace/journal.h"

static void check_log(const char *run)
{
    SBX_AUTO_JSON json_t *record = json_object();
    SBX_AUTO_JSON json_t *entries = NULL;
    int status = sbx_audit_read(run, NULL, &entries, NULL);
    SBX_AUTO_JSON json_t *actions = sbx_actions_of(record, entries, false);
    SBX_AUTO_JSON json_t *evaluation =
        sbx_evaluate(&(struct sbx_conduct){record, entries, actions});
    assert(status == 0 && json_array_size(actions) <= json_array_size(entries));
    assert(sbx_json_string(evaluation, "verdict"));
}

/* The journal is given no folder of the host's, so its steps have nothing to act on. */
static void check_workspace(const char *store)
{
    SBX_AUTO_FREE char *file = sbx_path_join(store, "files.ledger");
    SBX_AUTO(sbx_ledger_free) struct sbx_ledger ledger = {0};
    struct sbx_error err;
    int status = sbx_ledger_begin(&ledger, file, &err);
    assert(status == 0);
    struct sbx_visit visit = {&(struct sbx_part){0}, &ledger, SBX_NO_FOLDER, SBX_NO_FOLDER,
                              .err = &err};
    sbx_journal_recover(store, &visit, &(const char *){NULL});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const files[] = {"audit.jsonl", "files.ledger", "apply.journal"};
    void *scratch = NULL;
    int status = make_scratch_folder(&scratch);
    assert(status == 0);
    for (size_t i = 0; i < SBX_COUNT(files); i++)
        write_bytes(scratch, files[i], data, size);
    check_log(scratch);
    check_workspace(scratch);
    return remove_scratch_folder(&scratch);
}
