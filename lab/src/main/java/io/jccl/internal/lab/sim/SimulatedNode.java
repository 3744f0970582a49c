package io.jccl.internal.lab.sim;

import io.jccl.internal.topology.AdapterInfo;
import io.jccl.internal.topology.Edge;
import io.jccl.internal.topology.GpuInfo;
import io.jccl.internal.topology.Machine;
import io.jccl.internal.topology.Rings;
import io.jccl.schedule.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalDouble;
import java.util.stream.IntStream;

/**
 * What each node of a cluster is like: the routes from its ranks to each other and to the network.
 *
 * @param gpus each rank's GPU, or none at all
 * @param adapters each rank's adapter, or none at all
 * @param adapterRate overrides the adapters' own rates
 */
public record SimulatedNode(int ranks, List<GpuInfo> gpus, List<AdapterInfo> adapters, OptionalDouble adapterRate) {
    private static final String NETWORK = "network";
    private static final Edge SHARED_MEMORY = new Edge("ranks", "ranks", 20);

    /** Returns a node whose ranks share its memory and its one adapter. */
    public static SimulatedNode plain(int ranks, double adapterRate) {
        return new SimulatedNode(ranks, List.of(), List.of(), OptionalDouble.of(adapterRate));
    }

    /** Returns a node with a rank on each GPU, numbered along the best ring. Each uses its nearest adapter. */
    public static SimulatedNode of(Machine machine) {
        if (machine.gpus().isEmpty()) {
            throw new IllegalArgumentException(machine.source() + " has no GPU that it names as one, and so no rank.");
        }
        List<Integer> order = Rings.search(machine.gpus()).orders().getFirst();
        List<AdapterInfo> nearest = machine.nearestAdapters();
        return new SimulatedNode(
                order.size(),
                order.stream().map(machine.gpus()::get).toList(),
                nearest.isEmpty() ? nearest : order.stream().map(nearest::get).toList(),
                OptionalDouble.empty());
    }

    /** Returns the same node with adapters of another rate. One that had none gets one. */
    public SimulatedNode withAdapterRate(double rate) {
        return new SimulatedNode(ranks, gpus, adapters, OptionalDouble.of(rate));
    }

    /** Returns the same node with {@code count} ranks, which take its first GPUs if it has any. */
    public SimulatedNode withRanks(int count) {
        if (hasGpus() && count > gpus.size()) {
            throw new IllegalArgumentException(
                    "A node would have %d ranks, but it has %d GPUs.".formatted(count, gpus.size()));
        }
        return new SimulatedNode(count, gpus, adapters, adapterRate);
    }

    /** Returns the topology of a cluster of {@code count} such nodes. */
    public Topology times(int count) {
        return Topology.of(
                IntStream.range(0, count * ranks).mapToObj(rank -> rank / ranks).toList());
    }

    public boolean hasGpus() {
        return !gpus.isEmpty();
    }

    public boolean knowsAdapterRate() {
        return adapterRate.isPresent()
                || (!adapters.isEmpty() && adapters.stream().allMatch(AdapterInfo::hasKnownSpeed));
    }

    /** Returns the rate of each adapter that a rank uses. */
    public List<Double> adapterRates() {
        return IntStream.range(0, ranks)
                .mapToObj(rank -> toNetwork(rank).getLast())
                .distinct()
                .map(Edge::gigabytesPerSecond)
                .toList();
    }

    List<Edge> between(int from, int to) {
        return hasGpus() ? gpus.get(from).routeTo(gpus.get(to)) : List.of(SHARED_MEMORY);
    }

    /** Returns a rank's route to the network. The last edge is the adapter's cable. */
    List<Edge> toNetwork(int rank) {
        if (adapters.isEmpty()) {
            return List.of(new Edge("adapter", NETWORK, adapterRate.orElseThrow()));
        }
        AdapterInfo adapter = adapters.get(rank);
        List<Edge> route = new ArrayList<>(gpus.get(rank).routeTo(adapter));
        route.add(new Edge(adapter.name(), NETWORK, adapterRate.orElse(adapter.gigabytesPerSecond())));
        return route;
    }
}
