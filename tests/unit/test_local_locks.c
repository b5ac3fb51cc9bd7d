#include "format/local_locks.h"
#include "unit.h"

#include <stdio.h>
#include <sys/sysmacros.h>

static const char mounts[] =
    "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"
    "40 22 0:41 / /home rw - nfs4 files:/home rw,vers=4.2,local_lock=none,addr=192.0.2.1\n"
    "41 22 0:4 / /old rw - nfs files:/old rw,vers=3,nolock,local_lock=all,addr=192.0.2.1\n"
    "42 22 0:43 / /half rw - nfs files:/half rw,vers=3,local_lock=posix\n"
    "43 22 0:44 / /flock rw - nfs files:/flock rw,vers=3,local_lock=flock\n"
    "44 22 0:45 / /scratch rw - lustre 192.0.2.2@tcp:/a rw,checksum,localflock\n"
    "45 22 0:46 / /work rw - lustre 192.0.2.2@tcp:/b rw,checksum,flock\n"
    "46 22 0:47 / /bucket rw - fuse.sshfs files: rw,user_id=0\n"
    "47 22 0:48 / /a,localflock rw - tmpfs tmpfs rw\n";

TEST(tells_by_the_mount_of_the_device)
{
    FILE *file = tmpfile();
    fputs(mounts, file);
    fflush(file);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fileno(file));
    assert_false(keeps_locks_local(path, makedev(8, 1)));
    for (unsigned minor = 1; minor < 50; minor++)
        assert_int_equal(keeps_locks_local(path, makedev(0, minor)),
                         minor == 4 || minor == 43 || minor == 45 || minor == 47);
    fclose(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(tells_by_the_mount_of_the_device)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
