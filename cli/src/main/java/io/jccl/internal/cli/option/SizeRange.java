package io.jccl.internal.cli.option;

import io.jccl.internal.bench.spec.Sizes;
import io.jccl.internal.util.Units;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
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

    /** Returns the sizes, which grow by the factor or, if that is 1, by the step. A command may have no step. */
    public Sizes sizes(CommandLine command, @Nullable String step, int factor) {
        try {
            if (step == null && factor == 1) {
                throw new IllegalArgumentException("The sizes never grow. Give a factor (-f) above 1.");
            }
            long stepBytes = step == null ? 0 : Units.parseBytes(step);
            return new Sizes(Units.parseBytes(first), Units.parseBytes(last), stepBytes, factor);
        } catch (IllegalArgumentException e) {
            throw new BadSizesException(command, e);
        }
    }
}
