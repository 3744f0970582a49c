package io.jccl.internal.topology;

import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Makes what {@code nvidia-smi topo -m} would print. */
final class Tables {
    private Tables() {}

    /** Asks for each cell with the lower index first. */
    static String text(int gpus, BiFunction<Integer, Integer, String> cell) {
        StringBuilder text = new StringBuilder(
                IntStream.range(0, gpus).mapToObj(gpu -> "\tGPU" + gpu).collect(Collectors.joining()));
        for (int row = 0; row < gpus; row++) {
            text.append("\nGPU").append(row);
            for (int column = 0; column < gpus; column++) {
                text.append('\t')
                        .append(row == column ? " X " : cell.apply(Math.min(row, column), Math.max(row, column)));
            }
        }
        return text + "\n";
    }

    static Machine machine(int gpus, BiFunction<Integer, Integer, String> cell) {
        return TopologyFile.parse("table", text(gpus, cell));
    }

    /** A cube whose edges are NVLinks, doubled along two of its three axes. */
    static String cube(int one, int other) {
        return switch (one ^ other) {
            case 1, 2 -> "NV2";
            case 4 -> "NV1";
            default -> one / 4 == other / 4 ? "PHB" : "SYS";
        };
    }
}
