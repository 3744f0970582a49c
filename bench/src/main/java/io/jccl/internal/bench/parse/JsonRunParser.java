package io.jccl.internal.bench.parse;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import java.io.IOException;
import java.io.StringReader;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads the JSON of nccl-tests and JCCL. It streams, to know its line and to keep the results of a run that was killed
 * while it wrote. It never looks at {@code env}, where nccl-tests puts every secret. One thread owns it.
 */
final class JsonRunParser {
    private static final int NEWEST_FORMAT = 1;

    /** Gson tells its place only in words. */
    private static final Pattern PLACE = Pattern.compile("at line (?<line>\\d+) column (?<column>\\d+)");

    private final Source source;
    private final JsonReader reader;
    private final RunDraft run = new RunDraft();
    private final JsonFields top = new JsonFields(new JsonObject());
    private int valueLine = 1;

    private JsonRunParser(String text) {
        source = new Source(text);
        reader = new JsonReader(source);
    }

    static RunDraft parse(String file, String text) throws BadFileException {
        JsonRunParser parser = new JsonRunParser(text);
        try {
            parser.readAsFarAsItGoes();
            parser.describeRun();
        } catch (IllegalArgumentException e) {
            throw new BadFileException(file, parser.valueLine, e.getMessage() + ".");
        }
        return parser.run;
    }

    private void readAsFarAsItGoes() {
        try {
            readTop();
        } catch (IOException | JsonParseException e) {
            valueLine = place("line");
            if (!source.exhausted) {
                throw new IllegalArgumentException("the JSON is malformed near column " + place("column"), e);
            }
            run.notes.add("The file is cut short, so the run may have stopped early.");
        }
        if (run.results.isEmpty()) {
            throw new IllegalArgumentException(
                    "the file ends without results. Expected what -J of nccl-tests or of \"jccl bench\" writes");
        }
    }

    private void readTop() throws IOException {
        reader.beginObject();
        while (reader.hasNext()) {
            String name = reader.nextName();
            valueLine = place("line");
            if (name.equals("results")) {
                readResults();
                continue;
            }
            top.object().add(name, JsonParser.parseReader(reader));
            if (name.equals("jccl_format_version") && top.whole(name, 0) > NEWEST_FORMAT) {
                throw new IllegalArgumentException(
                        "jccl_format_version is %s, and this JCCL reads up to %d. Use the newer JCCL that wrote it"
                                .formatted(top.text(name), NEWEST_FORMAT));
            }
            if (name.equals("config")) {
                readConfig(top.fields(name));
            }
        }
        reader.endObject();
        if (reader.peek() != JsonToken.END_DOCUMENT) {
            throw new IllegalArgumentException("more follows the JSON");
        }
    }

    private void readResults() throws IOException {
        if (reader.peek() != JsonToken.BEGIN_ARRAY) {
            throw new IllegalArgumentException("results is not a list");
        }
        reader.beginArray();
        while (reader.hasNext()) {
            valueLine = place("line");
            JsonFields result = JsonFields.of("a result", JsonParser.parseReader(reader));
            // nccl-tests closes the result that it was measuring when it failed.
            if (result.has("out_of_place") || result.has("in_place") || reader.hasNext()) {
                run.results.add(result(result));
            } else {
                run.notes.add("The last result has no times, so the run stopped early.");
            }
        }
        reader.endArray();
    }

    private Result result(JsonFields result) {
        if (!result.has("out_of_place") && !result.has("in_place")) {
            throw new IllegalArgumentException("this result has neither out_of_place nor in_place");
        }
        return new Result(
                Result.amount("size", result.text("size")),
                Result.amount("count", result.text("count")),
                new Operands(result.text("type"), result.text("redop", ""), Operands.root(result.text("root", "-1"))),
                result.text("contender", ""),
                result.has("out_of_place") ? timing(result.fields("out_of_place")) : Timing.ABSENT,
                result.has("in_place") ? timing(result.fields("in_place")) : Timing.ABSENT);
    }

    private Timing timing(JsonFields placement) {
        boolean cpuTime = placement.has("cpu_time");
        if (cpuTime) {
            run.noteCpuTimes();
        }
        return new Timing(
                Timing.figure("time", placement.text(cpuTime ? "cpu_time" : "time")),
                Timing.figure("alg_bw", placement.text("alg_bw")),
                Timing.figure("bus_bw", placement.text("bus_bw")),
                Timing.figure("nwrong", placement.text("nwrong", "N/A")));
    }

    private void readConfig(JsonFields config) {
        run.test = config.text("collective", "");
        run.ranks = config.whole("ranks", Run.UNKNOWN);
        run.hosts = config.whole("hosts", Run.UNKNOWN);
        run.system = config.text("network", "");
        DeviceList devices = new DeviceList();
        JsonArray entries = config.list("devices");
        for (int index = 0; index < entries.size(); index++) {
            JsonFields device = JsonFields.of("a device", entries.get(index));
            devices.add(
                    device.whole("rank", index),
                    device.whole("group", 0),
                    device.text("hostname", ""),
                    device.text("device_info", ""));
        }
        // nccl-tests lists only the first rank of each process.
        int ranksPerProcess = Math.clamp((long) config.whole("nthreads", 1) * config.whole("ngpus", 1), 1, 1 << 20);
        boolean listsEveryRank =
                entries.size() > 1 && JsonFields.of("a device", entries.get(1)).whole("rank", 1) == 1;
        devices.describe(run, listsEveryRank ? 1 : ranksPerProcess);
    }

    private void describeRun() {
        run.simulated = top.text("simulated", "").equals("true");
        if (top.has("jccl_format_version")) {
            run.program = "JCCL " + top.text("jccl_version", "");
        } else if (top.has("nccl_version")) {
            int code = top.whole("nccl_version", 0);
            run.program = "NCCL %d.%d.%d".formatted(code / 10_000, code / 100 % 100, code % 100);
        }
        JsonArray arguments = top.list("args");
        if (run.test.isEmpty() && !arguments.isEmpty() && arguments.get(0).isJsonPrimitive()) {
            String command = arguments.get(0).getAsString();
            run.test = command.contains("_perf") ? command.substring(command.lastIndexOf('/') + 1) : "";
        }
        if (top.fields("out_of_bounds").text("okay", "").equals("false")) {
            run.noteFailedCheck();
        }
        for (JsonElement error : top.list("errors")) {
            if (error.isJsonPrimitive() && !error.getAsString().isBlank()) {
                run.notes.add("Error: " + Text.label(error.getAsString()));
            }
        }
    }

    private int place(String part) {
        Matcher place = PLACE.matcher(reader.toString());
        return place.find() ? Integer.parseInt(place.group(part)) : 1;
    }

    /** Tells a file that ends too soon from one that is malformed, which Gson's exceptions do not. */
    private static final class Source extends StringReader {
        boolean exhausted;

        Source(String text) {
            super(text);
        }

        @Override
        public int read(char[] buffer, int offset, int length) throws IOException {
            int count = super.read(buffer, offset, length);
            exhausted |= count < 0;
            return count;
        }
    }
}
