package io.jccl.internal.lab;

import io.jccl.internal.model.StepFormat;
import io.jccl.schedule.Algorithm;
import io.jccl.schedule.Collective;
import io.jccl.schedule.Place;
import io.jccl.schedule.Topology;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;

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

    private final CallGraph call;
    private final IdentityHashMap<StepEvent, Integer> columns = new IdentityHashMap<>();
    private final StringBuilder svg = new StringBuilder();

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

    /** Takes schedules that the {@link Verifier} has proven. */
    public static String of(String title, Algorithm algorithm, Collective collective, Topology topology, int root) {
        return new Drawing(new CallGraph(algorithm, collective, topology, root)).draw(title, topology);
    }

    private String draw(String title, Topology topology) {
        int last = call.events.stream().mapToInt(this::column).max().orElse(0);
        int width = Math.max(LEAST_WIDTH, LEFT + (last + 1) * COLUMN);
        int height = TOP + call.lanes.size() * ROW + 10;
        add(
                "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d'"
                        + " font-family='sans-serif' font-size='12'>",
                width, height);
        add("<marker id='head' viewBox='0 0 8 8' refX='8' refY='4' markerWidth='5' markerHeight='5' orient='auto'>"
                + "<path d='M0 0 L8 4 L0 8 z' fill='#444'/></marker>");
        add("<rect width='%d' height='%d' fill='white'/>", width, height);
        add("<text x='10' y='22' font-size='15' font-weight='bold'>%s</text>", escape(title));
        add("<text x='10' y='42' fill='#555'>Each step shows its chunk. A square reduces, a circle copies, and a thick"
                + " edge writes the output.</text>");
        call.lanes.forEach(lane -> drawRow(lane, topology, width));
        for (StepEvent event : call.events) {
            event.senders.forEach(sender -> drawArrow(sender, event));
        }
        call.events.forEach(this::drawStep);
        return svg + "</svg>";
    }

    private void drawRow(List<StepEvent> lane, Topology topology, int width) {
        StepEvent first = lane.getFirst();
        if (first.rank % 2 == 0) {
            add("<rect y='%d' width='%d' height='%d' fill='#f1f3f5'/>", y(first) - ROW / 2, width, ROW);
        }
        if (first.laneOfRank == 0) {
            boolean sharesHosts = topology.hosts() > 1 && topology.hosts() < topology.size();
            String host = sharesHosts ? ", host " + topology.hostOf(first.rank) : "";
            add("<text x='10' y='%d'>rank %d%s</text>", y(first) + 4, first.rank, host);
        }
    }

    private void drawArrow(StepEvent from, StepEvent to) {
        double length = Math.hypot(x(to) - x(from), y(to) - y(from));
        double share = (length - RADIUS - 2) / length;
        add(
                "<line x1='%d' y1='%d' x2='%.1f' y2='%.1f' stroke='%s' stroke-width='1.5' marker-end='url(#head)'/>",
                x(from),
                y(from),
                x(from) + share * (x(to) - x(from)),
                y(from) + share * (y(to) - y(from)),
                colour(from, 45));
    }

    private void drawStep(StepEvent event) {
        boolean reduces = !event.isSignal() && event.step.sources().size() > 1;
        add("<g><title>%s</title>", escape(StepFormat.of(event.step)));
        add(
                "<rect x='%d' y='%d' width='%d' height='%d' rx='%d' fill='%s' stroke='#222' stroke-width='%s'/>",
                x(event) - RADIUS,
                y(event) - RADIUS,
                2 * RADIUS,
                2 * RADIUS,
                reduces ? 2 : RADIUS,
                colour(event, 80),
                event.step.sinks().contains(Place.Local.OUTPUT) ? "2.5" : "0.5");
        String label = event.isSignal() ? "" : event.chunks[0] + (event.chunks.length > 1 ? "+" : "");
        add("<text x='%d' y='%d' text-anchor='middle' font-size='11'>%s</text></g>", x(event), y(event) + 4, label);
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

    @SuppressWarnings("AnnotateFormatMethod") // The annotation would be a dependency of its own.
    private void add(String pattern, Object... values) {
        svg.append(String.format(Locale.ROOT, pattern, values)).append('\n');
    }

    private static String escape(String text) {
        return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
    }
}
