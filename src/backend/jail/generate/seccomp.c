/* Runs at build time: writes the jail's seccomp filter as a C file, so sbx needs no libseccomp. */
#include <errno.h>
#include <sched.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

/* Kernel surface that no ordinary program needs. ptrace stays: it is how Wine reads another
 * process's memory, and it cannot leave the PID namespace. */
static const char *const denied[] = {
    "acct",          "add_key",         "bpf",
    "chroot",        "clock_adjtime",   "clock_settime",
    "delete_module", "fanotify_init",   "finit_module",
    "fsconfig",      "fsmount",         "fsopen",
    "fspick",        "init_module",     "ioperm",
    "iopl",          "kexec_file_load", "kexec_load",
    "keyctl",        "lookup_dcookie",  "mount",
    "mount_setattr", "move_mount",      "open_by_handle_at",
    "open_tree",     "perf_event_open", "pivot_root",
    "quotactl",      "reboot",          "request_key",
    "setns",         "settimeofday",    "swapoff",
    "swapon",        "syslog",          "umount",
    "umount2",       "unshare",         "uselib",
    "userfaultfd",   "vhangup",
};

/* Their arguments are out of a filter's sight; with ENOSYS, callers fall back to older calls. */
static const char *const absent[] = {"clone3", "io_uring_enter", "io_uring_register",
                                     "io_uring_setup"};

static int refuse(scmp_filter_ctx filter, const char *name, int error)
{
    return seccomp_rule_add(filter, SCMP_ACT_ERRNO(error), seccomp_syscall_resolve_name(name), 0);
}

static int refuse_if(scmp_filter_ctx filter, int call, unsigned argument, scmp_datum_t mask,
                     scmp_datum_t value)
{
    return seccomp_rule_add(filter, SCMP_ACT_ERRNO(EPERM), call, 1,
                            SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, mask, value));
}

static int add_rules(scmp_filter_ctx filter)
{
    /* A tree, not a list: the kernel tries the filter on every call's number as it installs it. */
    int status = seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2);
    /* Before 32-bit calls are added, where it would refuse every socket: see socketcall.h. */
    status |= refuse_if(filter, SCMP_SYS(socket), 0, 0xFFFFFFFF, AF_VSOCK);
    if (seccomp_arch_native() == SCMP_ARCH_X86_64)
        status |= seccomp_arch_add(filter, SCMP_ARCH_X86);

    for (size_t i = 0; i < sizeof denied / sizeof *denied; i++)
        status |= refuse(filter, denied[i], EPERM);
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++)
        status |= refuse(filter, absent[i], ENOSYS);
    status |= refuse_if(filter, SCMP_SYS(clone), 0, CLONE_NEWUSER, CLONE_NEWUSER);
    status |= refuse_if(filter, SCMP_SYS(ioctl), 1, 0xFFFFFFFF, TIOCSTI);
    status |= refuse_if(filter, SCMP_SYS(ioctl), 1, 0xFFFFFFFF, TIOCLINUX);
    return status;
}

int main(int argc, char **argv)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    FILE *program = tmpfile();
    FILE *out = NULL;
    if (argc != 2 || !filter || !program || add_rules(filter) != 0 ||
        seccomp_export_bpf(filter, fileno(program)) != 0 || fseek(program, 0, SEEK_SET) != 0 ||
        !(out = fopen(argv[1], "w"))) {
        fputs("cannot compile the seccomp filter\n", stderr);
        return 1;
    }
    seccomp_release(filter);
    fputs("#include \"backend/jail/seccomp_filter.h\"\n\nconst unsigned char sbx_seccomp_filter[] "
          "= {\n",
          out);
    for (int byte; (byte = fgetc(program)) != EOF;)
        fprintf(out, "%d,\n", byte);
    fputs("};\nconst size_t sbx_seccomp_filter_size = sizeof sbx_seccomp_filter;\n", out);
    return fclose(program) | fclose(out);
}
