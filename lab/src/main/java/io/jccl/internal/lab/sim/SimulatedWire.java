package io.jccl.internal.lab.sim;

/** One direction of a connection. It carries one message at a time, in the order in which they reach it. */
final class SimulatedWire {
    private final double microsPerByte;
    private final double gapMicros;
    private double freeAt;

    /** It starts at most one message in each gap, however short they are. */
    SimulatedWire(double gigabytesPerSecond, double gapMicros) {
        this.microsPerByte = 1e-3 / gigabytesPerSecond;
        this.gapMicros = gapMicros;
    }

    /** Takes a message whose head has just reached it, and returns when it will start on it. */
    double admit(double now, long bytes) {
        double start = Math.max(now, freeAt);
        freeAt = start + Math.max(gapMicros, micros(bytes));
        return start;
    }

    double micros(long bytes) {
        return (double) bytes * microsPerByte;
    }

    double freeAt() {
        return freeAt;
    }
}
