package io.jccl.system.support;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import io.jccl.CommBuffer;
import io.jccl.internal.device.Device;
import io.jccl.internal.device.GpuGraph;
import io.jccl.internal.device.GpuReduction;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.device.Pinned;
import io.jccl.internal.gpu.staging.Devices;
import io.jccl.internal.util.Deadline;
import java.time.Duration;

/** A stream of the program's own, which a test can hold up for as long as it likes. */
public final class UserStream implements AutoCloseable {
    private final Device device = Devices.load();
    private final int ordinal;
    private final Pinned gate;

    private final GpuStream stream;
    private int holds;

    public UserStream(int ordinal) {
        this(ordinal, false);
    }

    /** Stands for the GPU's default stream, or else for a new one. */
    public UserStream(int ordinal, boolean isDefault) {
        this.ordinal = ordinal;
        gate = device.gpu(ordinal).allocatePinned(Integer.BYTES);
        stream = isDefault ? device.gpu(ordinal).adopt(0) : device.gpu(ordinal).ownStream();
    }

    public long handle() {
        return stream.handle();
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

    public void copyWithKernel(long from, long to, long bytes) {
        stream.reduce(GpuReduction.copyOf(from), new long[] {to}, bytes, GpuStream.NO_ABORT_FLAG);
    }

    public void copy(Pinned from, CommBuffer to) {
        stream.copy(from.address(), to.deviceAddress(), to.byteSize());
    }

    public void copy(CommBuffer from, Pinned to) {
        stream.copy(from.deviceAddress(), to.address(), from.byteSize());
    }

    public Pinned allocatePinned(int bytes) {
        return device.gpu(ordinal).allocatePinned(bytes);
    }

    public GpuGraph capture(Runnable work) {
        return stream.capture(work);
    }

    /** Waits without pauses, for timing. */
    public void synchronize() {
        long end = System.nanoTime() + Duration.ofSeconds(60).toNanos();
        while (!stream.isIdle() && System.nanoTime() - end < 0) {
            Thread.onSpinWait();
        }
        awaitIdle();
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
}
