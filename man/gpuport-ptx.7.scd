gpuport-ptx(7)

# NAME

gpuport-ptx - how hipify translates inline PTX

# DESCRIPTION

*hipify*(1) replaces an *asm* statement of PTX by calls of the functions in
*gpuport/ptx\*.h*, which are named after the instructions. One instruction becomes one
statement. Several become a block, with a variable for each register, an *if* for each
predicate and a *goto* for each branch; operands are evaluated once, and outputs are
written last. A statement may stand in a macro. A register that one statement declares, as
in *asm("{ .reg .pred p;")*, serves the later ones in the same block of C++.

AMD's assembly and a CPU's are left alone. The result compiles for AMD GPUs only.

# INSTRUCTIONS

[[ *kind*
:[ *translated*
|  integers
:  add, sub, mul, mad, mul24, mad24, sad, div, rem, abs, neg, min, max, dp4a, dp2a
|  carries
:  add.cc, addc, sub.cc, subc, mad.cc, madc
|  bits
:  and, or, xor, not, cnot, lop3, shl, shr, shf, popc, clz, brev, bfind, bfe, bfi, szext, bmsk, fns, prmt
|  video
:  vadd, vsub, vabsdiff, vmin, vmax, vshl, vshr, and their forms on 2 and 4 parts, without selectors
|  floats
:  add, sub, mul, fma, mad, div, rcp, sqrt, rsqrt, sin, cos, lg2, ex2, tanh, abs, neg, min, max, copysign, testp; on f64, f32, f16, bf16 and pairs, with rounding, .approx, .ftz, .sat and .relu
|  conversions
:  cvt between integers, floats, tf32, e4m3 and e5m2; cvt.pack; mov that packs or unpacks
|  predicates
:  setp, set, selp, slct, bra, exit, trap
|  special registers
:  %tid, %ntid, %ctaid, %nctaid, %laneid, %lanemask, %warpid, %smid, %clock, %clock64, %globaltimer
|  memory
:  ld, ldu, st, atom, red, prefetch, membar, fence, cvta, isspacep, createpolicy, cp.async, mbarrier
|  warps and blocks
:  shfl, vote, activemask, match, redux, elect, bar.warp.sync; bar.sync and bar.red for a whole block
|  matrices
:  ldmatrix, stmatrix, movmatrix; dense mma.sync on f64, tf32, f16, bf16, e4m3, e5m2, and integers of 8, 4 and 1 bits

A warp has 32 lanes, as in *gpuport-compat*(7). An address in shared memory is an offset of
32 bits. Loads and stores keep their order and scope; *.cg*, *.cv*, *.wt* and *.volatile* make them
relaxed atomics, and the other hints are dropped.

These are right but differ in speed or in value, and each is remarked on once in a file:

- *mma* multiplies with shuffles, and not with AMD's matrix instructions. It rounds each sum
  to nearest, where a tensor core may cut it off, so the last bits can differ.
- *cp.async* copies at once.
- A carry that passes from one *asm* statement to the next lives in 1 KiB of shared memory.
- Two warps can share a wave. They hang if one waits at an *mbarrier* for the other, which is
  in another branch.
- *%smid*, *%warpid* and the clocks count AMD's units.

# WHAT STAYS

A statement is translated whole or not at all. One that stays gets a warning of the kind *ptx*:

- for each instruction or register without a row, such as *wgmma*, *tcgen05*, *cp.async.bulk*,
  *mma.sp*, *tex*, and *bar.sync* with a count of threads;
- if it is malformed, has its text or operands from a macro, or jumps to another statement;
- if it has over 256 KiB of text, 256 operands, or 1024 registers or labels.

Where such a statement lies under *#if \_\_CUDA_ARCH\_\_* and there is an *#else*, AMD GPUs take that.

# THE TABLE

The rows are in *device-ptx.csv*, a table of *gpuport-rules*(5), so *--rules* can add to them.
Each key begins with "ptx ". The first row that fits an instruction is used.

[[ *type*
:[ *key*
:[ *hip*
|  instruction
:  the opcode and its groups of modifiers, then the operands
:  the C++ statement
|  set
:  a name in capitals, for use in a group
:  its words, joined by |
|  register
:  a type, such as .u32
:  the C++ type
|  word, modifier
:  any other word with its dot
:  what stands for it
|  special_register
:  its name
:  an expression
|  remark, remedy
:  an opcode
:  empty; the *note* is said if it is translated, or if it is not

A group is words or sets joined by *|*, and is optional if it ends in *?*. An operand is a
letter: *d* is written, *l* is a label, *[a]* an address, *{a4}* a vector of four, and *d|p* a pair.

In the C++, *$a* is that operand, *$0* the opcode, and *$1* the word that the first group took.
*$F* is the modifiers that are not placed otherwise. *$<*, *$>* and *$=* are the carry flag where
it is read, written, or both. *ptx::* is short for *gpuport_ptx::*.

# EXIT STATUS

See *hipify*(1); warnings do not change it.

# EXAMPLES

```
cat >field.cu <<'END'
__device__ unsigned field(unsigned word) {
    unsigned bits;
    asm("bfe.u32 %0, %1, 8, 4;" : "=r"(bits) : "r"(word));
    return bits;
}
END
hipify field.cu
```

# SEE ALSO

*hipify*(1), *gpuport-compat*(7), *gpuport-rules*(5), *gpuport-performance*(7)
