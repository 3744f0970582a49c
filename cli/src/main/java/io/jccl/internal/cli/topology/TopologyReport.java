package io.jccl.internal.cli.topology;

import io.jccl.internal.topology.AdapterInfo;
import io.jccl.internal.topology.Distance;
import io.jccl.internal.topology.GpuInfo;
import io.jccl.internal.topology.Machine;
import io.jccl.internal.topology.Rings;
import io.jccl.internal.topology.Trees;
import io.jccl.internal.util.Formats;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;

/** A machine, and the rings, trees and nearest adapters that the search finds in it. */
public record TopologyReport(Machine machine, Rings rings, Trees trees, List<AdapterInfo> nearestAdapters) {
    /** A GPU's adapter, and how far it is. */
    record Nearest(AdapterInfo adapter, Distance distance) {}

    public static TopologyReport of(Machine machine) {
        Rings rings = Rings.search(machine.gpus());
        return new TopologyReport(machine, rings, Trees.search(machine.gpus(), rings), machine.nearestAdapters());
    }

    List<GpuInfo> gpus() {
        return machine.gpus();
    }

    Optional<Nearest> nearestTo(int gpu) {
        return nearestAdapters.stream()
                .skip(gpu)
                .findFirst()
                .map(adapter -> new Nearest(adapter, gpus().get(gpu).position().distanceTo(adapter.position())));
    }

    String title() {
        String adapters = Formats.count(machine.adapters().size(), "adapter");
        return Formats.count(gpus().size(), "GPU") + " and " + adapters + ", from " + machine.source();
    }

    String ringsTitle() {
        return heading(rings.orders().size(), "ring", rings.gigabytesPerSecond());
    }

    static String heading(int count, String noun, double gigabytesPerSecond) {
        return Formats.count(count, noun) + ", " + rounded(gigabytesPerSecond) + " GB/s in all";
    }

    List<String> notes() {
        List<String> notes = new ArrayList<>(machine.notes());
        if (!machine.unidentified().isEmpty()) {
            notes.add("The file places %s without a class. Set JCCL_TOPO_FILE on their machine, to see which are GPUs."
                    .formatted(Formats.count(machine.unidentified().size(), "PCI device")));
        }
        return notes;
    }

    /** Returns each distinct ring or tree, and how often it occurs. */
    static Map<List<Integer>, Long> countRepeats(List<List<Integer>> routes) {
        return routes.stream()
                .collect(Collectors.groupingBy(Function.identity(), LinkedHashMap::new, Collectors.counting()));
    }

    static String rounded(double number) {
        return BigDecimal.valueOf(number)
                .setScale(2, RoundingMode.HALF_UP)
                .stripTrailingZeros()
                .toPlainString();
    }
}
