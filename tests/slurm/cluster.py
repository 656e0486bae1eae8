"""A real Slurm of one node, on loopback, in network and mount namespaces of its own.

Debian's packages are only unpacked, and are laid over /usr inside the namespaces. So outside them no Slurm client is on
PATH, and inside them none can reach any other machine.
"""

import contextlib
import os
import signal
import socket
import subprocess
import tempfile
from pathlib import Path

from tests.lab import wait_until

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={home}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=20000
PartitionName=main Nodes={host} Default=YES State=UP
"""
START = """\
set -e
ip link set lo up
ip address add 127.0.0.2/8 dev lo
for folder in $(awk '$3 ~ /^cgroup/ {print $2}' /proc/mounts); do mount -o remount,bind,ro "$folder"; done
mount -t overlay overlay -o "lowerdir=$HOME/usr:$PACKAGES/usr:/usr" /usr
mount -t overlay overlay -o "lowerdir=$HOME/etc:/etc" /etc
munged --foreground --force --key-file="$HOME/munge.key" --socket="$HOME/munge.socket" \
    --pid-file="$HOME/munge.pid" --seed-file="$HOME/munge.seed" &
until [ -S "$HOME/munge.socket" ]; do sleep 0.1; done
slurmctld-wlm -D &
slurmd-wlm -D &
touch "$HOME/started"
wait
"""


class Cluster:
    def __init__(self, pid):
        self._pid = pid

    def inside(self, folder):
        """The words that make a command run on the cluster's login node."""
        return ["nsenter", "--target", str(self._pid), "--net", "--mount", "env", "--chdir", str(folder)]

    def ask(self, *command):
        return subprocess.run([*self.inside("/"), *command], capture_output=True, text=True, check=False).stdout.strip()


@contextlib.contextmanager
def running(packages):
    with tempfile.TemporaryDirectory(prefix="slurm-") as name:
        home = Path(name)
        for folder in ("etc/slurm", "usr/sbin", "state", "spool"):
            (home / folder).mkdir(parents=True)
        host = socket.gethostname().partition(".")[0]
        (home / "etc/slurm/slurm.conf").write_text(CONFIGURATION.format(host=host, home=home))
        (home / "usr/sbin/slurmstepd").symlink_to("slurmstepd-wlm")
        (home / "munge.key").write_bytes(os.urandom(1024))
        (home / "munge.key").chmod(0o600)
        variables = {"HOME": name, "PACKAGES": str(packages), "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
        with (home / "log").open("w") as log:
            command = ["unshare", "--net", "--mount", "sh", "-c", START]
            daemons = subprocess.Popen(command, env=variables, stdout=log, stderr=log, start_new_session=True)
        cluster = Cluster(daemons.pid)
        try:
            wait_until(lambda: (home / "started").exists() or daemons.poll() is not None)
            assert daemons.poll() is None, (home / "log").read_text()
            wait_until(lambda: cluster.ask("sinfo", "--noheader", "--format=%T") == "idle")
            yield cluster
        finally:
            if daemons.poll() is None:
                cluster.ask("scancel", "--full", "--signal=KILL", "--partition=main")
                os.killpg(daemons.pid, signal.SIGKILL)
            daemons.wait()
            print((home / "log").read_text()[-3000:])
