"""Several hosts recording into one folder on a real NFS server.

Needs root, and GAPSCOPE_TEST_NFS=/FOLDER, which this machine exports to itself. Each "host" has its
own name, mount and caches, so appends race and local locks stay local, as they do between machines.
"""

import os
import subprocess
import uuid

import pytest
from fake import environment, program
from harness import GAPSCOPE, SHIM, report

EXPORT = os.environ.get("GAPSCOPE_TEST_NFS")
HOSTS = ["one", "two", "three"]
KERNELS_PER_HOST = 4000

pytestmark = [
    pytest.mark.skipif(not EXPORT, reason="needs root and GAPSCOPE_TEST_NFS=/EXPORTED/FOLDER"),
    pytest.mark.parametrize("options", ["vers=4.2", "vers=3", "vers=3,nolock"]),
]


@pytest.fixture
def cluster(tmp_path, options):
    """Runs a script, in which `on HOST COMMAND...` works, and returns the folder as it left it."""
    mount, folder = tmp_path / "mount", uuid.uuid4().hex
    mount.mkdir()
    # NFS 4 takes all mounts from one address for one client.
    server = "127.0.$(($$ / 250 % 250)).$(($$ % 250 + 2))" if "vers=4" in options else "127.0.0.1"
    (tmp_path / "on").write_text(f"""#!/bin/sh
        exec unshare --mount --uts sh -ec 'cd /; hostname $0; umount -lq {mount} || true
            mount -t nfs -o nosharecache,{options} {server}:{EXPORT} {mount}
            mkdir -p {mount}/{folder}; cd {mount}/{folder}; exec "$@"' "$@"
        """)
    (tmp_path / "on").chmod(0o755)

    def run(script):
        env = environment(PATH=f"{tmp_path}:{os.environ['PATH']}")
        script += f"\non login sh -c 'cp -r . {tmp_path}/copy && rm -r \"$PWD\"'"
        result = subprocess.run(
            ["sh", "-ec", script], env=env, capture_output=True, text=True, check=False, timeout=600
        )
        assert result.returncode == 0, result.stderr
        return sorted((tmp_path / "copy").iterdir()), result.stderr

    return run


def on_each_host(prefix=""):
    work = f"{prefix} {program('workloads')} in_rounds {KERNELS_PER_HOST}"
    return "".join(f"on {host} {work} & " for host in HOSTS) + "wait"


def check_whole(traces):
    result = report(*traces)
    assert (result["complete"], result["warnings"]) == (True, [])
    assert result["counts"]["kernels"] == KERNELS_PER_HOST * len(HOSTS)


def test_record_around_the_launcher(cluster, options):
    traces, messages = cluster(f"on login {GAPSCOPE} record -o job.gaps sh -c '{on_each_host()}'")
    check_whole(traces)
    assert len(traces) == (len(HOSTS) if "nolock" in options else 1)
    assert "no CUDA call" not in messages


def test_hosts_that_arrive_at_the_same_name(cluster):
    traces, _ = cluster(on_each_host(f"env LD_PRELOAD={SHIM} GAPSCOPE_OUTPUT=job.gaps"))
    check_whole(traces)
    assert len(traces) == len(HOSTS)


def test_keep_last_while_other_hosts_write(cluster):
    record = f"{GAPSCOPE} record --keep-last=500ms -o job.gaps"
    traces, messages = cluster(f"on login {record} sh -c '{on_each_host()}'")
    assert "recording stopped" not in messages
    processes = report(*traces)["processes"]
    assert [process["ending"] for process in processes] == ["clean"] * len(HOSTS)
