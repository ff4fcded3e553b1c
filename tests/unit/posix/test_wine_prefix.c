#include "unit/support.h"

#include "backend/jail/jail.h"
#include "backend/wine/prefix.h"
#include "base/text.h"

extern const char sbx_wine_recipe[];

/* Stored checkpoints have this name in them, and are refused on a base with another. It depends on
 * the user, so the released formula stands here in place of a number. */
static void a_base_keeps_its_released_name(void **state)
{
    (void)state;
    SBX_AUTO_FREE char *inputs =
        sbx_format("abc %u %u 1 %s", sbx_jail_uid(), sbx_jail_gid(), sbx_wine_recipe);
    unsigned long long hash = 0xCBF29CE484222325;
    for (const char *c = inputs; *c; c++)
        hash = (hash ^ (uint8_t)*c) * 0x100000001B3;
    SBX_AUTO_FREE char *released = sbx_format("%016llx", hash);
    assert_new_string(sbx_prefix_name(&(struct sbx_wine){.fingerprint = 0xABC}), released);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_base_keeps_its_released_name)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
