package io.jccl.internal.bench.report;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import io.jccl.internal.bench.spec.SweepSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.function.Consumer;

/** The JSON file of nccl-tests, with a few fields added. It is written when the sweep ends. Rank 0's thread owns it. */
public class JsonReport implements SweepReport {
    /** Raise it when a field is removed or changes its meaning, and keep the old sample among the tests. */
    public static final int FORMAT_VERSION = 1;

    private final Gson gson = new GsonBuilder()
            .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
            .setPrettyPrinting()
            .serializeSpecialFloatingPointValues()
            .disableHtmlEscaping()
            .create();
    private final Consumer<String> output;
    private final ResultJson json = new ResultJson();
    private int iterations;

    /** If the file exists it is kept, and the report goes to the first free name that ends in .0, .1 and so on. */
    public JsonReport(Path file, List<String> arguments, List<String> settings) {
        this(text -> save(file, text), arguments, settings);
    }

    protected JsonReport(Consumer<String> output, List<String> arguments, List<String> settings) {
        this.output = output;
        json.startTime = now();
        json.args = arguments;
        json.env = settings;
    }

    @Override
    public void begin(SweepSpec sweep, RankList ranks) {
        iterations = sweep.loopOfRound().iterations();
        json.simulated = ranks.isSimulated();
        json.config = ResultJson.Config.of(sweep, ranks);
    }

    @Override
    public void add(Row row) {
        json.results.add(ResultJson.Entry.of(row, iterations));
    }

    @Override
    public void end(Summary summary) {
        Object okay = summary.requiredBusBandwidth().isPresent() ? summary.isFastEnough() : "unchecked";
        json.outOfBounds = new ResultJson.OutOfBounds(summary.wrong(), summary.wrong() == 0);
        json.averageBusBandwidth = new ResultJson.Bandwidth(summary.busBandwidth(), okay);
        json.deviceRates = summary.deviceRates();
        write();
    }

    @Override
    public void fail(String reason) {
        json.errors = List.of(reason);
        write();
    }

    private void write() {
        json.endTime = now();
        output.accept(gson.toJson(json));
    }

    private static void save(Path file, String text) {
        Path free = file;
        for (int suffix = 0; Files.isRegularFile(free); suffix++) {
            free = Path.of(file + "." + suffix);
        }
        try {
            Files.writeString(free, text + "\n");
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write " + free + ": " + e, e);
        }
    }

    private static String now() {
        return Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    }
}
