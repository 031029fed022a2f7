gpuport-nightly(7)

# NAME

gpuport-nightly - tune every night, on one machine or a Slurm cluster

# SYNOPSIS

```
SHAPES = shapes.csv
DEVICES = H100
BUDGET = 1800
include /usr/share/gpuport/nightly.mk
```

# DESCRIPTION

_nightly.mk_ is in _share/gpuport_ under the prefix of the installation, or under
_build_ in a checkout. It needs GNU make, and uses the tools beside it. For each
device, *make* does this:

. Checks that the device is the one that the first night recorded. If it is absent,
  or another stands in its place, nothing is tuned or published.
. After a change of driver, runs *kbench --self-test*, each night until it passes. A failure is
  reported on standard error, and the night goes on.
. Verifies every leaf of the published file again, since the driver may have
  changed. If one fails, the file is renamed to end in _.withdrawn_.
. Tunes into tonight's own log. The published picks are timed again, and the
  last seven nights are hints.
. Writes a report that compares up to 30 nights, and trains a candidate file.
. Verifies the candidate's picks on your shapes, and every leaf on two other shapes.
  A convolution's leaf is verified on the shapes that it was measured on.
  A config that comes out wrong is avoided until the driver or generator changes.
. Times the published picks and the new ones in turns, in one run. If *kreport*(1) finds
  no shape slower or inconclusive, it publishes the candidate by rename, and keeps
  the old file as _.previous_.

Set *GPUPORT_HEURISTICS* to the folder *PUBLISH* for your programs.

After a kill, run *make* again: finished steps are skipped, and the search resumes
from its log with a full budget. A finished night does nothing more. Under *make -j*,
devices are tuned side by side, but devices of one name take turns. Tune a CPU on
its own, since the builds for other devices would disturb it.

# VARIABLES

Set them before the *include*. No path or device may hold a blank.

*SHAPES*
	The tables of problems. Required.

*DEVICES*
	Words for *--device*: an index, part of a name, *gpu* or *cpu*. Each also names
	its files. The word *default*, which is the default, is *kbench*(1)'s own choice.

*BUDGET*
	Seconds of search for each device (600).

*OUT*, *PUBLISH*
	The folders for the logs (_nights_) and the published files (_heuristics_).

*NIGHT*
	Tonight's name: the date 12 hours ago. Names must sort by time.

*KERNELS*, *KERNEL_SHAPES*
	A folder where *kcache*(1) publishes the built kernels of each night's trees, for
	GPUPORT_KERNELS; and the tables to build them for, if not SHAPES. By default none are published.

*THRESHOLD*
	The least slowdown of a shape, in percent, that stops publishing (5).

*CANDIDATE*
	A heuristics file to verify, compare and publish in place of tuning.

*KTUNE_FLAGS*, *KBENCH*
	More options for *ktune*(1), and a program to run in place of *kbench*(1).

# TARGETS

*nightly*
	The whole night. It is the default, unless your Makefile has a rule above
	the *include*.

*nightly-tune*
	Stop at the candidate file.

*nightly-rollback*
	Put the previous file back.

# FILES

[[ _PUBLISH/device.mlgo_
:< The published heuristics.
|  _OUT/device/name_
:  The recorded device. Remove it to accept another.
|  _OUT/device/driver_
:  The last driver that passed the self-test, or the first night's.
|  _OUT/device/night/self-test.csv_
:  The self-test's file, if it ran; _self-test.txt_ is its summary.
|  _OUT/device/night/results.csv_
:  The log.
|  _OUT/device/night/report.html_
:  The report, led by the verdict; _report.txt_ is its table.
|  _OUT/device/night/verdict_
:  Whether the candidate was published; _compared.txt_ has the times.
|  _OUT/device/night/wrong.csv_
:  The verification that failed, if one did.

Nothing is ever deleted. Old nights may be removed at any time.

# SLURM

With *SLURM_TASKS* set, each device's shapes are dealt out over a job array of that
many tasks, each with *BUDGET* seconds and a log of its own. *make -j* runs the arrays
of all devices at once. The logs are merged, and a last run of a quarter of the
budget tries each task's winners on the other shapes. Every other step that needs
the device goes through *srun*(1), so the machine that runs *make* needs none. The
folder and the tools must have the same paths on all nodes, on a file system with
*flock*(2).

```
SLURM_TASKS = 8
SLURM_FLAGS = --cpus-per-task=16 --time=45
SLURM_FLAGS_H100 = --gres=gpu:h100:1
```

*SLURM_FLAGS*, and *SLURM_FLAGS\_*_device_ for one device, go to *sbatch*(1) and *srun*(1). They
must give each task its device alone. A task on a node with another device fails.

Slurm requeues a task that is pre-empted or loses its node. A task that fails is
submitted again, up to *SLURM_ATTEMPTS* times in all (3). Either way it resumes from
its log, and no candidate is searched twice. Its messages are in _part-N.out_.

In a checkout, *make test-slurm* runs all this on a two-node Slurm on the loopback
address, and stops one node midway. It needs root.

# CRON AND SYSTEMD

A line for *crontab*(5):

```
0 1 * * * cd /srv/tuning && flock -n . make -s
```

Or two units, started by *systemctl enable --now gpuport.timer*:

```
# /etc/systemd/system/gpuport.service
[Service]
Type=oneshot
User=tuning
WorkingDirectory=/srv/tuning
ExecStart=/usr/bin/make -s

# /etc/systemd/system/gpuport.timer
[Timer]
OnCalendar=01:00
Persistent=true
[Install]
WantedBy=timers.target
```

# EXIT STATUS

*make* exits with 0 when the night has a verdict, also if the candidate was slower
and is not published. It exits with 2 on an absent device, a candidate that fails
verification, bad input, or a fault of the host.

# EXAMPLES

```
printf 'm,n,k\\n64,64,64\\n' >shapes.csv
cat >Makefile <<END
SHAPES = shapes.csv
DEVICES = cpu
BUDGET = 30
KTUNE_FLAGS = --evals 2
include $(dirname "$(command -v ktune)")/../share/gpuport/nightly.mk
END
make
mlgo-query --check heuristics/cpu.mlgo
```

# SEE ALSO

*gpuport-tune*(1), *kreport*(1), *ktune*(1), *gpuport*(7)
