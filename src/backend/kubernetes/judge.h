/* What objects of the cluster mean for a sandbox, as functions of their input. */
#pragma once

#include "base/json.h"

/* A member some levels down: sbx_json_at(pod, "status", "podIP"). NULL if there is none. */
#define sbx_json_at(json, ...) sbx_json_follow(json, (const char *const[]){__VA_ARGS__, NULL})
json_t *sbx_json_follow(const json_t *json, const char *const *keys);
const char *sbx_name_of_object(const json_t *object);

/* 1 if the pod runs, 0 while it may yet, and otherwise fails with why it does not. JSON's null is
 * one that is gone. */
int sbx_judge_pod(const json_t *pod, struct sbx_error *err);
/* For one that ran and cannot be reached: fails if the cluster has given its node up too. */
int sbx_judge_node(const json_t *pod, struct sbx_error *err);

/* Policies add up. Fails if one that is not among `ours` may let a pod with these labels out, or
 * has the name of one that is. */
int sbx_judge_policies(const json_t *present, const json_t *ours, const json_t *labels,
                       struct sbx_error *err);
