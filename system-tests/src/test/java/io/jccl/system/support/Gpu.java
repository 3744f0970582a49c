package io.jccl.system.support;

import io.jccl.DeviceException;
import io.jccl.internal.device.Device;
import io.jccl.internal.gpu.staging.Devices;

/** The host's GPUs, real or pretended. */
public final class Gpu {
    public static final String IS_PRESENT = "io.jccl.system.support.Gpu#isPresent";

    private Gpu() {}

    /** Returns the GPU that a rank takes. */
    public static int of(int rank) {
        try (Device device = Devices.load()) {
            return rank % device.count();
        }
    }

    public static boolean isPresent() {
        try (Device device = Devices.load()) {
            return device.count() > 0;
        } catch (DeviceException none) {
            return false;
        }
    }
}
