/* Stands where sbx-guest does, which must be static: its root is empty until the supervisor speaks.
 * Then it becomes double.py. */
#include <poll.h>
#include <unistd.h>

int main(void)
{
    poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, -1);
    execl("/usr/bin/python3", "python3", "-IS", "/tmp/double.py", NULL);
    return 1;
}
