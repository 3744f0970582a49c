package io.jccl.internal.cli.option;

import io.jccl.internal.lab.sim.Cluster;
import io.jccl.internal.lab.sim.Costs;
import io.jccl.internal.lab.sim.Preset;
import io.jccl.internal.lab.sim.SimulatedNode;
import io.jccl.internal.util.Units;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that describe a simulated network, beyond its nodes. */
public final class NetworkOptions {
    @Option(
            names = "--latency",
            paramLabel = "TIME",
            description = "The latency between nodes. Default: 5us, or the preset's.")
    private @Nullable String latency;

    @Option(
            names = "--bandwidth",
            paramLabel = "RATE",
            description = "The rate of each adapter, in each direction. Default: 100Gbit, or the topology's.")
    private @Nullable String bandwidth;

    @Option(
            names = "--reduce-rate",
            paramLabel = "RATE",
            description = "The rate at which a rank reduces, as in 10GB/s. Default: free, or the preset's.")
    private @Nullable String reductionRate;

    @Option(
            names = "--slot-bytes",
            paramLabel = "SIZE",
            description = "The size of a slot, as JCCL_SLOT_BYTES. Default: 256K, or 16M on GPUs.")
    private @Nullable String slotBytes;

    @Option(
            names = "--oversubscription",
            paramLabel = "RATIO",
            description = "The oversubscription of each switch's uplink, as in 4 or 3:2. Default: 1.")
    private String oversubscription = "1";

    @Option(
            names = "--nodes-per-switch",
            paramLabel = "N",
            converter = Converters.Positive.class,
            description = "The nodes on each leaf switch. Default: 16.")
    private int nodesPerSwitch = 16;

    @Option(names = "--slow-rank", paramLabel = "RANK=TIME", description = "Make each step of RANK take TIME longer.")
    private Map<Integer, String> slowRanks = new TreeMap<>();

    @Option(names = "--slow-link", paramLabel = "NODE=RATE", description = "Give the adapters of NODE this RATE.")
    private Map<Integer, String> slowNodes = new TreeMap<>();

    public Cluster cluster(Preset preset, NodeOptions.Nodes nodes) {
        SimulatedNode node =
                bandwidth == null ? nodes.node() : nodes.node().withAdapterRate(Units.parseRate(bandwidth));
        if (nodes.count() > 1 && !node.knowsAdapterRate()) {
            throw new IllegalArgumentException("The topology does not say how fast its adapters are. Add --bandwidth.");
        }
        Costs usual = preset.costs();
        return new Cluster(
                node,
                nodes.count(),
                new Costs(
                        latency == null ? usual.latency() : Units.parseMicros(latency),
                        usual.localLatency(),
                        usual.gap(),
                        usual.overhead(),
                        reductionRate == null ? usual.reductionRate() : Units.parseRate(reductionRate)),
                new Cluster.Switches(nodesPerSwitch, Units.parseRatio(oversubscription)),
                slotBytes == null ? preset.slotBytes() : slotBytes(slotBytes),
                read(slowRanks, Units::parseMicros, "rank", nodes.count() * node.ranks()),
                read(slowNodes, Units::parseRate, "node", nodes.count()));
    }

    private static int slotBytes(String text) {
        long bytes = Units.parseBytes(text);
        if (bytes < 1 << 12 || bytes > 1 << 30) {
            throw new IllegalArgumentException("--slot-bytes is " + text + ". Write a size from 4K to 1G.");
        }
        return (int) bytes;
    }

    private static Map<Integer, Double> read(
            Map<Integer, String> given, Function<String, Double> parser, String thing, int count) {
        Map<Integer, Double> values = new TreeMap<>();
        given.forEach((number, text) -> {
            if (number < 0 || number >= count) {
                throw new IllegalArgumentException(
                        "The slow %s is %d, but the %ss are 0 to %d.".formatted(thing, number, thing, count - 1));
            }
            values.put(number, parser.apply(text));
        });
        return values;
    }
}
