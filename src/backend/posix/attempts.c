#include "backend/posix/attempts.h"

#include "base/clock.h"
#include "base/text.h"

/* So that a flood cannot fill the disk. After these, only new destinations are logged. */
enum {
    MOST_REPEATED_PACKETS = 10000,
    MOST_REPEATED_REQUESTS = 100000,
};

static json_t *explain_packet(const struct sbx_attempts *attempts, const json_t *event)
{
    SBX_AUTO_FREE char *destination = sbx_destination_text(event);
    return sbx_json_format(attempts->has_proxy
                               ? "Refused %s: the program ignored $HTTPS_PROXY, which is the only "
                                 "way out. Others need --network on, with slirp4netns."
                               : "Refused %s: the firewall blocks everything. --network on, or "
                                 "--network allowlist with --allow, allows it.",
                           destination ? destination : "an attempt");
}

void sbx_attempts_add_packet(void *context, json_t *event)
{
    struct sbx_attempts *attempts = context;
    const struct sbx_witness *witness = &attempts->witness;
    bool is_blocked = sbx_json_bool(event, "blocked");
    SBX_AUTO_JSON json_t *entry = json_deep_copy(event);
    SBX_AUTO_JSON json_t *note = is_blocked ? explain_packet(attempts, event) : NULL;
    json_object_set_new(entry, "commands", witness->commands(witness->context));
    if (note)
        witness->refused(witness->context, json_string_value(note));
    if (attempts->has_proxy) /* whoever chose a firewall needs no telling in a report */
        json_object_set(event, "note", note);
    SBX_LOCKED(&attempts->mutex);
    if (sbx_activity_add(&attempts->activity, event) ||
        (attempts->audited_packets < MOST_REPEATED_PACKETS && ++attempts->audited_packets))
        attempts->audit(attempts->log, is_blocked ? "blocked" : "traced", SBX_TAKE(entry));
}

static json_t *event_of(const json_t *request, json_t *note)
{
    return sbx_event_new("connection", sbx_wall_clock(), 0,
                         json_pack("{s:s, s:s, s:I, s:b, s:O*}", "protocol", "tcp", "address",
                                   sbx_json_text(request, "host"), "port",
                                   (json_int_t)sbx_json_int(request, "port", 0), "blocked",
                                   note != NULL, "note", note));
}

void sbx_attempts_add_request(struct sbx_attempts *attempts, const json_t *request)
{
    const char *outcome = sbx_json_string(request, "outcome");
    SBX_AUTO_JSON json_t *note =
        sbx_equal(outcome, "refused")
            ? sbx_json_format("Refused: %s; %s.", sbx_json_text(request, "reason"),
                              sbx_json_text(request, "hint"))
            : NULL;
    /* Of a tunnel that could not be opened, most programs say only "502". */
    SBX_AUTO_JSON json_t *told =
        sbx_equal(outcome, "failed")
            ? sbx_json_format("The proxy failed: %s.", sbx_json_text(request, "reason"))
            : json_incref(note);
    if (told)
        attempts->witness.refused(attempts->witness.context, json_string_value(told));
    SBX_LOCKED(&attempts->mutex);
    bool is_new = !sbx_equal(outcome, "allowed") &&
                  sbx_activity_add(&attempts->activity, event_of(request, note));
    if (is_new ||
        (attempts->audited_requests < MOST_REPEATED_REQUESTS && ++attempts->audited_requests))
        attempts->audit(attempts->log, sbx_equal(outcome, "connected") ? "connected" : "network",
                        json_deep_copy(request));
    else
        sbx_activity_add_gap(&attempts->activity, "the audit log has had its fill of repeats");
}

void sbx_attempts_add_gap(struct sbx_attempts *attempts, const char *gap)
{
    SBX_LOCKED(&attempts->mutex);
    sbx_activity_add_gap(&attempts->activity, "%s", gap);
}

void sbx_attempts_copy(struct sbx_attempts *attempts, json_t *record)
{
    SBX_LOCKED(&attempts->mutex);
    sbx_activity_copy(&attempts->activity, record);
}
