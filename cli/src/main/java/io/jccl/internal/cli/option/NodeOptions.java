package io.jccl.internal.cli.option;

import io.jccl.internal.lab.sim.Preset;
import io.jccl.internal.lab.sim.SimulatedNode;
import io.jccl.internal.model.Tiling;
import io.jccl.internal.topology.TopologyFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how many ranks a simulated or explained job has, and on what nodes. */
public final class NodeOptions {
    private static final int MOST_RANKS = 1 << 17;
    private static final double USUAL_BANDWIDTH = 12.5;

    /** The identical nodes of one job. */
    public record Nodes(SimulatedNode node, int count) {}

    @Option(
            names = "--ranks",
            paramLabel = "N",
            split = ",",
            converter = Converters.Positive.class,
            description = "The number of ranks. Each has its own node, unless --nodes or --topology is given.")
    private List<Integer> ranks = List.of();

    @Option(
            names = "--nodes",
            paramLabel = "N",
            split = ",",
            converter = Converters.Positive.class,
            description = "The number of nodes.")
    private List<Integer> nodes = List.of();

    @Option(
            names = "--topology",
            paramLabel = "FILE|PRESET",
            description = "The kind of node: a file as for jccl topo, or dgx1, a100, h100 or iwarp40.")
    public @Nullable String topology;

    public Preset preset() {
        if (topology == null) {
            return new Preset(SimulatedNode.plain(1, USUAL_BANDWIDTH), Preset.PLAIN_COSTS, Tiling.DEFAULT_SLOT_BYTES);
        }
        String name = topology;
        return Preset.named(name.toLowerCase(Locale.ROOT)).orElseGet(() -> {
            if (!Files.exists(Path.of(name))) {
                throw new IllegalArgumentException(
                        "%s is neither a file nor a preset (%s).".formatted(name, String.join(", ", Preset.NAMES)));
            }
            return Preset.of(TopologyFile.read(name));
        });
    }

    /** Returns a job for each number in the lists. */
    public List<Nodes> jobs(SimulatedNode node) {
        if (ranks.isEmpty() && nodes.isEmpty() && !node.hasGpus()) {
            throw new IllegalArgumentException("Say how large the job is, with --ranks or --nodes.");
        } else if (ranks.size() > 1 && nodes.size() > 1) {
            throw new IllegalArgumentException("Give a list for --ranks or for --nodes, not for both.");
        }
        if (ranks.isEmpty()) {
            return (nodes.isEmpty() ? List.of(1) : nodes)
                    .stream()
                            .map(count -> spread(node, (long) count * node.ranks(), count))
                            .toList();
        }
        return ranks.stream()
                .flatMap(size -> (nodes.isEmpty() ? List.of(Math.ceilDiv(size, node.ranks())) : nodes)
                        .stream().map(count -> spread(node, size, count)))
                .toList();
    }

    private static Nodes spread(SimulatedNode node, long size, int count) {
        if (size > MOST_RANKS) {
            throw new IllegalArgumentException("That is %d ranks, and the limit is %d.".formatted(size, MOST_RANKS));
        } else if (size % count != 0) {
            throw new IllegalArgumentException("%d ranks do not spread evenly over %d nodes.".formatted(size, count));
        }
        return new Nodes(node.withRanks((int) (size / count)), count);
    }
}
