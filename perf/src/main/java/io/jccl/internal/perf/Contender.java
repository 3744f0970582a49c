package io.jccl.internal.perf;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.DataType;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongToDoubleFunction;

/** JCCL's ranks in {@code perf/compare}. {@code contenders.py} describes the requests that they serve. */
public final class Contender {
    private static final int PAGE_BYTES = 4096;

    private final Communicator comm;
    private final long largestBytes;
    private final Map<String, MemorySegment> memories = new HashMap<>();

    private Contender(Communicator comm, long largestBytes) {
        this.comm = comm;
        this.largestBytes = largestBytes;
    }

    /** Takes the folder of the pipes, and the largest size. */
    public static void main(String[] arguments) throws IOException {
        try (Communicator comm = Communicator.fromEnvironment();
                BufferedReader requests = Files.newBufferedReader(Path.of(arguments[0], "requests" + comm.rank()));
                Writer answers = Files.newBufferedWriter(Path.of(arguments[0], "answers" + comm.rank()))) {
            Contender contender = new Contender(comm, Long.parseLong(arguments[1]));
            for (String line = requests.readLine(); line != null; line = requests.readLine()) {
                answers.append(contender.serve(line.split(" ", -1)) + "\n").flush();
            }
        }
    }

    private double serve(String[] request) {
        long bytes = Long.parseLong(request[1]);
        DataType type = DataType.valueOf(request[6].toUpperCase(Locale.ROOT));
        CommBuffer input = CommBuffer.of(memory("input", request[5]).asSlice(0, bytes), type);
        CommBuffer output = CommBuffer.of(memory("output", request[5]).asSlice(0, bytes), type);
        Trial trial = new Trial(comm, Trial.Call.valueOf(request[0].toUpperCase(Locale.ROOT)), input, output);
        long iterations = Long.parseLong(request[3]);
        if (iterations == 0) {
            return trial.countWrongPeriods();
        }
        LongToDoubleFunction timeCalls = request[4].equals("1") ? trial::timeRewritten : trial::time;
        var _ = timeCalls.applyAsDouble(Long.parseLong(request[2]));
        return timeCalls.applyAsDouble(iterations);
    }

    private MemorySegment memory(String use, String kind) {
        return Objects.requireNonNull(memories.computeIfAbsent(use + kind, _ -> switch (kind) {
            case "native" -> Arena.global().allocate(largestBytes, PAGE_BYTES);
            case "allocated" -> comm.allocate(DataType.INT8, largestBytes).segment();
            case "array" -> MemorySegment.ofArray(new float[Math.toIntExact(largestBytes / Float.BYTES)]);
            default -> throw new IllegalArgumentException("There is no memory of the kind " + kind + ".");
        }));
    }
}
