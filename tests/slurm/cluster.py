"""A real Slurm of three nodes, on a network of its own that reaches nothing else.

The controller and the login shell share one network namespace. Each node has its own network, process and host name
namespaces, and a link to a bridge. Debian's packages are only unpacked, and laid over /usr in a mount namespace.
So outside it no Slurm client is on PATH, and inside it none can reach any other machine.
"""

import contextlib
import os
import signal
import subprocess
import tempfile
from pathlib import Path

from tests.lab import wait_until

NODES = ("node1", "node2", "node3")
CONFIGURATION = """\
ClusterName=test
SlurmctldHost=login(10.77.0.10)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={home}/munge.socket
StateSaveLocation={home}/state
SlurmdSpoolDir={home}/spool/%n
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/%n.pid
SlurmdParameters=config_overrides
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=2
MessageTimeout=5
SlurmdTimeout=30
ReturnToService=2
PreemptType=preempt/partition_prio
PreemptMode=CANCEL
NodeName=node[1-3] NodeAddr=10.77.0.[1-3] CPUs=1 RealMemory=20000
PartitionName=main Nodes=node[1-3] Default=YES State=UP PriorityTier=1 Hidden=YES
PartitionName=urgent Nodes=node[1-3] State=UP PriorityTier=2 PreemptMode=OFF
"""
HOSTS = "127.0.0.1 localhost\n10.77.0.10 login\n" + "".join(f"10.77.0.{node[-1]} {node}\n" for node in NODES)
START = """\
set -e
hostname login
ip link set lo up
ip link add bridge0 type bridge
ip address add 10.77.0.10/24 dev bridge0
ip link set bridge0 up
for folder in $(awk '$3 ~ /^cgroup/ {print $2}' /proc/mounts); do mount -o remount,bind,ro "$folder"; done
mount -t overlay overlay -o "lowerdir=$HOME/usr:$PACKAGES/usr:/usr" /usr
mount -t overlay overlay -o "lowerdir=$HOME/etc:/etc" /etc
munged --foreground --force --key-file="$HOME/munge.key" --socket="$HOME/munge.socket" \
    --pid-file="$HOME/munge.pid" --seed-file="$HOME/munge.seed" &
until [ -S "$HOME/munge.socket" ]; do sleep 0.1; done
slurmctld-wlm -D &
for n in 1 2 3; do
    unshare --net --uts --pid --mount-proc --kill-child sh "$HOME/node.sh" $n &
    echo $! > "$HOME/node$n.unshare"
    until [ -e "$HOME/node$n.apart" ]; do sleep 0.1; done
    ip link add link$n type veth peer name eth0 netns $!
    ip link set link$n master bridge0 up
done
touch "$HOME/started"
wait
"""
NODE = """\
hostname node$1
touch "$HOME/node$1.apart"
until ip link show eth0 > /dev/null 2>&1; do sleep 0.1; done
ip link set lo up
ip address add 10.77.0.$1/24 dev eth0
ip link set eth0 up
slurmd-wlm -D -N node$1 &
wait
"""


class Cluster:
    def __init__(self, pid, home):
        self._pid, self._home = pid, home

    def inside(self, folder):
        """The words that make a command run on the cluster's login node."""
        return ["nsenter", "--target", str(self._pid), "--net", "--mount", "--uts", "env", "--chdir", str(folder)]

    def ask(self, *command):
        return subprocess.run([*self.inside("/"), *command], capture_output=True, text=True, check=False).stdout.strip()

    def jobs(self, *options):
        """The node of each job that is queued or running, by id."""
        lines = self.ask("squeue", "--all", "--noheader", "--format=%i %N", *options).splitlines()
        return dict(line.partition(" ")[::2] for line in lines)

    def kill_node(self, node):
        """All its processes end at once, as when its power fails."""
        os.kill(int((self._home / f"{node}.unshare").read_text()), signal.SIGKILL)

    @contextlib.contextmanager
    def controller_stopped(self):
        pid = int((self._home / "slurmctld.pid").read_text())
        os.kill(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(pid, signal.SIGCONT)


@contextlib.contextmanager
def running(packages):
    with tempfile.TemporaryDirectory(prefix="slurm-") as name:
        home = Path(name)
        for folder in ("etc/slurm", "usr/sbin", "state", *(f"spool/{node}" for node in NODES)):
            (home / folder).mkdir(parents=True)
        (home / "etc/slurm/slurm.conf").write_text(CONFIGURATION.format(home=home))
        (home / "etc/hosts").write_text(HOSTS)
        (home / "etc/nsswitch.conf").write_text("passwd: files\ngroup: files\nhosts: files\n")
        (home / "node.sh").write_text(NODE)
        (home / "usr/sbin/slurmstepd").symlink_to("slurmstepd-wlm")
        (home / "munge.key").write_bytes(os.urandom(1024))
        (home / "munge.key").chmod(0o600)
        variables = {"HOME": name, "PACKAGES": str(packages), "PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
        with (home / "log").open("w") as log:
            command = ["unshare", "--net", "--mount", "--uts", "sh", "-c", START]
            daemons = subprocess.Popen(command, env=variables, stdout=log, stderr=log, start_new_session=True)
        cluster = Cluster(daemons.pid, home)
        try:
            wait_until(lambda: (home / "started").exists() or daemons.poll() is not None)
            assert daemons.poll() is None, (home / "log").read_text()
            wait_until(lambda: cluster.ask("sinfo", "--noheader", "--partition=urgent", "--format=%D %T") == "3 idle")
            yield cluster
        finally:
            if daemons.poll() is None:
                os.killpg(daemons.pid, signal.SIGKILL)
            daemons.wait()
            print((home / "log").read_text()[-3000:])
