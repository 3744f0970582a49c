package io.jccl.internal.bench.report;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.jccl.internal.bench.spec.SweepSpec;
import io.jccl.internal.config.Variable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The JSON file of nccl-tests, with a few fields added. It is written when the sweep ends. Rank 0's thread owns it. */
public final class JsonReport implements SweepReport {
    /** Raise it when a field goes or changes its meaning, and keep the old sample among the tests. */
    static final int FORMAT_VERSION = 1;

    private static final int NCCL_TESTS_LAYOUT = 3;

    private final Gson gson = new GsonBuilder()
            .setPrettyPrinting()
            .serializeNulls()
            .disableHtmlEscaping()
            .create();
    private final JsonObject root = new JsonObject();
    private final JsonArray results = new JsonArray();
    private final Path file;
    private int iterations;

    /** If the file exists it is kept, and the report goes to the first free name that ends in .0, .1 and so on. */
    public JsonReport(Path file, List<String> arguments, Map<String, String> environment) {
        this.file = file;
        root.addProperty("version", NCCL_TESTS_LAYOUT);
        root.addProperty("jccl_format_version", FORMAT_VERSION);
        root.addProperty("jccl_version", Release.version());
        root.addProperty("start_time", now());
        root.add("args", gson.toJsonTree(arguments));
        root.add("env", gson.toJsonTree(settingsIn(environment)));
    }

    @Override
    public void begin(SweepSpec plan, RankList roster) {
        iterations = plan.loopOfRound().iterations();
        root.addProperty("simulated", roster.isSimulated());
        root.add("config", JsonParts.config(plan, roster));
        root.add("results", results);
    }

    @Override
    public void add(Row row) {
        results.add(JsonParts.result(row, iterations));
    }

    @Override
    public void end(Summary summary) {
        root.add("out_of_bounds", JsonParts.outOfBounds(summary));
        root.add("average_bus_bandwidth", JsonParts.busBandwidth(summary));
        if (summary.deviceRates() != null) {
            root.add("device_rates", JsonParts.deviceRates(summary.deviceRates()));
        }
        write(List.of());
    }

    @Override
    public void fail(String reason) {
        write(List.of(reason));
    }

    private void write(List<String> errors) {
        root.add("errors", gson.toJsonTree(errors));
        root.addProperty("end_time", now());
        Path free = file;
        for (int suffix = 0; Files.isRegularFile(free); suffix++) {
            free = Path.of(file + "." + suffix);
        }
        try (Writer writer = Files.newBufferedWriter(free)) {
            writer.append(gson.toJson(root)).append('\n');
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write " + free + ": " + e, e);
        }
    }

    /** Goes by a list of names rather than by prefix, since a variable such as NCCL_PLUGIN_TOKEN may be a secret. */
    private static List<String> settingsIn(Map<String, String> environment) {
        return Arrays.stream(Variable.values())
                .filter(variable -> variable != Variable.SECRET)
                .flatMap(variable -> variable.isSharedWithNccl()
                        ? Stream.of(variable.fullName(), "NCCL_" + variable.name())
                        : Stream.of(variable.fullName()))
                .filter(environment::containsKey)
                .map(name -> name + "=" + environment.get(name))
                .sorted()
                .toList();
    }

    private static String now() {
        return Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    }
}
