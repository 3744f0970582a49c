package io.jccl.internal.lab.sim;

/**
 * The costs other than the wires' rates. The times are in microseconds.
 *
 * @param latency the latency of a message between nodes
 * @param localLatency the latency of a message within a node
 * @param gap the least time between two messages on an adapter
 * @param overhead the fixed cost of a call, such as a kernel's launch
 * @param reductionRate the GB/s at which a rank adds one source to another; infinite if that is free
 */
public record Costs(double latency, double localLatency, double gap, double overhead, double reductionRate) {}
