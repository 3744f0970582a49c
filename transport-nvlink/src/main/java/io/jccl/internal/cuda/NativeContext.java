package io.jccl.internal.cuda;

import static io.jccl.internal.cuda.Pointers.pointerTo;
import static io.jccl.internal.cuda.Pointers.rawValue;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_DMA_BUF_SUPPORTED;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_GPU_DIRECT_RDMA_WRITES_ORDERING;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_PCI_BUS_ID;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID;
import static jcuda.driver.CUdevice_attribute.CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID;
import static jcuda.driver.CUstream_flags.CU_STREAM_NON_BLOCKING;

import io.jccl.DataType;
import io.jccl.internal.device.Allocation;
import io.jccl.internal.device.ChannelKernel;
import io.jccl.internal.device.ChannelLayout;
import io.jccl.internal.device.GpuStream;
import io.jccl.internal.device.Pinned;
import io.jccl.internal.transport.GpuExposure;
import io.jccl.internal.util.Downcalls;
import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.IntSupplier;
import jcuda.Pointer;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.CUdeviceptr;
import jcuda.driver.CUevent;
import jcuda.driver.CUevent_flags;
import jcuda.driver.CUresult;
import jcuda.driver.CUstream;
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
    private static final int VOLTA = 7;
    private static final int HOPPER = 9;

    /**
     * The flags for allocating and for registering: the memory is known to every context, and mapped into every GPU.
     */
    private static final int PINNING = JCudaDriver.CU_MEMHOSTALLOC_PORTABLE | JCudaDriver.CU_MEMHOSTALLOC_DEVICEMAP;

    private final CUdevice device;
    private final DriverCalls raw;
    private final long primary;
    private final CudaKernels kernels;
    private final Deque<IntSupplier> destructors = new ArrayDeque<>();
    private final NativeStream.Shared shared;
    private final NativeStream ownStream;

    /** The program's stream that was adopted last. Most calls come in the same one. */
    private @Nullable NativeStream adopted;

    NativeContext(CUdevice device, DriverCalls raw) {
        this.device = device;
        this.raw = raw;
        primary = rawValue(primaryContext(device));
        kernels = new CudaKernels(raw, primary, attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= HOPPER);
        shared = new NativeStream.Shared(raw, primary, kernels, new CallEnd(raw, newEvent()), newEvent());
        ownStream = newStream();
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
        check("free GPU memory", () -> JCudaDriver.cuMemFree(pointerTo(base)));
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
    public void loadCopyKernels() {
        kernels.named("copy");
        kernels.named("copier");
    }

    @Override
    public void loadReductionKernels() {
        for (DataType type : DataType.values()) {
            kernels.named(KernelLaunch.kernelOf(type));
        }
    }

    @Override
    public int loadChannelKernels() {
        if (attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) < VOLTA) {
            return 0;
        }
        for (ChannelKernel kernel : ChannelKernel.values()) {
            kernels.of(kernel);
        }
        return attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT) * ChannelLayout.BLOCKS_PER_MULTIPROCESSOR;
    }

    @Override
    public GpuStream ownStream() {
        return ownStream;
    }

    @Override
    public NativeStream newStream() {
        CUstream stream = new CUstream();
        check("create a stream", () -> JCudaDriver.cuStreamCreate(stream, CU_STREAM_NON_BLOCKING));
        destructors.push(() -> JCudaDriver.cuStreamDestroy(stream));
        long handle = rawValue(stream);
        return new NativeStream(
                shared, handle, ask(DriverFunction.GET_STREAM_ID, handle).get(JAVA_LONG, 0));
    }

    @Override
    public @Nullable GpuStream adopt(long handle) {
        boolean capturing = ask(DriverFunction.IS_CAPTURING, handle).get(JAVA_INT, 0)
                != CUstreamCaptureStatus.CU_STREAM_CAPTURE_STATUS_NONE;
        long id = capturing
                ? NativeStream.CAPTURING
                : ask(DriverFunction.GET_STREAM_ID, handle).get(JAVA_LONG, 0);
        if (capturing || adopted == null || adopted.id() != id) {
            boolean isHere = ask(DriverFunction.GET_STREAM_CONTEXT, handle).get(JAVA_LONG, 0) == primary;
            adopted = isHere ? new NativeStream(shared, handle, id) : null;
        }
        return adopted;
    }

    @Override
    public boolean hasEndedCalls() {
        return CudaErrors.isReady(bound(
                () -> raw.call(DriverFunction.QUERY_EVENT, shared.callEnd().event())));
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
        bound(() -> JCudaDriver.cuIpcCloseMemHandle(pointerTo(base)));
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
        destructors.forEach(this::bound);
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
        return raw.besideCaptures(primary, call);
    }

    /** Returns 0 for an attribute that the driver does not know. */
    private int attribute(int which) {
        int[] value = {0};
        return CudaErrors.of(() -> JCudaDriver.cuDeviceGetAttribute(value, which, device)) == CUresult.CUDA_SUCCESS
                ? value[0]
                : 0;
    }

    private long newEvent() {
        CUevent event = new CUevent();
        check("create an event", () -> JCudaDriver.cuEventCreate(event, CUevent_flags.CU_EVENT_DISABLE_TIMING));
        destructors.push(() -> JCudaDriver.cuEventDestroy(event));
        return rawValue(event);
    }

    private MemorySegment ask(DriverFunction question, long stream) {
        CudaErrors.check("look up a stream", raw.onStream(primary, stream, () -> raw.call(question, stream, output())));
        return raw.output();
    }

    private static CUcontext primaryContext(CUdevice device) {
        CUcontext context = new CUcontext();
        CudaErrors.check("open the GPU", () -> JCudaDriver.cuDevicePrimaryCtxRetain(context, device));
        return context;
    }
}
