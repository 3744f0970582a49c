package io.jccl.system.support;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.jccl.CommBuffer;
import io.jccl.internal.device.Device;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.device.Pinned;
import io.jccl.internal.gpu.staging.Devices;
import io.jccl.internal.util.Deadline;
import io.jccl.jcuda.FromJCuda;
import io.jccl.system.pretend.PretendHost;
import java.time.Duration;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUstream;
import jcuda.driver.CUstream_flags;
import jcuda.driver.JCudaDriver;

/** A stream of the program's own, which a test can hold up for as long as it likes. */
public final class UserStream implements AutoCloseable {
    private final Device device = Devices.load();
    private final int ordinal;
    private final Pinned gate;
    private final long handle;
    private final GpuStream stream;
    private int holds;

    public UserStream(int ordinal) {
        this(ordinal, false);
    }

    /** Stands for the GPU's default stream, or else for a new one. */
    public UserStream(int ordinal, boolean isDefault) {
        this.ordinal = ordinal;
        gate = device.gpu(ordinal).allocatePinned(Integer.BYTES);
        handle = isDefault
                ? 0
                : PretendHost.current() == null
                        ? create(ordinal)
                        : PretendHost.current().newStream();
        stream = device.gpu(ordinal).adopt(handle);
    }

    public long handle() {
        return handle;
    }

    /** Nothing that is put in the stream from now on runs before {@link #release}. */
    public void hold() {
        stream.await(gate.address(), ++holds);
    }

    public void release() {
        JAVA_INT.varHandle().setVolatile(gate.memory(), 0L, holds);
    }

    public void copy(CommBuffer from, CommBuffer to) {
        stream.copy(from.deviceAddress(), to.deviceAddress(), from.byteSize());
    }

    public boolean isIdle() {
        return stream.isIdle();
    }

    public void awaitIdle() {
        new Deadline(Duration.ofSeconds(60)).pollOrThrow(stream::isIdle, "the test's stream");
    }

    /** Frees GPU memory, for which the driver waits, under its locks, until all streams are empty. */
    public void waitInsideTheDriver() {
        device.gpu(ordinal).free(device.gpu(ordinal).allocate(4 << 20));
    }

    @Override
    public void close() {
        release();
        awaitIdle();
        gate.close();
        device.close();
    }

    private static long create(int ordinal) {
        CUdevice gpu = new CUdevice();
        CUcontext primary = new CUcontext();
        CUstream stream = new CUstream();
        JCudaDriver.cuDeviceGet(gpu, ordinal);
        JCudaDriver.cuDevicePrimaryCtxRetain(primary, gpu);
        JCudaDriver.cuCtxPushCurrent(primary);
        JCudaDriver.cuStreamCreate(stream, CUstream_flags.CU_STREAM_NON_BLOCKING);
        JCudaDriver.cuCtxPopCurrent(new CUcontext());
        return FromJCuda.stream(stream);
    }
}
