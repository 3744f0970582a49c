package io.jccl.internal.bench.parse;

import java.util.List;

/**
 * One sweep of one collective. A log may hold several.
 *
 * @param name that of its file, with a number if the file has several runs; no two runs of a page share one
 * @param program the benchmark and its version, as far as the file tells
 * @param system the model of the devices, or the network that was simulated
 * @param notes what a reader must know to trust the figures
 */
public record Run(
        String name,
        String collective,
        int ranks,
        int hosts,
        boolean simulated,
        String program,
        String system,
        List<String> notes,
        List<Result> results) {
    public static final int UNKNOWN = 0;

    public boolean isJccl() {
        return program.startsWith("JCCL");
    }
}
