package io.jccl.internal.bench.spec;

import java.math.BigDecimal;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/** The sizes of a sweep. They grow by the factor if it is above 1, and otherwise by the step. */
public record Sizes(long minBytes, long maxBytes, long stepBytes, int factor) {
    private static final Pattern SIZE = Pattern.compile("(\\d+\\.?\\d*|\\.\\d+)(?:([KMGT])(?:I?B)?|B)?");
    private static final long LIMIT_BYTES = 1L << 44;

    public Sizes {
        if (minBytes > maxBytes) {
            throw new IllegalArgumentException(
                    "The first size (-b), %d bytes, is above the last (-e), %d bytes.".formatted(minBytes, maxBytes));
        }
        if (factor <= 1 && stepBytes <= 0 && minBytes < maxBytes) {
            throw new IllegalArgumentException("The sizes never grow. Give a step (-i) or a factor (-f) above 1.");
        }
    }

    /** Reads a size such as {@code 512}, {@code 1.5K} or {@code 8MiB}. */
    public static long parse(String text) {
        Matcher size = SIZE.matcher(text.strip().toUpperCase(Locale.ROOT));
        if (!size.matches()) {
            throw new IllegalArgumentException(
                    "\"" + text + "\" is no size. Give a number of bytes, with K, M or G for powers of 1024.");
        }
        int shift = size.group(2) == null ? 0 : 10 * (1 + "KMGT".indexOf(size.group(2)));
        BigDecimal bytes = new BigDecimal(size.group(1)).multiply(BigDecimal.valueOf(1L << shift));
        if (bytes.compareTo(BigDecimal.valueOf(LIMIT_BYTES)) > 0) {
            throw new IllegalArgumentException(text + " is above the largest size, 16T.");
        }
        return bytes.longValue();
    }

    public boolean growByFactor() {
        return factor > 1;
    }

    /** Returns the sizes in ascending order. */
    public Iterable<Long> bytes() {
        return () -> LongStream.iterate(minBytes, size -> size <= maxBytes, this::next)
                .iterator();
    }

    /** Returns the last size, which is at most {@code maxBytes}. */
    public long largestBytes() {
        long largest = minBytes;
        if (!growByFactor()) {
            return stepBytes <= 0 ? largest : maxBytes - (maxBytes - minBytes) % stepBytes;
        }
        for (long size : bytes()) {
            largest = size;
        }
        return largest;
    }

    private long next(long size) {
        if (!growByFactor()) {
            return size + Math.max(1, stepBytes);
        }
        return size > maxBytes / factor ? Long.MAX_VALUE : Math.max(1, size * factor);
    }
}
