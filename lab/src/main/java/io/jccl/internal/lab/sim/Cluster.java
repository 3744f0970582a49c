package io.jccl.internal.lab.sim;

import io.jccl.schedule.Topology;
import java.util.Map;

/**
 * Equal nodes on a network. Ranks fill the nodes in order, and nodes the switches.
 *
 * @param slowRanks by rank, the microseconds that each of its steps takes longer
 * @param slowNodes by node, the rate of each of its adapters
 */
public record Cluster(
        SimulatedNode node,
        int nodes,
        Costs costs,
        Switches switches,
        int slotBytes,
        Map<Integer, Double> slowRanks,
        Map<Integer, Double> slowNodes) {

    /**
     * The lower of two levels of switches.
     *
     * @param oversubscription what the nodes of a switch can send, over what it can pass upwards
     */
    public record Switches(int nodesEach, double oversubscription) {}

    public int ranks() {
        return nodes * node.ranks();
    }

    public Topology topology() {
        return node.times(nodes);
    }

    double uplinkRate() {
        double eachNode =
                node.adapterRates().stream().mapToDouble(Double::doubleValue).sum();
        return switches.nodesEach * eachNode / switches.oversubscription;
    }
}
