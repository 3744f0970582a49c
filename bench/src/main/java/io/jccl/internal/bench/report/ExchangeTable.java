package io.jccl.internal.bench.report;

import io.jccl.internal.bench.spec.PointToPointSpec;
import io.jccl.internal.bench.spec.PointToPointSpec.Pattern;
import java.io.PrintStream;
import java.util.Locale;
import java.util.stream.DoubleStream;

/** The table of a point-to-point benchmark. Its first two columns are those of OSU's. */
public record ExchangeTable(PointToPointSpec exchange, PrintStream out) {
    private static final String ROW = "%12s  %10s  %10s  %10s  %10s  %10s  %10s  %8s  %7s";
    private static final int FIGURE_WIDTH = 10;

    public void begin(RankList roster) {
        String memory = switch (exchange.memory().kind()) {
            case OWN -> "the caller's own";
            case ALLOCATED -> "from allocate";
            case DEVICE -> "on " + roster.members().getFirst().deviceName();
        };
        String what = exchange.pattern() == Pattern.LATENCY
                ? "half a round trip, in microseconds"
                : "MB/s, over windows of " + exchange.window() + " messages";
        out.println("# JCCL " + exchange.pattern().name().toLowerCase(Locale.ROOT) + ": " + what);
        out.println("# " + roster.summary() + ", buffers: " + memory);
        String names = Figures.format(ROW, "size (B)", "mean", "best", "p50", "p90", "p99", "worst", "iters", "#wrong");
        out.println("#" + names.substring(1));
    }

    /** Takes the microseconds of each iteration. A percentile is of those, so in bandwidth a higher one is lower. */
    public void add(long bytes, Samples micros, long wrong) {
        String[] figures = DoubleStream.of(
                        micros.mean(),
                        micros.min(),
                        micros.median(),
                        micros.percentile(90),
                        micros.percentile(99),
                        micros.max())
                .map(time -> time / exchange.messages())
                .map(each -> exchange.pattern() == Pattern.LATENCY ? each : bytes / each)
                .mapToObj(figure -> Figures.fit(figure, FIGURE_WIDTH))
                .toArray(String[]::new);
        long iterations = micros.inOrder().count();
        out.println(Figures.format(
                ROW, bytes, figures[0], figures[1], figures[2], figures[3], figures[4], figures[5], iterations, wrong));
    }
}
