package io.jccl.internal.cli.topology;

import io.jccl.internal.topology.GpuInfo;
import io.jccl.internal.topology.Hop;
import io.jccl.internal.topology.Rings;
import io.jccl.internal.topology.Trees;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The report as text for a terminal. */
public final class TopologyText {
    private TopologyText() {}

    public static String render(TopologyReport report) {
        List<List<String>> sections = new ArrayList<>();
        sections.add(List.of(report.title()));
        sections.add(columns(Outline.of(report.machine()).stream()
                .map(row -> List.of("  ".repeat(row.depth()) + row.name(), row.detail()))
                .toList()));
        if (!report.gpus().isEmpty()) {
            sections.add(gpuTable(report));
        }
        if (report.gpus().size() > 1) {
            sections.add(rings(report));
            sections.add(trees(report.trees()));
        }
        sections.add(report.notes());
        return sections.stream()
                .filter(lines -> !lines.isEmpty())
                .map(lines -> String.join("\n", lines))
                .collect(Collectors.joining("\n\n"));
    }

    private static List<String> gpuTable(TopologyReport report) {
        List<List<String>> rows = new ArrayList<>(List.of(List.of("GPU", "Nearest adapter", "NVLinks")));
        for (int gpu = 0; gpu < report.gpus().size(); gpu++) {
            String adapter = report.nearestTo(gpu)
                    .map(nearest -> nearest.adapter().name() + " (" + nearest.distance() + ")")
                    .orElse("none");
            rows.add(List.of(String.valueOf(gpu), adapter, nvLinks(report.gpus().get(gpu), report.gpus())));
        }
        return columns(rows);
    }

    private static String nvLinks(GpuInfo gpu, List<GpuInfo> all) {
        if (gpu.nvLinks().switched() > 0) {
            return gpu.nvLinks().switched() + " to NVSwitch";
        }
        String direct = IntStream.range(0, all.size())
                .filter(peer -> gpu.nvLinksTo(all.get(peer)) > 0)
                .mapToObj(peer -> gpu.nvLinksTo(all.get(peer)) + " to " + Outline.gpuName(peer))
                .collect(Collectors.joining(", "));
        return direct.isEmpty() ? "none" : direct;
    }

    private static List<String> rings(TopologyReport report) {
        List<String> lines = new ArrayList<>(List.of(report.ringsTitle()));
        TopologyReport.countRepeats(report.rings().orders()).forEach((ring, times) -> {
            StringBuilder line = new StringBuilder("%4d x  %d".formatted(times, ring.getFirst()));
            for (Hop hop : Rings.hops(ring)) {
                line.append(" -%s- %d".formatted(hop.label(report.gpus()), hop.to()));
            }
            lines.add(line.toString());
        });
        return lines;
    }

    private static List<String> trees(Trees trees) {
        List<String> lines = new ArrayList<>();
        lines.add(TopologyReport.heading(trees.parents().size(), "tree", trees.gigabytesPerSecond()));
        TopologyReport.countRepeats(trees.parents())
                .forEach((parents, times) ->
                        lines.add("%4d x  %s".formatted(times, subtree(parents.indexOf(Trees.ROOT), parents))));
        return lines;
    }

    private static String subtree(int top, List<Integer> parents) {
        List<String> children = Trees.hops(parents).stream()
                .filter(hop -> hop.from() == top)
                .map(hop -> subtree(hop.to(), parents))
                .toList();
        return switch (children.size()) {
            case 0 -> String.valueOf(top);
            case 1 -> top + " > " + children.getFirst();
            default -> top + " > (" + String.join(", ", children) + ")";
        };
    }

    private static List<String> columns(List<List<String>> rows) {
        return rows.stream()
                .map(row -> IntStream.range(0, row.size())
                        .mapToObj(column -> ("%-" + width(rows, column) + "s").formatted(row.get(column)))
                        .collect(Collectors.joining("  "))
                        .stripTrailing())
                .toList();
    }

    private static int width(List<List<String>> rows, int column) {
        return rows.stream().mapToInt(row -> row.get(column).length()).reduce(1, Math::max);
    }
}
