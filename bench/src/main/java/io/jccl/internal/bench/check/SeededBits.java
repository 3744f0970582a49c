package io.jccl.internal.bench.check;

/** Random bits that every rank can work out for itself. */
final class SeededBits {
    private SeededBits() {}

    /** Mixes two numbers, with the finaliser of SplitMix64. */
    static long of(long first, long second) {
        long bits = (first + 1) * 0x9E3779B97F4A7C15L + (second + 1) * 0xD1B54A32D192ED03L;
        bits = (bits ^ (bits >>> 30)) * 0xBF58476D1CE4E5B9L;
        bits = (bits ^ (bits >>> 27)) * 0x94D049BB133111EBL;
        return bits ^ (bits >>> 31);
    }
}
