#include "backend/jail/loopback.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <net/route.h>
#include <string.h>
#include <sys/ioctl.h>

#include "base/posix/fd.h"

static void set_address(struct sockaddr *field, uint32_t address)
{
    struct sockaddr_in value = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(address)};
    memcpy(field, &value, sizeof value);
}

const char *sbx_loopback_set_up(void)
{
    SBX_AUTO_FD int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    if (ioctl(fd, SIOCSIFFLAGS, &loopback) < 0)
        return "bring up the loopback adapter";

    struct rtentry link_local = {.rt_flags = RTF_UP | RTF_REJECT};
    set_address(&link_local.rt_dst, 169U << 24 | 254U << 16);
    set_address(&link_local.rt_genmask, 0xFFFF0000);
    return ioctl(fd, SIOCADDRT, &link_local) < 0 ? "block link-local addresses" : NULL;
}
