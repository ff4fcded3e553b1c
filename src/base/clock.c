#include "base/clock.h"

#include <string.h>

#include "base/text.h"

enum {
    SECOND = 1000,
    MINUTE = 60 * SECOND,
    HOUR = 60 * MINUTE,
    DAY = 24 * HOUR
};

int64_t sbx_deadline_in(int64_t duration)
{
    int64_t now = sbx_now();
    return duration < 0 || duration >= SBX_NEVER - now ? SBX_NEVER : now + duration;
}

int64_t sbx_time_left(int64_t deadline)
{
    if (deadline == SBX_NEVER)
        return SBX_NEVER;
    int64_t left = deadline - sbx_now();
    return left > 0 ? left : 0;
}

bool sbx_parse_duration(const char *text, int64_t *out)
{
    static const struct {
        const char *name;
        int64_t length;
    } units[] = {{"", SECOND},  {"ms", 1},       {"s", SECOND}, {"sec", SECOND},
                 {"m", MINUTE}, {"min", MINUTE}, {"h", HOUR},   {"d", DAY}};

    size_t length = strspn(text, "0123456789.");
    char *end = NULL;
    double number = strtod(text, &end);
    if (length == 0 || end != text + length)
        return false;
    end += strspn(end, " ");
    for (size_t i = 0; i < SBX_COUNT(units); i++) {
        double duration = number * (double)units[i].length;
        if (sbx_equal_any_case(end, units[i].name) && duration <= 3650.0 * DAY) {
            *out = (int64_t)(duration * 2 + 1) / 2;
            return true;
        }
    }
    return false;
}

struct sbx_time_text sbx_duration_text(int64_t duration)
{
    struct sbx_time_text out;
    int64_t unit = duration >= 2 * HOUR ? HOUR : duration >= 2 * MINUTE ? MINUTE : SECOND;
    const char *name = unit == HOUR ? "h" : unit == MINUTE ? "min" : "s";
    long long tenths = duration / (unit / 10);
    if (duration < SECOND && duration != 0)
        snprintf(out.text, sizeof out.text, "%d ms", (int)duration);
    else if (tenths % 10)
        snprintf(out.text, sizeof out.text, "%lld.%d %s", tenths / 10, (int)(tenths % 10), name);
    else
        snprintf(out.text, sizeof out.text, "%lld %s", tenths / 10, name);
    return out;
}

static int days_in_month(int year, int month)
{
    static const int days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return days[month] + (month == 1 && leap);
}

/* By hand, because the two C libraries share no thread-safe gmtime(). */
struct sbx_time_text sbx_timestamp_text(int64_t wall_clock)
{
    int64_t day = SBX_MIN(SBX_MAX(wall_clock, 0) / DAY, 365 * 8000);
    unsigned time = (unsigned)(SBX_MAX(wall_clock, 0) % DAY);
    int months = 0;
    for (; day >= days_in_month(1970 + months / 12, months % 12); months++)
        day -= days_in_month(1970 + months / 12, months % 12);
    struct sbx_time_text out;
    snprintf(out.text, sizeof out.text, "%04u-%02u-%02uT%02u:%02u:%02u.%03uZ",
             (uint16_t)(1970 + months / 12), (uint8_t)(months % 12 + 1), (uint8_t)(day + 1),
             time / HOUR, time / MINUTE % 60, time / SECOND % 60, time % SECOND);
    return out;
}

bool sbx_parse_timestamp(const char *text, int64_t *wall_clock)
{
    if (!sbx_matches_any_case(text, "####-##-##T##:##:##*"))
        return false;
    int64_t part[6];
    char *rest = NULL;
    for (size_t i = 0; i < SBX_COUNT(part); i++)
        part[i] = strtol(i ? rest + 1 : text, &rest, 10) % 10000;
    /* In a year that starts with March, the leap day comes last. */
    int64_t year = part[0] - (part[1] <= 2);
    int64_t days = year * 365 + year / 4 - year / 100 + year / 400 +
                   (153 * ((part[1] + 9) % 12) + 2) / 5 + part[2] - 719469;
    int64_t time = days * DAY + part[3] * HOUR + part[4] * MINUTE + part[5] * SECOND;
    rest += *rest == '.';
    for (int64_t worth = 100; worth && *rest >= '0' && *rest <= '9'; worth /= 10)
        time += worth * (*rest++ - '0');
    *wall_clock = SBX_MAX(time, 0);
    return true;
}
