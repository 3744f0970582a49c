package io.jccl.internal.cli.option;

import io.jccl.internal.bench.spec.Sizes;
import io.jccl.internal.util.Units;
import picocli.CommandLine.Option;

/** The options that give a sweep's first and last size. Each command has its own defaults. */
public final class SizeRange {
    @Option(
            names = {"-b", "--minbytes"},
            paramLabel = "SIZE",
            description = "First size, with K, M or G for powers of 1024. Default: ${DEFAULT-VALUE}.")
    private String first;

    @Option(
            names = {"-e", "--maxbytes"},
            paramLabel = "SIZE",
            description = "Last size. Default: ${DEFAULT-VALUE}.")
    private String last;

    public SizeRange(String first, String last) {
        this.first = first;
        this.last = last;
    }

    public Sizes sizes(long step, int factor) {
        return new Sizes(Units.parseBytes(first), Units.parseBytes(last), step, factor);
    }
}
