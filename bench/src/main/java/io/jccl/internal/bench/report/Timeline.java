package io.jccl.internal.bench.report;

import com.google.gson.stream.JsonWriter;
import io.jccl.internal.model.Span;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Writes steps in the JSON trace format that Perfetto opens: a process for each contender and rank, and a track for
 * each lane. A step's slice begins where the one before it ended, so it holds the wait, and within it lies its work.
 */
public final class Timeline {
    private record Track(int process, int lane) {}

    private final JsonWriter json;
    private int lastId;

    private Timeline(JsonWriter json) {
        this.json = json;
    }

    /** Takes each contender's spans, those of a lane in order. All contenders start at time 0. */
    public static void write(Path file, Map<String, List<Span>> spansByContender) {
        try (JsonWriter json = new JsonWriter(Files.newBufferedWriter(file))) {
            json.beginObject()
                    .name("displayTimeUnit")
                    .value("ns")
                    .name("traceEvents")
                    .beginArray();
            Timeline timeline = new Timeline(json);
            for (var contender : spansByContender.entrySet()) {
                timeline.add(contender.getKey(), contender.getValue());
            }
            json.endArray().endObject();
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write " + file + ": " + e, e);
        }
    }

    private void add(String contender, List<Span> spans) throws IOException {
        double origin = spans.stream().mapToDouble(Span::startMicros).min().orElse(0);
        var byRankAndLane = spans.stream()
                .collect(Collectors.groupingBy(
                        Span::rank,
                        TreeMap::new,
                        Collectors.groupingBy(Span::lane, TreeMap::new, Collectors.toList())));
        for (var rank : byRankAndLane.entrySet()) {
            int process = ++lastId;
            name(new Track(process, process), "process_name", contender + ": rank " + rank.getKey());
            for (var lane : rank.getValue().entrySet()) {
                Track track = new Track(process, ++lastId);
                name(track, "thread_name", "lane " + lane.getKey());
                addLane(track, lane.getValue(), origin);
            }
        }
    }

    private void addLane(Track track, List<Span> spans, double origin) throws IOException {
        long previousEnd = 0;
        for (Span span : spans) {
            long start = Math.round(1e3 * (span.startMicros() - origin));
            long end = Math.round(1e3 * (span.endMicros() - origin));
            slice(track, span.step(), previousEnd, end);
            json.name("args")
                    .beginObject()
                    .name("tile")
                    .value(span.tile())
                    .name("bytes")
                    .value(span.bytes());
            json.endObject().endObject();
            if (end > start) {
                slice(track, "work", start, end);
                json.endObject();
            }
            previousEnd = end;
        }
    }

    /** Whole nanoseconds keep a slice from ending, by rounding, after the next has begun. */
    private void slice(Track track, String name, long startNanos, long endNanos) throws IOException {
        begin(track, "X", name);
        json.name("ts").value(BigDecimal.valueOf(startNanos, 3));
        json.name("dur").value(BigDecimal.valueOf(endNanos - startNanos, 3));
    }

    private void name(Track track, String kind, String name) throws IOException {
        begin(track, "M", kind);
        json.name("args").beginObject().name("name").value(name).endObject().endObject();
    }

    private void begin(Track track, String phase, String name) throws IOException {
        json.beginObject().name("ph").value(phase).name("name").value(name);
        json.name("pid").value(track.process).name("tid").value(track.lane);
    }
}
