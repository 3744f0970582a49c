package io.jccl.internal.bench.report;

import java.util.OptionalDouble;
import org.jspecify.annotations.Nullable;

/**
 * The totals of a sweep. Bandwidths are in GB/s.
 *
 * @param wrong the wrong elements of all checks, those of the warm-up included
 * @param requiredBusBandwidth the value of {@code NCCL_TESTS_MIN_BW}
 */
public record Summary(
        long wrong,
        double busBandwidth,
        OptionalDouble requiredBusBandwidth,
        @Nullable DeviceRates deviceRates) {
    private static final double SHARE_THAT_PASSES = 0.9;

    /**
     * A GPU's rates at one size, in bytes read plus written. The components are keys of the result file.
     *
     * @param allReduceBw null unless all ranks all-reduced on that one GPU
     * @param allReducePct that rate as a percentage of the copy's
     */
    public record DeviceRates(
            long size,
            double copyBw,
            @Nullable Double allReduceBw,
            @Nullable Double allReducePct) {}

    public boolean isFastEnough() {
        return busBandwidth >= SHARE_THAT_PASSES * requiredBusBandwidth.orElse(0);
    }

    public boolean passed() {
        return wrong == 0 && isFastEnough();
    }
}
