gpuport-internals(7)

# NAME

gpuport-internals - how gpuport is built, and how to add to it

# LAYOUT

[[ _tools/_
:< A file or folder for each executable. Only hipify links libclang, and only hipsim LLVM.
|  _pipelines/_
:  The shell scripts and the makefile that chain them.
|  _lib/_
:  libgpuport. _gpuport.h_ is public; what only the tools use is in a private symbol version.
|  _data/_
:  Porting rules, compatibility headers, shapes, devices, shipped trees, examples.
|  _tests/_
:  bats suites, C property tests, conformance checks and benchmarks.

In _lib/_, dependencies point one way: _base_ (errors, files, tables), _problem_, then
_ir_, _mlgo_ and _cl_, then _gen_, then _blas_. The generator never calls OpenCL: it takes a
*gpuport-device*(5), and so is tested anywhere. The library returns a status and a
message, and neither prints nor exits. _lib/cli_, which does, is linked into the tools.
_lib/netlib_ and _lib/clblast_ are the libraries with the names of BLAS and of CLBlast. The
latter's headers and exported functions are printed from its _routines.txt_.

*make test* runs the suites, with parsers under ASan and UBSan. *make lint* runs
clang-format, the compiler with -Werror, clang-tidy and shellcheck. *make conformance
REFERENCE=*_dir_ checks against reference material that cannot be shipped. _.ci/run_
does all three on a bare machine.

# THE GENERATOR

One tiled matrix product serves level 3, gemv and convolutions. Its parts reach each other only through the
descriptors of _core/parts.h_. A folder of _lib/gen_ may include those above it in this table, except that
_product_ and _update_ are independent. _tests/layers_ checks that, in *make lint*.

[[ _target_
:< Data on each family of devices: sub-group width, registers, occupancy rules, instruction sets, and the constants of the cost model.
|  _core_
:  The plan, the descriptors, and what all parts print with: types, accumulators, local memory, the grid of tiles, the header comment.
|  _view_
:  Where element (x, k) of an operand lies, and whether it is there. _pack.c_ copies one view to another.
|  _product_
:  The inner instruction: _fma.c_, or a row of _instructions.c_ with the loads and products of _matrix.c_ (PTX) or _builtin.c_ (AMD and Intel). _late.c_ scales the sums of quantised codes, for the families *weights* and *skinny*.
|  _update_
:  From the accumulators to C: alpha, beta, the epilogue, edges, and the reduction of split-K.
|  _schedule_
:  Who loads what, and when: one for each value of the key *family*.
|  _routine_
:  Puts the parts together. _params.c_ has the keys of a config, _plan.c_ makes a plan, and the other files turn an op into the product.
|  _search_
:  The cost model, the search space and the built-in rules. They work on plans, and print nothing. Kernels with producer warps have a model of their own, _pipeline.c_. *make fit DEVICE=*_file_ *RESULTS=*_file_ prints the constants of _target/costs.def_ that best explain a table of results; _build/tests/fit --only_ changes just some.
|  _vector_
:  Family *stream*, for *gpuport-vectors*(7). An op is a row of _problem/stream.def_ and one of _table.c_, which a form (map, reduction, product, solve) makes into kernels.
|  _generator_
:  Hands each function of _gen.h_ to the tiled product or to _vector_.

Generation has two steps. *gen_plan* settles a config for a variant and a device, without
allocating. Then each stage prints its kernel. The header comment that they write is the
only thing that the launcher reads.

## Glossary

[[ accumulators
:< A work-item's share of the tile of C, in registers. A *struct axis* for rows and one for columns say where they lie.
|  epilogue
:  The bias and activation, applied as C is stored.
|  format
:  An operand's type, bits and scales.
|  fragment
:  A lane's share of an operand of a matrix instruction.
|  implicit GEMM
:  A convolution as a product whose A is a view of the input's windows, and is never stored.
|  occupancy
:  The work-groups that a compute unit runs at once.
|  side
:  The left or right factor. They are A and B, unless column-major order or *swap* exchanges them.
|  split-K
:  Cutting k among work-groups (*split*) or within one (*slices*), and adding the partial sums.
|  stage
:  One kernel of a call: transform, pack, multiply or reduce. The key *stages* is unrelated: it counts tiles in local memory.
|  step
:  One turn of the loop over k, *tile_k* deep. A round is one instruction's depth of it.
|  swizzle group
:  Rows of tiles that run together and share the cache (*band*).
|  team
:  The work-items that issue one instruction together: one for fma, a sub-group for mma, four for wgmma.
|  variant
:  What a build depends on, of a problem: types, transposes, alignment, whether C is read, and a convolution's geometry.

## The emitter

The emitter (_lib/ir/source.h_) takes printf-like lines, in which each $(...) is an
integer expression over variables with ranges. Five passes rewrite those: *unroll*,
*simplify*, *hoist*, *share* and *tidy*. *GPUPORT_LOG=trace* prints the source after each.

Three habits of compilers shape the printed code. NVIDIA's leaves index arithmetic in
a loop but folds a pointer's, so the loop steps pointers. It ignores a register cap
for a kernel with a required group size, so a kernel has one or the other. AMD's
loads the fragments of all unrolled rounds first, so other GPUs get a loop.

# THE VERIFIER

_lib/verify_ is a static library that kbench, the benchmarks and the tests link.
_tools/kbench_ runs jobs in a pool of worker processes, and _tools/kbench/t1_ reads
and runs T1 problems.

A *trial* (_trial.h_) defines a problem's inputs by hashes, so the device fills its own
buffers. A full reference for a large product would take minutes, so its factors are
*pooled*. The steps of k are dealt in turn to a few segments. In each segment, a row of
A copies one of up to 256 random base rows, which is its class there. A row's classes
are the digits of a pseudo-random permutation of its number in the whole batch: no two
rows are equal, and there is no period. B's columns are made likewise.

The host computes a table of each base row times each base column, by segment, which
takes some tens of milliseconds. An element of the product is then the sum of one entry
for each segment. _data/kernels/verify.cl_ forms that sum for every element, in double
if the device has it, applies beta, the bias and the activation, and compares. The
inputs' buffers are checksummed before and after the call.

[[ _trial.c_, _routine.c_, _conv.c_
:< A *struct family* each: the operands as strided tensors, and the lines to multiply.
|  _pooling.c_, _reference.c_
:  Which factors are pooled, and the table.
|  _word.c_, _values.c_, _tolerance.c_
:  Number formats, the values that inputs take, and the error that is allowed.
|  _harness.c_, _compare.c_, _verdict.c_
:  The buffers and their guard zones, the comparison, and its message.
|  _stopwatch.c_
:  Device time.

*make test-mutants* changes one index in printed kernels, keeps the mutants whose
results differ on independent inputs, and counts those that kbench catches. With *SEED=7 COUNT=23*
on PoCL, that is all 207.

# THE SIMULATOR

*hipsim*'s hipcc has clang emit the device's bitcode with no passes run, and gives it a linker that
is hipsim again. _tools/hipsim/lower/link.c_ lists what that does: inline and clean up, turn
AMD's intrinsics into plain IR or calls, number the places where lanes meet, add the checks,
lay out shared memory, and compile for the CPU. The resulting shared library takes the code
object's place in the program. _abi.h_ is what it and the runtime agree on.

_tools/hipsim/runtime_ is libgpuport-hipsim.so. In _device_, each thread is a fiber. It runs until
it needs its wave or its block, and then the lanes at the lowest-numbered place go on together.
_api_ and _blas_ have HIP's names, and restate its types, so that building needs no ROCm.

To add an instruction or a function of ockl, export it from the runtime under the name that
_lower/calls.c_ derives; one that waits or needs its line also gets a row there. To add a function
of HIP, define it: that replaces the stub that the porting rules give it. *make test-rocm
ROCM_PATH=*_dir_ tests with newer headers and their libraries.

# ADDING A PORTING RULE

A rule is a row of a table in _data/rules_; *gpuport-rules*(5) has the columns, and the
scripts there derive rows from CUDA's and ROCm's headers. What a rename cannot do is
a pass in _tools/hipify_, which adds edits on the original bytes. Add the case to
_tests/hipify.bats_. A PTX instruction is a row (*gpuport-ptx*(7)) and a function in _data/include_.
Give it, like any device function, a probe in _tests/fixtures/probes_, whose _record_ takes the
expected results from an NVIDIA GPU.

The rules for builds are tables in _data/build_: nvcc's flags, libraries, CMake's names, a
project's switches for a GPU, each build system's command, and the messages of failures.
_pipelines/gpuport-port_ reads as the list of steps: *port-tree* plans, *hipify* and *port-build*
port into a stage, *port-headers* adds the headers of *--keep-cuda*, *port-tree* merges,
*port-check* and *port-run* try the result, and *stats-merge* reports.

# ADDING A MATRIX INSTRUCTION

. Add its row to _product/instructions.c_: the type, m, n and k, the instruction set, and its text.
. If its lanes hold other elements than any present instruction's, describe them: by a *struct builtin*
  if it is a built-in function, or a *struct lane_layout* if it is PTX.
. Name the set in the rows of _target/target.c_ that offer it.
. If it is a new feature of a device, claim it in _lib/cl/describe.c_, and give it a row in _lib/blas/probe.c_.
. Give it a stand-in in _tests/stand-in/builtins.c_, and add its type to _tests/targets.bats_.

Every view, update and routine then has it. WMMA and DPAS took only those steps.

An instruction whose fragments are loaded in a new way needs a *struct product* too. AMD's
MFMA, the first without ldmatrix, added _product/builtin.c_ and _search/vendors.c_, and changed these.
No view or update changed, nor any op's routine.

[[ _product_
:< _instructions.c_, _product.h_, _matrix.c_
|  _core_
:  _plan.h_ and _local.c_ for its swizzle, and _header.c_ for a kernel's attribute
|  _routine_
:  _params.c_ and _plan.c_, with _gen.h_, for the value of the key *product*
|  _target_, _search_
:  _target.c_, _target.h_, and calls in _rules.c_, _space.c_ and _model.c_

# ADDING A VIEW

. Fill in a *struct view_kind* in a file of _view_: the index of element (x, k), and a mask if some
  elements are absent. _window.c_ has both, and _mirror.c_ also changes the value.
. Set it as a side's *source* and *view* in the *plan_views* of a *struct routine*.
. Put what its text depends on into *struct variant*, in that routine's *describe*.

# ADDING A TARGET

. Add a row to _target/target.c_, keyed by a pattern for the device's *architecture*, with a
  *struct occupancy* from the vendor's documents.
. If the driver's name for the device gives no architecture yet, add it to _lib/problem/architecture.c_.
. Add a description to _data/devices_, so that *kgen --for* and the tests reach it.

# ADDING A SCHEDULE

. Add the family, and any keys, to *struct gp_config* and the table in _routine/params.c_. Parsing,
  *kgen --keys*, the search and the trees all read that table. A new key needs a default
  that keeps old configs as they were.
. Fill in a *struct schedule*, and list it in _routine/plan.c_. Its *plan* sets the group size, local memory and
  both axes. Its *emit* calls *gen_kernel* and *gen_grid_work*, loads through *gen_view_value*, and
  ends with *gen_finish*. _schedule/direct.c_ is the shortest example.
. Offer it in _search/space.c_, and give it a time in _search/cost.c_.
. Add a row to _tests/fixtures/kgen/schedules.csv_, which Oclgrind runs, and the keys to
  *gpuport-config*(5).

Raise *GP_GENERATOR_VERSION* when a job's kernel may change speed: results of an older
version then serve only as hints.

# ADDING A ROUTINE

. Add its *op* and traits in _lib/problem_, and say how its sizes become the m, n and k of
  a product.
. Fill in a *struct routine*, which gives its operands a view and its result a mask, and choose it in
  _routine/variant.c_. No schedule changes.
. Teach _lib/verify_ the same, in plain loops. It must share no code with the generator.
. Add the public function, which builds a problem and calls the dispatcher, and its page.

*gpuport-routines*(7) shows how each present routine maps to the product.

# COMPATIBILITY

Functions, flags and columns of a release keep working in later ones, and stored
results, trees and statistics keep opening. Public structs grow only at their end,
and carry their size.

# EXIT STATUS

Every tool exits with 0 when it is done, 1 for a negative answer, and 2 for misuse, bad
input or a fault of the host.

# EXAMPLES

Watch the passes:

```
GPUPORT_LOG=trace kgen m=64 n=64 k=64 config=family=tiles 2>trace >gemm.cl
grep '^=== After' trace
```

# SEE ALSO

*kgen*(1), *gpuport-config*(5), *gpuport-rules*(5), *gpuport*(7)
