package io.jccl.internal.cuda;

import static io.jccl.internal.cuda.Pointers.pointerTo;
import static io.jccl.internal.cuda.Pointers.rawValue;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WRITES_ORDERING;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_PCI_BUS_ID;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID;
import static jcuda.driver.CUstream_flags.CU_STREAM_NON_BLOCKING;

import io.jccl.internal.device.Allocation;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.device.Pinned;
import io.jccl.internal.transport.GpuExposure;
import io.jccl.internal.util.Downcalls;
import java.lang.foreign.MemorySegment;
import java.util.function.IntSupplier;
import jcuda.Pointer;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUevent;
import jcuda.driver.CUevent_flags;
import jcuda.driver.CUresult;
import jcuda.driver.CUstream;
import jcuda.driver.CUstreamCaptureMode;
import jcuda.driver.CUstreamCaptureStatus;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/**
 * A real GPU. Like the CUDA runtime, it never releases the primary context: the last release would destroy all memory
 * in it. The device's caller owns it.
 */
final class NativeContext implements Context {
    private static final int CU_GPU_DIRECT_RDMA_WRITES_ORDERING_OWNER = 100;
    private static final int CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD = 1;
    private static final int HOPPER = 9;

    /**
     * The flags for allocating and for registering: the memory is known to every context, and mapped into every GPU.
     */
    private static final int PINNING = JCudaDriver.CU_MEMHOSTALLOC_PORTABLE | JCudaDriver.CU_MEMHOSTALLOC_DEVICEMAP;

    private final CUdevice device;
    private final DriverCalls raw;
    private final long primary;
    private final CudaKernels kernels;
    private final CUstream stream = new CUstream();
    private final CUevent callEndEvent = new CUevent();
    private final NativeStream ownStream;

    NativeContext(CUdevice device, DriverCalls raw) {
        this.device = device;
        this.raw = raw;
        primary = rawValue(primaryContext(device));
        kernels = new CudaKernels(raw, primary);
        check("create a stream", () -> JCudaDriver.cuStreamCreate(stream, CU_STREAM_NON_BLOCKING));
        check("create an event", () -> JCudaDriver.cuEventCreate(callEndEvent, CUevent_flags.CU_EVENT_DISABLE_TIMING));
        ownStream = new NativeStream(raw, primary, kernels, rawValue(callEndEvent), rawValue(stream));
    }

    @Override
    public long handle() {
        return primary;
    }

    @Override
    public String pciAddress() {
        return "%04x:%02x:%02x.0"
                .formatted(
                        attribute(CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                        attribute(CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                        attribute(CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
    }

    @Override
    public long allocate(long bytes) {
        CUdeviceptr base = new CUdeviceptr();
        check("allocate " + bytes + " bytes on the GPU", () -> JCudaDriver.cuMemAlloc(base, bytes));
        return rawValue(base);
    }

    @Override
    public void free(long base) {
        check("free GPU memory", inRelaxedCaptureMode(() -> JCudaDriver.cuMemFree(pointerTo(base))));
    }

    @Override
    public Pinned allocatePinned(int bytes) {
        Pointer base = new Pointer();
        check("pin host memory", () -> JCudaDriver.cuMemHostAlloc(base, bytes, PINNING));
        MemorySegment memory = MemorySegment.ofAddress(rawValue(base)).reinterpret(bytes);
        return new Pinned(memory.fill((byte) 0), memory.address(), () -> bound(() -> JCudaDriver.cuMemFreeHost(base)));
    }

    @Override
    public Pinned pin(MemorySegment memory) {
        long base = memory.address();
        check("pin shared memory", () -> raw.call(DriverFunction.PIN, base, memory.byteSize(), PINNING));
        check("map shared memory", () -> raw.call(DriverFunction.GET_PINNED_ADDRESS, output(), base));
        return new Pinned(
                memory, raw.output().get(JAVA_LONG, 0), () -> bound(() -> raw.call(DriverFunction.UNPIN, base)));
    }

    @Override
    public GpuStream ownStream() {
        return ownStream;
    }

    @Override
    public @Nullable GpuStream adopt(long handle) {
        check("look up a stream", () -> raw.call(DriverFunction.IS_CAPTURING, handle, output()));
        if (raw.output().get(JAVA_INT, 0) != CUstreamCaptureStatus.CU_STREAM_CAPTURE_STATUS_NONE) {
            throw new IllegalArgumentException("The stream is capturing a CUDA graph, which cannot hold JCCL's calls.");
        }
        check("look up a stream", () -> raw.call(DriverFunction.GET_STREAM_CONTEXT, handle, output()));
        return raw.output().get(JAVA_LONG, 0) == primary
                ? new NativeStream(raw, primary, kernels, ownStream.callEndEvent(), handle)
                : null;
    }

    @Override
    public boolean hasEndedCalls() {
        return CudaErrors.isReady(bound(() -> raw.call(DriverFunction.QUERY_EVENT, ownStream.callEndEvent())));
    }

    @Override
    public void enablePeerAccess(int ordinal) {
        CUcontext peer = primaryContext(NativeDriver.device(ordinal));
        int result = bound(() -> JCudaDriver.cuCtxEnablePeerAccess(peer, 0));
        if (result != CUresult.CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) {
            CudaErrors.check("reach GPU " + ordinal, result);
        }
    }

    @Override
    public boolean exportHandle(Allocation allocation, MemorySegment handle) {
        // CUDA does not promise that a kernel can reach the memory of another context.
        boolean exported = allocation.owner() == primary
                && bound(() -> raw.call(DriverFunction.GET_IPC_HANDLE, output(), allocation.base()))
                        == CUresult.CUDA_SUCCESS;
        handle.copyFrom(raw.output());
        return exported;
    }

    @Override
    public long openHandle(MemorySegment handle) {
        check("map the GPU buffer of another process", () -> raw.openHandle(handle));
        return raw.output().get(JAVA_LONG, 0);
    }

    @Override
    public void closeHandle(long base) {
        bound(inRelaxedCaptureMode(() -> JCudaDriver.cuIpcCloseMemHandle(pointerTo(base))));
    }

    @Override
    public GpuExposure expose(long address, long bytes) {
        long pageBytes = Downcalls.libc("getpagesize").intValue();
        long firstPage = address & -pageBytes;
        long pagedBytes = (address + bytes - firstPage + pageBytes - 1) & -pageBytes;
        int dmaBuf = exportDmaBuf(firstPage, pagedBytes);
        // Before Hopper NCCL flushes after an adapter's writes, whatever the attribute says. JCCL never flushes.
        boolean ordersWrites = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= HOPPER
                && attribute(CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WRITES_ORDERING)
                        >= CU_GPU_DIRECT_RDMA_WRITES_ORDERING_OWNER;
        return new GpuExposure(pciAddress(), ordersWrites, dmaBuf, firstPage, pagedBytes, () -> {
            if (dmaBuf != GpuExposure.NO_DMA_BUF) {
                Downcalls.libc("close", dmaBuf);
            }
        });
    }

    @Override
    public void close() {
        kernels.close();
        bound(() -> JCudaDriver.cuEventDestroy(callEndEvent));
        bound(() -> JCudaDriver.cuStreamDestroy(stream));
    }

    private int exportDmaBuf(long firstPage, long bytes) {
        int kind = CU_MEM_RANGE_HANDLE_TYPE_DMA_BUF_FD;
        return attribute(CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED) != 0
                        && bound(() -> raw.call(DriverFunction.GET_RANGE_HANDLE, output(), firstPage, bytes, kind))
                                == CUresult.CUDA_SUCCESS
                ? raw.output().get(JAVA_INT, 0)
                : GpuExposure.NO_DMA_BUF;
    }

    private long output() {
        return raw.output().address();
    }

    private void check(String action, IntSupplier call) {
        CudaErrors.check(action, bound(call));
    }

    private int bound(IntSupplier call) {
        return raw.bound(primary, call);
    }

    /** Returns 0 for an attribute that the driver does not know. */
    private int attribute(int which) {
        int[] value = {0};
        return CudaErrors.of(() -> JCudaDriver.cuDeviceGetAttribute(value, which, device)) == CUresult.CUDA_SUCCESS
                ? value[0]
                : 0;
    }

    /** Such a call can come at any time, and by default it would invalidate another thread's graph capture. */
    private static IntSupplier inRelaxedCaptureMode(IntSupplier call) {
        return () -> {
            int[] mode = {CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED};
            JCudaDriver.cuThreadExchangeStreamCaptureMode(mode);
            try {
                return call.getAsInt();
            } finally {
                JCudaDriver.cuThreadExchangeStreamCaptureMode(mode);
            }
        };
    }

    private static CUcontext primaryContext(CUdevice device) {
        CUcontext context = new CUcontext();
        CudaErrors.check("open the GPU", () -> JCudaDriver.cuDevicePrimaryCtxRetain(context, device));
        return context;
    }
}
