package io.jccl.internal.topology;

import io.jccl.internal.util.Log;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The orders in which the ranks of one host should pass data from GPU to GPU. */
public final class GpuRings {
    private GpuRings() {}

    /**
     * Returns at least one ring, best first. Each is a permutation of the indices into {@code pciAddresses} that starts
     * with 0, and in which ranks that share a GPU are neighbours. The rings are meant to carry equal shares, so one
     * that has several NVLinks for each hop is there several times; the repeats come last. The same machine and
     * addresses always give the same rings, but ranks from which cgroups hide different GPUs see different machines.
     *
     * @param pciAddresses of each rank's GPU. One may repeat, or be unknown
     */
    public static List<List<Integer>> of(Optional<Machine> topologyFile, boolean verbose, List<String> pciAddresses) {
        Machine machine = ThisMachine.read(
                topologyFile, new Sysfs(Path.of("/")), Nvml.report().including(pciAddresses));
        List<List<Integer>> rings = of(machine, pciAddresses);
        if (verbose) {
            Log.info("JCCL takes the topology from %s, and orders the GPUs %s as %s."
                    .formatted(
                            machine.source(),
                            pciAddresses,
                            rings.stream().distinct().toList()));
        }
        return rings;
    }

    static List<List<Integer>> of(Machine machine, List<String> pciAddresses) {
        if (pciAddresses.isEmpty()) {
            return List.of(List.of());
        }
        List<String> ids = pciAddresses.stream().map(PciAddress::normalize).toList();
        // Where the topology cannot tell, as between the NUMA nodes of one socket, near addresses are the best guess.
        List<String> inUse = ids.stream().distinct().sorted().toList();
        List<GpuInfo> gpus =
                inUse.stream().map(Overlay.withAddresses(machine, inUse)::gpuAt).toList();
        return Rings.search(gpus).orders().stream()
                .map(order -> ranksAlong(order.stream().map(inUse::get).toList(), ids))
                .toList();
    }

    private static List<Integer> ranksAlong(List<String> ring, List<String> gpuOfRank) {
        List<Integer> ranks = new ArrayList<>();
        for (String gpu : ring) {
            IntStream.range(0, gpuOfRank.size())
                    .filter(rank -> gpuOfRank.get(rank).equals(gpu))
                    .forEach(ranks::add);
        }
        Collections.rotate(ranks, -ranks.indexOf(0));
        return List.copyOf(ranks);
    }
}
