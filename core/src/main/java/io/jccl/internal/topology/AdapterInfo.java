package io.jccl.internal.topology;

/**
 * A network adapter.
 *
 * @param name as in {@code mlx5_0} or {@code eth0}, or else its address
 * @param address on the PCI bus, or empty
 * @param megabitsPerSecond on the network, or {@link #UNKNOWN_SPEED}
 */
public record AdapterInfo(String name, String address, Position position, boolean rdma, int megabitsPerSecond) {
    public static final int UNKNOWN_SPEED = 0;

    private static final int ASSUMED_MEGABITS_PER_SECOND = 10_000;

    /** Returns the rate to plan with, also where the speed is unknown. */
    public double gigabytesPerSecond() {
        return (hasKnownSpeed() ? megabitsPerSecond : ASSUMED_MEGABITS_PER_SECOND) / 8000.0;
    }

    /** An interface without a speed reports -1. */
    public boolean hasKnownSpeed() {
        return megabitsPerSecond > UNKNOWN_SPEED;
    }

    AdapterInfo at(Position other) {
        return new AdapterInfo(name, address, other, rdma, megabitsPerSecond);
    }
}
