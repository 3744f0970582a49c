package io.jccl.internal.lab;

import io.jccl.internal.model.StepFormat;
import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Collective;
import io.jccl.schedule.Place;
import io.jccl.schedule.Topology;
import java.util.IdentityHashMap;
import java.util.List;

/**
 * Draws the steps of one tile as SVG: a row for each lane, a column for each hop of the longest chain of steps, and an
 * arrow for each message. One thread uses it, once.
 */
public final class Drawing {
    private static final int LEFT = 150;
    private static final int TOP = 70;
    private static final int COLUMN = 64;
    private static final int ROW = 36;
    private static final int RADIUS = 11;
    private static final int LEAST_WIDTH = 720;
    private static final String STYLE = """
            text { font: 12px sans-serif; }
            line { stroke-width: 1.5; marker-end: url(#head); }
            .title { font-size: 15px; font-weight: bold; }
            .legend { fill: #555; }
            .stripe { fill: #f1f3f5; }
            .step { stroke: #222; stroke-width: 0.5; }
            .output { stroke-width: 2.5; }
            .chunk { font-size: 11px; text-anchor: middle; }
            """;
    private static final String LEGEND =
            "Each step shows its chunk. A square reduces, a circle copies, and a thick edge writes the output.";

    private final CallGraph call;
    private final IdentityHashMap<StepEvent, Integer> columns = new IdentityHashMap<>();
    private final Svg svg = Svg.drawing(STYLE);

    private Drawing(CallGraph call) {
        this.call = call;
        SlotQueue.connect(call);
        for (StepEvent event : ProgressCheck.run(call)) {
            int column =
                    event.index == 0 ? 0 : column(call.lanes.get(event.lane).get(event.index - 1)) + 1;
            for (StepEvent sender : event.senders) {
                column = Math.max(column, column(sender) + 1);
            }
            columns.put(event, column);
        }
    }

    /** Returns the drawing. The {@link Verifier} must have proven the schedules. */
    public static String of(String title, Algorithm algorithm, Collective collective, Topology topology, int root) {
        return new Drawing(new CallGraph(algorithm, collective, topology, root)).draw(title, topology);
    }

    private String draw(String title, Topology topology) {
        int last = call.events.stream().mapToInt(this::column).max().orElse(0);
        int width = Math.max(LEAST_WIDTH, LEFT + (last + 1) * COLUMN);
        Svg head = svg.add("marker", "")
                .set("id", "head")
                .set("viewBox", "-8 -4 8 8")
                .set("orient", "auto");
        head.set("markerWidth", 5).set("markerHeight", 5);
        head.add("path", "").set("d", "M-8 -4L0 0L-8 4z").set("fill", "#444");
        svg.addText("title", 10, 22, title);
        svg.addText("legend", 10, 42, LEGEND);
        call.lanes.forEach(lane -> drawRow(lane, topology, width));
        for (StepEvent event : call.events) {
            event.senders.forEach(sender -> drawArrow(sender, event));
        }
        call.events.forEach(this::drawStep);
        return svg.toXml(width, TOP + call.lanes.size() * ROW + 10);
    }

    private void drawRow(List<StepEvent> lane, Topology topology, int width) {
        StepEvent first = lane.getFirst();
        if (first.rank % 2 == 0) {
            svg.addRect("stripe", 0, y(first) - ROW / 2, width, ROW);
        }
        if (first.laneOfRank == 0) {
            boolean sharesHosts = topology.hosts() > 1 && topology.hosts() < topology.size();
            String host = sharesHosts ? ", host " + topology.hostOf(first.rank) : "";
            svg.addText("rank", 10, y(first) + 4, "rank " + first.rank + host);
        }
    }

    private void drawArrow(StepEvent from, StepEvent to) {
        double length = Math.hypot(x(to) - x(from), y(to) - y(from));
        double share = (length - RADIUS - 2) / length;
        Svg line = svg.add("line", "").set("stroke", colour(from, 45));
        line.set("x1", x(from)).set("x2", x(from) + Math.round(share * (x(to) - x(from))));
        line.set("y1", y(from)).set("y2", y(from) + Math.round(share * (y(to) - y(from))));
    }

    private void drawStep(StepEvent event) {
        boolean reduces = !event.isSignal() && event.step.sources().size() > 1;
        String style = event.step.sinks().contains(Place.Local.OUTPUT) ? "step output" : "step";
        String label = event.isSignal() ? "" : event.chunks[0] + (event.chunks.length > 1 ? "+" : "");
        Svg group = svg.add("g", "");
        group.add("title", StepFormat.of(event.step));
        group.addRect(style, x(event) - RADIUS, y(event) - RADIUS, 2 * RADIUS, 2 * RADIUS)
                .set("rx", reduces ? 2 : RADIUS)
                .set("fill", colour(event, 80));
        group.addText("chunk", x(event), y(event) + 4, label);
    }

    private String colour(StepEvent event, int lightness) {
        return event.isSignal()
                ? "#999"
                : "hsl(%s, 65%%, %s%%)".formatted((210 + 360 * event.chunks[0] / call.chunks) % 360, lightness);
    }

    private int column(StepEvent event) {
        return columns.getOrDefault(event, 0);
    }

    private int x(StepEvent event) {
        return LEFT + column(event) * COLUMN;
    }

    private static int y(StepEvent event) {
        return TOP + event.lane * ROW + ROW / 2;
    }
}
