package io.jccl.internal.cli.topology;

import io.jccl.internal.cli.topology.Outline.Kind;
import io.jccl.internal.cli.topology.Outline.Row;
import io.jccl.internal.lab.Svg;
import io.jccl.internal.topology.GpuInfo;
import io.jccl.internal.topology.Hop;
import io.jccl.internal.topology.Rings;
import io.jccl.internal.util.Formats;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Draws the report: the PCI tree with NVLinks as arcs beside it, and below it the rings. One thread uses it, once. */
public final class TopologySvg {
    private static final int MARGIN = 20;
    private static final int ROW = 28;
    private static final int INDENT = 24;
    private static final int CHARACTER = 8;
    private static final int HOP = 76;
    private static final String STYLE = """
            text { font: 13px monospace; fill: #222; }
            path { fill: none; stroke: #999; }
            .title { font-weight: bold; }
            .detail { fill: #666; }
            .centred { text-anchor: middle; }
            .pci_node, .unidentified { fill: #e6e6e6; }
            .gpu { fill: #c5e8a8; }
            .adapter { fill: #b9d7f4; }
            .nvlink { stroke: #4c9a10; }
            .pci { stroke: #d2691e; stroke-dasharray: 4 3; }
            """;

    private final TopologyReport report;
    private final Svg svg = Svg.drawing(STYLE);
    /** The middle of the row that is being drawn. */
    private int y = MARGIN + ROW / 2;

    private int width;

    private TopologySvg(TopologyReport report) {
        this.report = report;
    }

    public static String render(TopologyReport report) {
        return new TopologySvg(report).draw();
    }

    private String draw() {
        line("title", report.title());
        drawTree(Outline.of(report.machine()));
        if (report.gpus().size() > 1) {
            line("title", report.ringsTitle());
            TopologyReport.countRepeats(report.rings().orders()).forEach(this::drawRing);
        }
        report.notes().forEach(note -> line("detail", note));
        return svg.toXml(width + MARGIN, y);
    }

    private void drawTree(List<Row> rows) {
        Map<Integer, Integer> lastYAtDepth = new HashMap<>();
        Map<String, Integer> yOfGpu = new HashMap<>();
        int right = MARGIN
                + rows.stream()
                        .mapToInt(row -> row.depth() * INDENT + boxWidth(row.name() + "  " + row.detail()))
                        .reduce(0, Math::max);
        for (Row row : rows) {
            int x = MARGIN + row.depth() * INDENT;
            if (row.depth() > 0) {
                int parentY = lastYAtDepth.getOrDefault(row.depth() - 1, y);
                path("branch", "M%s %sV%sH%s".formatted(x - INDENT / 2, parentY + 11, y, x));
            }
            int boxWidth = row.kind() == Kind.GPU ? right - x : boxWidth(row.name());
            box(x, boxWidth, Formats.lowerCase(row.kind()), row.name());
            text(x + boxWidth(row.name()) + CHARACTER, y, "detail", row.detail());
            lastYAtDepth.put(row.depth(), y);
            if (row.kind() == Kind.GPU) {
                yOfGpu.put(row.name(), y);
            }
            y += ROW;
        }
        drawNvLinks(right, yOfGpu);
        y += ROW / 2;
    }

    /** More links make a thicker line. */
    private void drawNvLinks(int x, Map<String, Integer> yOfGpu) {
        List<GpuInfo> gpus = report.gpus();
        int switchY = (int)
                yOfGpu.values().stream().mapToInt(Integer::intValue).average().orElse(0);
        for (int one = 0; one < gpus.size(); one++) {
            int oneY = yOfGpu.getOrDefault(Outline.gpuName(one), 0);
            int switched = gpus.get(one).nvLinks().switched();
            if (switched > 0) {
                nvLink(switched, "M%s %sL%s %s".formatted(x, oneY, x + 2 * HOP, switchY));
                continue;
            }
            for (int other = 0; other < one; other++) {
                int otherY = yOfGpu.getOrDefault(Outline.gpuName(other), 0);
                int bulge = x + INDENT + Math.abs(oneY - otherY) / 2;
                int links = gpus.get(one).nvLinksTo(gpus.get(other));
                if (links > 0) {
                    nvLink(links, "M%1$s %2$sC%3$s %2$s %3$s %4$s %1$s %4$s".formatted(x, oneY, bulge, otherY));
                    width = Math.max(width, bulge);
                }
            }
        }
        if (gpus.stream().anyMatch(gpu -> gpu.nvLinks().switched() > 0)) {
            text(x + 2 * HOP + CHARACTER, switchY, "title", "NVSwitch");
        }
    }

    private void drawRing(List<Integer> ring, long times) {
        text(MARGIN, y, "detail", times + " x");
        int x = MARGIN + 2 * INDENT;
        for (Hop hop : Rings.hops(ring)) {
            String gpu = String.valueOf(hop.from());
            String kind = hop.nvLinks(report.gpus()) > 0 ? "nvlink" : "pci";
            int start = x + boxWidth(gpu);
            box(x, boxWidth(gpu), "gpu", gpu);
            x += HOP;
            path(kind, "M%s %sH%s".formatted(start, y + 5, x)).set("stroke-width", 2);
            text((start + x) / 2, y - 5, "detail centred", hop.label(report.gpus()));
        }
        box(x, boxWidth("0"), "gpu", String.valueOf(ring.getFirst()));
        y += ROW + ROW / 4;
    }

    private void nvLink(int links, String outline) {
        path("nvlink", outline).set("stroke-width", Math.min(2 * links - 1, 5)).add("title", "NV" + links);
    }

    private void line(String style, String text) {
        text(MARGIN, y, style, text);
        y += ROW;
    }

    private void box(int x, int boxWidth, String style, String label) {
        svg.addRect(style, x, y - 11, boxWidth, 22).set("rx", 4);
        text(x + CHARACTER, y, "label", label);
        width = Math.max(width, x + boxWidth);
    }

    private void text(int x, int middle, String style, String text) {
        svg.addText(style, x, middle + 4, text);
        width = Math.max(width, x + text.length() * CHARACTER);
    }

    private Svg path(String style, String outline) {
        return svg.add("path", "").set("class", style).set("d", outline);
    }

    private static int boxWidth(String label) {
        return (label.length() + 2) * CHARACTER;
    }
}
