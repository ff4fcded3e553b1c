#include "base/posix/tcp_table.h"

#include <netinet/tcp.h>
#include <string.h>

#include "base/text.h"

static bool parse_row(char *line, struct sbx_tcp_row *row)
{
    char *fields[12];
    char *rest = NULL;
    for (size_t i = 0; i < SBX_COUNT(fields); i++)
        if (!(fields[i] = strtok_r(i ? NULL : line, " ", &rest)))
            return false;
    char *port = strchr(fields[1], ':');
    const char *peer_port = strchr(fields[2], ':');
    if (!port || !peer_port)
        return false;
    *port = '\0';
    *row =
        (struct sbx_tcp_row){fields[1], strtol(port + 1, NULL, 16), strtol(peer_port + 1, NULL, 16),
                             strtol(fields[3], NULL, 16), fields[9]};
    return true;
}

void sbx_read_tcp_rows(FILE *table, sbx_tcp_visitor *visit, void *context)
{
    char line[256];
    struct sbx_tcp_row row;
    while (fgets(line, sizeof line, table) && (!parse_row(line, &row) || visit(context, &row)))
        continue;
}

void sbx_read_tcp_table(pid_t process, const char *name, sbx_tcp_visitor *visit, void *context)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/net/%s", process, name);
    FILE *table = fopen(path, "re");
    if (!table)
        return;
    sbx_read_tcp_rows(table, visit, context);
    fclose(table);
}

static bool add_listener(void *ports, const struct sbx_tcp_row *row)
{
    static const char *const near[] = {"00000000",
                                       "0100007F",
                                       "00000000000000000000000000000000",
                                       "00000000000000000000000001000000",
                                       "0000000000000000FFFF00000100007F",
                                       NULL};
    if (row->state == TCP_LISTEN && sbx_matches_one_of(row->address, near))
        json_array_append_new(ports, json_integer(row->port));
    return row->state == TCP_LISTEN;
}

json_t *sbx_listening_ports(pid_t process)
{
    json_t *ports = json_array();
    sbx_read_tcp_table(process, "tcp", add_listener, ports);
    sbx_read_tcp_table(process, "tcp6", add_listener, ports);
    return ports;
}
