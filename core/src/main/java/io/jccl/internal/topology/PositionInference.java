package io.jccl.internal.topology;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Rebuilds a PCI tree from the distances of its devices, by splitting them into ever nearer groups. One thread uses it,
 * once.
 */
final class PositionInference {
    private static final List<Distance> LEVELS = List.of(Distance.NODE, Distance.PHB, Distance.PXB, Distance.PIX);

    /** The distance of two different devices, if it is known. */
    interface Distances {
        Optional<Distance> between(int one, int other);
    }

    private final Distances distances;
    private final List<List<PciNode>> ancestorsOfDevice = new ArrayList<>();
    private int numaNodes;
    private int hostBridges;
    private int switches;

    private PositionInference(int devices, Distances distances) {
        this.distances = distances;
        IntStream.range(0, devices).forEach(_ -> ancestorsOfDevice.add(new ArrayList<>()));
    }

    static List<Position> of(int devices, Distances distances) {
        PositionInference inference = new PositionInference(devices, distances);
        inference.split(IntStream.range(0, devices).boxed().toList(), 0);
        return inference.ancestorsOfDevice.stream()
                .map(ancestors -> new Position(ancestors, Bandwidths.UNKNOWN_PCI))
                .toList();
    }

    private void split(List<Integer> devices, int depth) {
        Distance level = LEVELS.get(depth);
        for (List<Integer> group : groups(devices, level)) {
            if (level == Distance.NODE || anyPairIs(level, group)) {
                PciNode node = newNode(level);
                group.forEach(device -> ancestorsOfDevice.get(device).add(node));
            }
            if (depth + 1 < LEVELS.size()) {
                split(group, depth + 1);
            }
        }
    }

    private List<List<Integer>> groups(List<Integer> devices, Distance level) {
        List<List<Integer>> groups = new ArrayList<>();
        List<Integer> left = new ArrayList<>(devices);
        while (!left.isEmpty()) {
            List<Integer> group = new ArrayList<>(List.of(left.removeFirst()));
            // Two GPUs may be known to be near only through an adapter that is near both.
            for (int member = 0; member < group.size(); member++) {
                for (Integer device : List.copyOf(left)) {
                    if (isNear(device, group.get(member), level) && isFarFromNone(device, group, level)) {
                        left.remove(/* element */ device);
                        group.add(device);
                    }
                }
            }
            groups.add(group.stream().sorted().toList());
        }
        return groups;
    }

    /** With nothing to tell them apart, devices are taken to be on one NUMA node, but no nearer. */
    private boolean isNear(int one, int other, Distance level) {
        return distances.between(one, other).orElse(Distance.NODE).isWithin(level);
    }

    private boolean isFarFromNone(int device, List<Integer> group, Distance level) {
        return group.stream()
                .allMatch(member ->
                        distances.between(device, member).orElse(level).isWithin(level));
    }

    private boolean anyPairIs(Distance level, List<Integer> group) {
        return group.stream()
                .anyMatch(one -> group.stream()
                        .anyMatch(other ->
                                one < other && distances.between(one, other).equals(Optional.of(level))));
    }

    private PciNode newNode(Distance level) {
        return switch (level) {
            case NODE -> PciNode.numaNode(numaNodes++, level, Bandwidths.UNKNOWN_INTERCONNECT);
            case PHB -> new PciNode("Host bridge " + hostBridges++, level, PciNode.UNLIMITED);
            default -> new PciNode("PCI switch " + switches++, level, Bandwidths.UNKNOWN_PCI);
        };
    }
}
