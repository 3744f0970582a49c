package io.jccl.system.support;

import io.jccl.DeviceException;
import io.jccl.internal.device.Device;
import io.jccl.internal.gpu.staging.Devices;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.JCudaDriver;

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

    /** Gives this thread a GPU's primary context, as CUDA's runtime does for a program's threads. */
    public static void bindContext(int ordinal) {
        JCudaDriver.setExceptionsEnabled(true);
        CUdevice gpu = new CUdevice();
        CUcontext primary = new CUcontext();
        JCudaDriver.cuDeviceGet(gpu, ordinal);
        JCudaDriver.cuDevicePrimaryCtxRetain(primary, gpu);
        JCudaDriver.cuCtxSetCurrent(primary);
    }

    public static boolean isPresent() {
        try (Device device = Devices.load()) {
            return device.count() > 0;
        } catch (DeviceException none) {
            return false;
        }
    }
}
