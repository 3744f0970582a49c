package io.jccl.internal.fabric;

import java.util.List;
import java.util.function.Function;

/**
 * A rank's settings for reaching other ranks' GPU buffers.
 *
 * @param disabled whether it must not reach those on other GPUs
 * @param forced whether it acts as if no other rank shared its GPU
 * @param rings turns the PCI addresses of the ranks' GPUs into orders of the ranks, best first
 */
public record PeerAccess(boolean disabled, boolean forced, Function<List<String>, List<List<Integer>>> rings) {}
