package io.jccl.internal.cli.option;

import io.jccl.internal.bench.spec.Sizes;
import io.jccl.internal.util.Units;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** The options that give a sweep's sizes. */
public final class SizeOptions {
    @Option(
            names = {"-b", "--minbytes"},
            paramLabel = "SIZE",
            description = "First size, with K, M or G for powers of 1024. Default: 32M.")
    String first = "32M";

    @Option(
            names = {"-e", "--maxbytes"},
            paramLabel = "SIZE",
            description = "Last size. Default: 32M.")
    String last = "32M";

    @Option(
            names = {"-i", "--stepbytes"},
            paramLabel = "SIZE",
            description = "Step between sizes. Default: 1M.")
    String step = "1M";

    @Option(
            names = {"-f", "--stepfactor"},
            paramLabel = "N",
            converter = Converters.Positive.class,
            description = "Factor between sizes. Above 1, it replaces the step.")
    int factor = 1;

    public Sizes sizes(CommandLine command) {
        try {
            return new Sizes(Units.parseBytes(first), Units.parseBytes(last), Units.parseBytes(step), factor);
        } catch (IllegalArgumentException e) {
            throw new BadSizesException(command, e);
        }
    }
}
