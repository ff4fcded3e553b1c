#pragma once

#include "backend/backend.h"

/* The quick checks that every start makes. */
int sbx_wine_check_programs(struct sbx_error *err);

void sbx_wine_diagnose(const char *cache, json_t *checks);

/* For a Wine that is elsewhere too. */
int sbx_wine_check_guest(struct sbx_error *err);
void sbx_wine_note_unused_settings(struct sbx_spec *spec);
