package io.jccl.internal.lab.sim;

/** One direction of a connection. It carries one message at a time, in the order in which they reach it. */
final class SimulatedWire {
    private final double microsPerByte;
    private final double gapMicros;
    private double freeAt;

    /** The gap is the least time between the starts of two messages, however short they are. */
    SimulatedWire(double gigabytesPerSecond, double gapMicros) {
        this.microsPerByte = 1e-3 / gigabytesPerSecond;
        this.gapMicros = gapMicros;
    }

    /** Queues a message whose first byte has just arrived, and returns when the wire starts to carry it. */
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
