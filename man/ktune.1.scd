ktune(1)

# NAME

ktune - search for the fastest kernel for each problem, within a budget

# SYNOPSIS

*ktune* [_option_]... [_file_ | _key_=_value_]...

*ktune* [_option_]... _problem_.json

*ktune* *--replay* _space_.csv [*--evals* _n_] [*--seed* _n_]

# DESCRIPTION

*ktune* reads problems (*gpuport-tables*(5)), chooses configs for them, and has
*kbench*(1) build, verify and time each. It prints every new result on standard
output, and at the end each problem's winner on standard error. On a terminal it
shows how many shapes have a result, the latest best, and the time left. Ctrl-C
ends the run with what it has found.

Rows of the same problem are merged, and their *count* added up. Rows with a
*config* or a *kernel* are a list of candidates: only those are tried on that
problem. A list of up to 32 is measured in its own order, and a longer one is
searched.

# OPTIONS

*--budget* _seconds_
	This run's wall time for all problems, builds included. The default is 60,
	or no limit with *--evals*. A run goes past it only to give each problem
	its first *ok* row, by at most the budget again or 30 seconds, whichever is
	longer, and says so. So *--budget 0* measures just the library's default.

*--evals* _n_
	The most candidates for each problem, those in the log included.

*--log* _file_
	Append the results to _file_, and resume from it. See *THE LOG*.

*--hints* _file_
	Results from any device, whose winners are tried early on the same and on
	similar shapes; or jobs, which are measured on their problems. A config
	that is *wrong* there, on this device, driver and generator, cannot win.
	May be repeated.

*--families* _list_
	Search these families of *gpuport-config*(5), separated by commas. Each gets
	at least three candidates.

*--candidates* _file_
	Search only the *config* or *kernel* cells of this table, on every problem.
	May be repeated.

*--arm*
	Search Arm's three families, and read problems and candidates as the lists
	of Arm Compute Library's GEMM tuner, which have no header. A shape is
	_M_,_N_,_K_,_B_. A candidate has the fields of its kernel's DotMLGO leaf:
	3 for native, 7 for reshaped-only-rhs, 9 for reshaped. The times are those
	of gpuport's kernels in Arm's layouts. See *--arm* in *mlgo-train*(1).

*--leaders* _n_
	Measure up to _n_ leaders of each problem again (4; at most 16; 0 for none).

*--part* _i_/_n_
	Take only every _n_th problem, starting with the _i_th.

*--seed* _n_
	Seeds the search (1). A replay repeats exactly. On a device the choices also
	depend on the times, and on the order in which builds finish.

*--t4* _file_
	Export the results of one problem, logged ones included, as T4. See
	*gpuport-t1*(5). An entry has *correctness* 1 only if it was checked against a
	reference or the default config; otherwise its *detail* says that it is unverified.

*--device*, *--cold*, *--timeout*, *--build-timeout*, *--workers*
	As in *kbench*(1).

*--kbench* _program_
	Measure with _program_, such as a script that runs *kbench* on a board.

*--quiet*
	Do not list the winners.

*--replay* _file_
	Run the same search on a recorded space, with no device. The table has a
	column for each of up to 100 parameters, *time_ms*, and optionally *status*.
	The search learns a time only by asking for its row, and every row that it
	asks for is printed, in order. A failed row counts as an evaluation.

# THE SEARCH

Each problem starts with the library's default and the winners of similar shapes.
The rest comes from the configs that fit the device. A Gaussian process learns how
the measured times differ from the generator's cost model, and the next candidate
is the one with the greatest expected gain for its cost. One build serves many
shapes, so a candidate that is already built is cheap.

Three fifths of the time are shared equally, and the rest by the square
root of *count* times the best time. A problem that has stopped improving gives
up part of its share. The column *stage* says why a row was measured:

[[ *search*
:< A new candidate.
|  *cross*
:  The winner of another problem. Up to 40 winners are tried on every problem where the cost model gives them a chance, in at most a fifth of the budget. *mlgo-train*(1) learns from these rows. A config that is *wrong* on any problem wins none.
|  *final*
:  A leader, measured in three more rounds, in turns with its rivals. The row is the median round, and its *spread* is no less than that between the rounds.
|  *control*
:  One job, run again every 2 to 10 seconds, or less often if it is slow.
|  *again*
:  A contender that was measured during a disturbance.

When the control job is slow twice in a row (by 15% on a GPU and 30% on a CPU,
plus twice its spread and 5 microseconds), the device is throttled or in other use. *ktune* warns, and
sets the column *disturbed* to 1 until that is over. It then measures again the
candidates that might have won, back to the last usual run of the control.

Of several rows for one job, an undisturbed one counts first, then a *final* one,
then the latest.

# THE LOG

The log is a table of results, with the columns *stage*, *disturbed*, *vendor* and
*architecture*, and any columns of your own that the problems had when it was
created. Each row is appended as one line, as soon as it is known. After a kill at
any moment, the same command cuts off a torn last line, and tries no candidate
that has a row. Rows of another device, driver, generator version or *--cold*
setting are kept, and serve only as hints.

A run locks its log, and a second run on it is refused. A file that lacks the
columns of results is refused and left as it is. A kernel file is known by its
name, so start a new log after editing one.

# YOUR OWN KERNELS

An operand that ends in _.json_ is a T1 problem, as Kernel Tuner and KTT take them:
see *gpuport-t1*(5). Its budget holds unless *--budget* or *--evals* is given. Kernel
files and T1 problems are code, and run on your device as they are.

# EXIT STATUS

[[ 0
:< Every problem has an *ok* row.
|  1
:  Some problem has none. Each is named.
|  2
:  Misuse, bad input, or a fault of the host, such as a full disk or a lost device. No candidate is blamed for it, and the log can be resumed.

After SIGTERM or SIGHUP, *ktune* logs what has finished and dies by that signal.

# EXAMPLES

Try two candidates, and then one more:

```
ktune --evals 2 --log results.csv m=64 n=64 k=64 >/dev/null
ktune --evals 3 --log results.csv m=64 n=64 k=64
```

Replay a recorded space:

```
printf 'tile,time_ms\\n8,3.5\\n16,1.5\\n32,2.5\\n' >space.csv
ktune --replay space.csv --evals 2 --seed 7
```

# SEE ALSO

*gpuport-tune*(1), *kbench*(1), *kreport*(1), *mlgo-train*(1), *gpuport-nightly*(7)
