# The rules of `gopapi explain`. README.md says how to add one.

# A figure is an expression, as in a formula, for each vendor that has it or for "any". It may use that vendor's
# counters, launch data (launch__*), launch_time (the mean, in ns), launch_count, launch_occupancy (which fits), sm_count,
# the figures above it, and stall_REASON, which is that reason's percentage of the kernel's PC samples.
# Where a launch can take only one pass, the counters of the first figures are counted first.
figures:
  - {name: time, unit: nanoseconds, means: the time of a launch, any: launch_time}
  - {name: launches, means: the number of launches, any: launch_count}
  - {name: blocks, means: the number of blocks, cuda: launch__grid_size}
  - {name: sms, means: the number of multiprocessors, cuda: sm_count}
  - {name: sms_used, unit: percent, means: the share of multiprocessors with a block, cuda: "100 * min(1, blocks / sms)"}
  - {name: registers, means: the number of registers, cuda: launch__registers_per_thread}
  - {name: occupancy_fits, unit: percent, means: the occupancy that fits, cuda: launch_occupancy}

  - name: dram
    unit: percent
    means: the use of DRAM
    cuda: dram__throughput.avg.pct_of_peak_sustained_elapsed
  - {name: dram_rate, unit: bytes/second, means: the traffic of DRAM, cuda: dram__bytes.sum.per_second}
  - name: tensor
    unit: percent
    means: the use of the tensor cores
    cuda: sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained_elapsed
    rocp_sdk: MfmaUtil
  - name: issue
    unit: percent
    means: the use of the issue slots
    cuda: smsp__issue_active.avg.pct_of_peak_sustained_elapsed
    rocp_sdk: VALUBusy
  - {name: l2, unit: percent, means: the use of the L2 cache, cuda: lts__t_sectors.avg.pct_of_peak_sustained_elapsed}
  - name: l1
    unit: percent
    means: the use of the L1 cache
    cuda: l1tex__data_pipe_lsu_wavefronts.avg.pct_of_peak_sustained_elapsed
  - {name: memory, unit: percent, means: the use of the busiest level of memory, cuda: "max(dram, l2, l1)"}
  - {name: busiest, unit: percent, means: the use of the busiest unit, cuda: "max(memory, tensor, issue)"}
  - name: occupancy
    unit: percent
    means: the achieved occupancy
    cuda: sm__warps_active.avg.pct_of_peak_sustained_active

  - name: load_sectors
    means: the number of sectors for a load
    cuda: l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum / max(1, l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum)
  - name: store_sectors
    means: the number of sectors for a store
    cuda: l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum / max(1, l1tex__t_requests_pipe_lsu_mem_global_op_st.sum)
  - {name: sectors, means: the number of sectors for a request, cuda: "max(load_sectors, store_sectors)"}
  - name: bytes_used
    unit: percent
    means: the share of the moved bytes that is used
    cuda: >-
      100 * sm__sass_data_bytes_mem_global.sum / 32
      / max(1, l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum + l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum)

  - name: conflicts
    unit: percent
    means: the share of shared memory's cycles that go to bank conflicts
    cuda: >-
      100 * l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum
      / max(1, l1tex__data_pipe_lsu_wavefronts_mem_shared.sum)
  - name: shared
    unit: percent
    means: the use of shared memory
    cuda: l1tex__data_pipe_lsu_wavefronts_mem_shared.avg.pct_of_peak_sustained_elapsed
  - {name: lds_stalled, unit: percent, means: the time that goes to bank conflicts, rocp_sdk: LDSBankConflict}

  - name: local
    unit: percent
    means: the share of instructions that use local memory
    cuda: >-
      100 * (smsp__inst_executed_op_local_ld.sum + smsp__inst_executed_op_local_st.sum)
      / max(1, smsp__inst_executed.sum)
  - name: lanes
    unit: percent
    means: the share of a warp's threads that are active
    cuda: 100 * smsp__thread_inst_executed_pred_on.sum / 32 / smsp__inst_executed.sum
    rocp_sdk: VALUUtilization

  - name: atomics
    unit: percent
    means: the use of the busiest atomic unit
    cuda: lts__d_atomic_input_cycles_active.max.pct_of_peak_sustained_elapsed
  - name: atomics_skew
    means: the load of the busiest atomic unit over that of the average one
    cuda: atomics / max(0.001, lts__d_atomic_input_cycles_active.avg.pct_of_peak_sustained_elapsed)

  - name: fp64
    unit: percent
    means: the use of the FP64 unit
    cuda: sm__pipe_fp64_cycles_active.avg.pct_of_peak_sustained_elapsed
  - name: converter
    unit: percent
    means: the use of the unit for conversions and special functions
    cuda: sm__inst_executed_pipe_xu.avg.pct_of_peak_sustained_elapsed
  - {name: fp64_or_converter, unit: percent, means: the use of those two units, cuda: "max(fp64, converter)"}
  - name: fp64_share
    unit: percent
    means: the share of instructions in FP64
    cuda: 100 * sm__inst_executed_pipe_fp64.sum / max(1, smsp__inst_executed.sum)
  - name: conversions
    means: the number of conversions for an FP64 instruction
    cuda: sm__inst_executed_pipe_xu.sum / max(1, sm__inst_executed_pipe_fp64.sum)

  - name: waits_for_memory
    unit: percent
    means: the share of samples that wait for global or local memory
    cuda: stall_long_scoreboard + stall_lg_throttle + stall_tex_throttle + stall_drain
  - name: waits_for_shared
    unit: percent
    means: the share of samples that wait for shared memory or special functions
    cuda: stall_short_scoreboard + stall_mio_throttle
  - name: waits_for_warps
    unit: percent
    means: the share of samples that wait for other warps
    cuda: stall_barrier + stall_membar + stall_sleeping
  - name: computes
    unit: percent
    means: the share of samples that compute, or wait for arithmetic
    cuda: stall_selected + stall_not_selected + stall_wait + stall_math_pipe_throttle + stall_dispatch_stall

# A rule holds if all its conditions do. A condition has two limits: one for a firm verdict, and one for a weak one.
# Of several rules with one name, the first that can be checked is used.
#
# Only the verdicts of the first of these ranks that has any are given: firm faults, firm roofs, weak faults and
# roofs, symptoms. So a kernel that fills DRAM with bytes that it does not use is not said to be at a roof.
rules:
  - name: short_launches
    kind: fault
    title: Launches too short to matter
    when:
      - {figure: time, at_most: [5000, 7000]}
      - {figure: launches, at_least: [20, 1]}
    evidence: >-
      A launch runs for {time}, and there are {launches}. Making a launch takes the host about as long,
      and the GPU spends much of that time filling and draining.
    advice: Give each launch more work, or fuse it with its neighbours. A graph cuts only the host's part.

  - name: small_grid
    kind: fault
    title: Too small a grid
    when:
      - {figure: sms_used, at_most: [50, 80]}
      - {figure: time, at_least: [7000, 7000]}
    evidence: Its blocks number {blocks}, and the GPU has {sms} multiprocessors, so at most {sms_used} of them work.
    advice: Split the work among several times {sms} blocks, or run other kernels beside it on other streams.

  - name: uncoalesced
    kind: fault
    title: Uncoalesced global memory accesses
    when:
      - {figure: sectors, at_least: [6, 5]}
      - {figure: memory, at_least: [35, 15]}
      - {figure: bytes_used, at_most: [50.5, 70]}
    evidence: >-
      It uses {bytes_used} of the bytes that it moves. A warp's load touches {load_sectors} sectors of 32 bytes,
      and a store {store_sectors}. DRAM is at {dram} of its peak, L2 at {l2} and L1 at {l1}.
    advice: &coalesce >-
      Let neighbouring threads touch neighbouring addresses: swap the indices, keep each field in an array of its
      own, or stage the data in shared memory.
    stalls: &memory_stalls [long_scoreboard, lg_throttle, tex_throttle, drain]

  # The bytes that are used take a pass of their own. But 32 threads that take 16 bytes each need only 16 sectors.
  - name: uncoalesced
    kind: fault
    title: Uncoalesced global memory accesses
    when:
      - {figure: sectors, at_least: [24, 17]}
      - {figure: memory, at_least: [35, 15]}
    evidence: >-
      A warp's load touches {load_sectors} sectors of 32 bytes, and a store {store_sectors}, where 32 floats in a row
      need 4. DRAM is at {dram} of its peak, L2 at {l2} and L1 at {l1}.
    advice: *coalesce
    stalls: *memory_stalls

  - name: bank_conflicts
    kind: fault
    title: Bank conflicts in shared memory
    when:
      - {figure: conflicts, at_least: [45, 25]}
      - {figure: shared, at_least: [40, 20]}
    evidence: Shared memory is at {shared} of its peak, and {conflicts} of those cycles go to conflicts.
    advice: &pad Pad each row of the array by one element, or swizzle the index, so that a warp's threads use different banks.
    stalls: &shared_stalls [short_scoreboard, mio_throttle]

  - name: bank_conflicts
    kind: fault
    title: Bank conflicts in shared memory
    when:
      - {figure: lds_stalled, at_least: [25, 10]}
    evidence: Conflicts stall the local data share for {lds_stalled} of the time.
    advice: *pad

  - name: spills
    kind: fault
    title: Registers spill to local memory
    when:
      - {figure: local, at_least: [5, 2]}
    evidence: >-
      {local} of its instructions load or store local memory, with {registers} registers a thread.
      L1 is at {l1} of its peak, and L2 at {l2}.
    advice: >-
      Relax __launch_bounds__ or -maxrregcount, or keep fewer values live. An array that is indexed at run time
      lies in local memory too; nvcc -Xptxas -v tells the two apart.
    stalls: *memory_stalls

  - name: divergence
    kind: fault
    title: Divergent warps
    when:
      - {figure: lanes, at_most: [55, 70]}
      - {figure: issue, at_least: [30, 10]}
    evidence: An instruction runs on {lanes} of its warp's threads, and the issue slots are at {issue} of their peak.
    advice: >-
      Give the threads of a warp the same branches and trip counts, by sorting or compacting the work.
      Make the block a multiple of the warp.
    stalls: &arithmetic_stalls [selected, not_selected, wait, math_pipe_throttle, dispatch_stall, branch_resolving]

  - name: contended_atomics
    kind: fault
    title: Contended atomics
    when:
      - {figure: atomics, at_least: [20, 8]}
      - {figure: atomics_skew, at_least: [8, 4]}
      - {figure: busiest, at_most: [30, 50]}
    evidence: >-
      One atomic unit of L2 is at {atomics} of its peak, with {atomics_skew} times the load of the average one.
      Nothing else is above {busiest}.
    advice: Add up within the warp or the block first, and issue one atomic for each; or spread them over more addresses.
    stalls: *memory_stalls

  - name: accidental_fp64
    kind: fault
    title: FP64 on data that are floats
    when:
      - {figure: fp64_share, at_least: [10, 4]}
      - {figure: conversions, at_least: [0.3, 0.2]}
      - {figure: fp64_or_converter, at_least: [50, 25]}
    evidence: >-
      {fp64_share} of its instructions are FP64, with {conversions} conversions or special functions for each.
      The unit for those is at {converter} of its peak, and the FP64 unit at {fp64}.
    advice: Write constants as 0.5f, not 0.5, and call sinf for sin and so on. One double promotes the whole expression.
    stalls: [math_pipe_throttle, short_scoreboard, mio_throttle, wait]

  - name: dram_roof
    kind: roof
    title: At the DRAM roof
    when:
      - {figure: dram, at_least: [70, 55]}
    evidence: It moves {dram_rate}, which is {dram} of DRAM's peak.
    advice: Only fewer bytes make it faster. Fuse it with its neighbours, or use a narrower type.
    stalls: *memory_stalls

  - name: tensor_roof
    kind: roof
    title: At the tensor roof
    when:
      - {figure: tensor, at_least: [70, 45]}
    evidence: The tensor cores are at {tensor} of their peak.
    advice: Only fewer operations or a narrower type make it much faster.

  - name: fp64_roof
    kind: roof
    title: At the FP64 roof
    when:
      - {figure: fp64, at_least: [70, 55]}
    evidence: The FP64 unit is at {fp64} of its peak.
    advice: Use floats where they are exact enough. If you meant to, look for constants such as 0.5 that lack an f.
    stalls: *arithmetic_stalls

  - name: special_roof
    kind: roof
    title: At the roof of conversions and special functions
    when:
      - {figure: converter, at_least: [70, 55]}
    evidence: The unit for conversions, exp, sin, roots and reciprocals is at {converter} of its peak.
    advice: Move such calls out of loops, and avoid converting back and forth.
    stalls: *shared_stalls

  - name: l2_roof
    kind: roof
    title: At the L2 roof
    when:
      - {figure: l2, at_least: [70, 55]}
    evidence: The L2 cache is at {l2} of its peak, and DRAM at {dram}.
    advice: Keep data that are used again in registers or in shared memory.
    stalls: *memory_stalls

  # The tensor cores read their operands from shared memory, so a product at their roof keeps it as busy.
  - name: l1_roof
    kind: roof
    title: At the roof of L1 and shared memory
    when:
      - {figure: l1, at_least: [75, 60]}
      - {figure: tensor, at_most: [70, 70]}
    evidence: L1 and shared memory are at {l1} of their peak.
    advice: Keep data that are used again in registers, and load 16 bytes at a time.
    stalls: [short_scoreboard, mio_throttle, lg_throttle, long_scoreboard]

  - name: issue_roof
    kind: roof
    title: At the roof of instructions
    when:
      - {figure: issue, at_least: [70, 55]}
    evidence: The issue slots are at {issue} of their peak.
    advice: Only fewer instructions make it faster. Simplify indices, use vector types, or move products to the tensor cores.
    stalls: *arithmetic_stalls

  - name: few_warps
    kind: symptom
    title: Too few warps to hide its waits
    when:
      - {figure: occupancy, at_most: [25, 40]}
      - {figure: busiest, at_most: [45, 55]}
    evidence: >-
      The occupancy is {occupancy}, where {occupancy_fits} fits, and no unit is above {busiest} of its peak.
    advice: >-
      If more fits, launch more threads. If not, use fewer registers or less shared memory,
      or give each thread independent work.

  - name: memory_waits
    kind: symptom
    title: Waits for global memory
    when:
      - {figure: waits_for_memory, at_least: [50, 30]}
    evidence: In {waits_for_memory} of the samples, a warp waits for global or local memory.
    advice: See that neighbouring threads touch neighbouring addresses, and issue several loads before the first is used.
    stalls: *memory_stalls

  - name: shared_waits
    kind: symptom
    title: Waits for shared memory or special functions
    when:
      - {figure: waits_for_shared, at_least: [50, 30]}
    evidence: In {waits_for_shared} of the samples, a warp waits for shared memory, a conversion or a special function.
    advice: Look at those lines for bank conflicts, for doubles among floats, and for divisions.
    stalls: *shared_stalls

  - name: barrier_waits
    kind: symptom
    title: Waits for other warps
    when:
      - {figure: waits_for_warps, at_least: [50, 30]}
    evidence: In {waits_for_warps} of the samples, a warp waits at a barrier or a fence, or sleeps.
    advice: Even out the work before each barrier, use smaller blocks, or synchronise warps instead of blocks.
    stalls: [barrier, membar, sleeping]

  - name: arithmetic_waits
    kind: symptom
    title: Waits for arithmetic
    when:
      - {figure: computes, at_least: [60, 40]}
    evidence: In {computes} of the samples, a warp computes or waits for arithmetic.
    advice: Cut the instructions at those lines, or break long chains of dependent ones.
    stalls: *arithmetic_stalls

# What the stall reasons mean. Any other is shown by its name.
stalls:
  barrier: waits for its block at a barrier
  branch_resolving: waits for the target of a branch
  dispatch_stall: waits to be dispatched
  drain: has ended, and waits for its stores
  gmma: waits for the tensor cores
  imc_miss: waits for a constant
  lg_throttle: waits for room in the queue of loads and stores
  long_scoreboard: waits for data from global or local memory
  math_pipe_throttle: waits for a busy arithmetic unit
  membar: waits at a memory fence
  mio_throttle: waits for room in the queue for shared memory and special functions
  no_instructions: waits for its instructions to be fetched
  not_selected: is ready, while another warp issues
  selected: issues an instruction
  short_scoreboard: waits for shared memory or a special function
  sleeping: sleeps
  tex_throttle: waits for room in the texture queue
  wait: waits for the result of an earlier instruction
