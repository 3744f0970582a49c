package io.jccl.internal.topology;

/** One direction of a connection within a host. Routes that have an equal edge share its bandwidth. */
public record Edge(String from, String to, double gigabytesPerSecond) {
    public Edge reversed() {
        return new Edge(/* from= */ to, /* to= */ from, gigabytesPerSecond);
    }
}
