#!/usr/bin/env bash
# A Slurm of two nodes with one core each, on loopback, as the current user, with all its files in one folder.
#
#     scripts/slurm.sh start DIR [PORT]    # then: export SLURM_CONF=DIR/slurm.conf
#     scripts/slurm.sh stop DIR
#
# It needs Debian's slurmctld, slurmd, slurm-client and munge, and PORT (16817) and the two after it.
set -euo pipefail
[[ $# -ge 2 && $1 =~ ^(start|stop)$ ]] || { sed -n '2,7s/^# \?//p' "$0" >&2; exit 2; }
mkdir -p "$2"
folder=$(realpath "$2")
port=${3:-16817}
export SLURM_CONF=$folder/slurm.conf PATH=$PATH:/usr/sbin

stop() {
    if [[ -f $folder/slurmctld.pid ]]; then
        timeout 5 scancel --me || true
        for _ in {1..25}; do [[ -z $(timeout 2 squeue --noheader) ]] && break || sleep 0.2; done
    fi
    daemons=$(cat "$folder"/*.pid 2>/dev/null | paste -sd,) || true
    [[ -n $daemons ]] || return 0
    kill ${daemons//,/ } 2>/dev/null || true
    # They save their state as they go. One that no parent collects stays as a zombie.
    for _ in {1..100}; do [[ $(ps -o state= -p "$daemons") =~ [RSD] ]] && sleep 0.1 || break; done
    rm -f "$folder"/*.pid
}

if [[ $1 == stop ]]; then
    stop
    exit
fi
[[ $folder =~ ^[A-Za-z0-9/._-]+$ ]] || { echo "Slurm's own folder must have a plain name: $folder" >&2; exit 2; }
[[ ! -f $folder/slurmctld.pid ]] || { echo "$folder has a Slurm already; stop it first" >&2; exit 2; }

host=$(hostname -s)
mkdir -p "$folder"/{state,n1,n2}
(umask 077 && head -c 128 /dev/urandom >"$folder/munge.key")
cat >"$SLURM_CONF" <<EOF
ClusterName=loopback
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$port
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
AuthInfo=socket=$folder/munge.socket
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/%n
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/%n.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/%n.log
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=n1 NodeHostname=$host NodeAddr=127.0.0.1 Port=$((port + 1)) CPUs=1
NodeName=n2 NodeHostname=$host NodeAddr=127.0.0.1 Port=$((port + 2)) CPUs=1
PartitionName=main Nodes=n1,n2 Default=YES State=UP
EOF

munged --force --key-file="$folder/munge.key" --socket="$folder/munge.socket" --pid-file="$folder/munged.pid" \
    --log-file="$folder/munged.log" --seed-file="$folder/munged.seed" 2>/dev/null
slurmctld -c
slurmd -c -N n1
slurmd -c -N n2
for _ in {1..150}; do
    if [[ $(sinfo --noheader --states=idle --format=%D 2>/dev/null) == 2 ]]; then
        echo "export SLURM_CONF=$SLURM_CONF"
        exit
    fi
    sleep 0.2
done
echo "the nodes did not come up; see the logs in $folder" >&2
stop
exit 1
