package io.jccl.internal.bench.report;

import com.google.gson.Gson;
import com.google.gson.TypeAdapter;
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
import org.jspecify.annotations.Nullable;

/**
 * Writes steps in the JSON trace format that Perfetto opens, with a process for each contender and rank, and a track
 * for each lane. A step's slice starts where the last one ended, so it includes the wait. A nested slice is the work.
 */
public final class Timeline {
    /** A slice of a track if the phase is X, or the name of a process or track if it is M. Times are microseconds. */
    record Event(
            String ph,
            String name,
            int pid,
            int tid,
            @Nullable BigDecimal ts,
            @Nullable BigDecimal dur,
            @Nullable Object args) {}

    record Tile(long tile, long bytes) {}

    private final TypeAdapter<Event> events = new Gson().getAdapter(Event.class);
    private final JsonWriter json;

    // The ids of the process and the track that are being written. Both come from one sequence.
    private int process;
    private int track;

    private Timeline(JsonWriter json) {
        this.json = json;
    }

    /** Takes each contender's spans, those of a lane in order. All contenders start at time 0. */
    public static void write(Path file, Map<String, List<Span>> spansByContender) {
        try (JsonWriter json = new JsonWriter(Files.newBufferedWriter(file))) {
            json.setSerializeNulls(false);
            // A trace may hold a million steps, so its events are written one by one.
            json.beginObject().name("displayTimeUnit").value("ns");
            json.name("traceEvents").beginArray();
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
            process = ++track;
            name("process_name", contender + ": rank " + rank.getKey());
            for (var lane : rank.getValue().entrySet()) {
                track++;
                name("thread_name", "lane " + lane.getKey());
                addLane(lane.getValue(), origin);
            }
        }
    }

    private void addLane(List<Span> spans, double origin) throws IOException {
        long previousEnd = 0;
        for (Span span : spans) {
            long start = Math.round(1e3 * (span.startMicros() - origin));
            long end = Math.round(1e3 * (span.endMicros() - origin));
            slice(span.step(), previousEnd, end, new Tile(span.tile(), span.bytes()));
            if (end > start) {
                slice("work", start, end, null);
            }
            previousEnd = end;
        }
    }

    /** Whole nanoseconds keep a slice from ending, by rounding, after the next has begun. */
    private void slice(String name, long startNanos, long endNanos, @Nullable Tile tile) throws IOException {
        BigDecimal duration = BigDecimal.valueOf(endNanos - startNanos, 3);
        events.write(json, new Event("X", name, process, track, BigDecimal.valueOf(startNanos, 3), duration, tile));
    }

    private void name(String kind, String name) throws IOException {
        events.write(json, new Event("M", kind, process, track, null, null, Map.of("name", name)));
    }
}
