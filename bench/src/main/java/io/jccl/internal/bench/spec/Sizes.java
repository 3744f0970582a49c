package io.jccl.internal.bench.spec;

import java.util.stream.LongStream;

/** The sizes of a sweep. They grow by the factor if it is above 1, and otherwise by the step. */
public record Sizes(long minBytes, long maxBytes, long stepBytes, int factor) {
    public Sizes {
        if (minBytes > maxBytes) {
            throw new IllegalArgumentException(
                    "The first size (-b), %d bytes, is above the last (-e), %d bytes.".formatted(minBytes, maxBytes));
        }
        if (factor <= 1 && stepBytes <= 0 && minBytes < maxBytes) {
            throw new IllegalArgumentException("The sizes never grow. Give a step (-i) or a factor (-f) above 1.");
        }
    }

    public boolean growByFactor() {
        return factor > 1;
    }

    /** Returns the sizes in ascending order. */
    public Iterable<Long> bytes() {
        return () -> stream().iterator();
    }

    /** Returns the last size, which is at most {@code maxBytes}. */
    public long largestBytes() {
        if (growByFactor()) {
            return stream().max().orElseThrow();
        }
        return stepBytes <= 0 ? minBytes : maxBytes - (maxBytes - minBytes) % stepBytes;
    }

    public LongStream stream() {
        return LongStream.iterate(minBytes, size -> size <= maxBytes, this::next);
    }

    private long next(long size) {
        if (!growByFactor()) {
            return size + Math.max(1, stepBytes);
        }
        return size > maxBytes / factor ? Long.MAX_VALUE : Math.max(1, size * factor);
    }
}
