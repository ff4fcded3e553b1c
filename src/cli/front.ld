/* Linux maps the sixteen pages around each one that a program runs, and mapping them costs more
 * than running them. So what a usual exec never reaches is kept apart from what it does. A wrong
 * or outdated name here costs only time. */
SECTIONS
{
    .text.aside : {
        *libsbx_backend.a:(EXCLUDE_FILE(backend.c.o) .text*)
        *libsbx_workspace.a:(EXCLUDE_FILE(receive.c.o) .text*)
        *libsbx_sandbox.a:(EXCLUDE_FILE(clearance.c.o context.c.o session.c.o state.c.o) .text*)
        *libsbx_policy.a:risk*(.text*) *libsbx_policy.a:shell.c.o(.text*)
        *libsbx_net.a:(.text*) *libsbx_http.a:(.text*) *libllhttp.a:(.text*) *libyaml.a:(.text*)
        *libgcc*.a:(.text*)

        /* The C library's string functions for other processors. The last are today's Intel's. */
        *libc.a:*-sse2*(.text*) *libc.a:*-ssse3*(.text*) *libc.a:*-sse4_2*(.text*)
        *libc.a:*-avx512*(.text*) *libc.a:*-rtm.o(.text*) *libc.a:*-evex*(.text*)

        /* Its locales, wide characters, floating point and patterns. */
        *libc.a:gconv*(.text*) *libc.a:*locale*(.text*) *libc.a:*gettext*(.text*)
        *libc.a:*wprintf*(.text*) *libc.a:w*ops.o(.text*) *libc.a:*scanf*(.text*)
        *libc.a:printf_fp*(.text*) *libc.a:strtof*(.text*) *libc.a:strtold*(.text*)
        *libc.a:fnmatch.o(.text*) *libc.a:glob.o(.text*)

        /* Its name services. */
        *libc.a:res[_o]*(.text*) *libc.a:dns-*(.text*) *libc.a:ns*(.text*) *libc.a:files-*(.text*)
        *libc.a:getaddrinfo.o(.text*)
    }
}
INSERT AFTER .fini;
