package io.jccl.internal.cuda;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.DeviceException;
import io.jccl.internal.util.Downcalls;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.EnumMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntSupplier;
import jcuda.driver.CUipcMem_flags;
import jcuda.driver.CUresult;
import jcuda.driver.CUstreamCaptureMode;

/**
 * Calls each {@link DriverFunction} through FFM, and returns its result code. One thread at a time calls it, except
 * that any thread may call {@link #bound} and {@link #besideCaptures}.
 */
final class DriverCalls {
    /** This is enough for a kernel's argument, and for the longest batch of memory operations. */
    private static final int LARGEST_ARGUMENT_BYTES = 12 * 1024;

    /** The handles 0, 1 and 2 stand for default streams. */
    private static final long LAST_DEFAULT_STREAM = 2;

    // The struct CUlaunchConfig, which starts with the three dimensions of the grid and those of a block.
    private static final long LAUNCH_BLOCKS = 0;
    private static final long LAUNCH_BLOCK_THREADS = 12;
    private static final long LAUNCH_STREAM = 32;
    private static final long LAUNCH_ATTRIBUTES = 40;
    private static final long LAUNCH_ATTRIBUTE_COUNT = 48;

    private static final long CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION = 6;

    private static final MethodHandle OPEN_IPC_HANDLE = Linker.nativeLinker()
            .downcallHandle(FunctionDescriptor.of(
                    JAVA_INT,
                    ADDRESS,
                    MemoryLayout.structLayout(MemoryLayout.sequenceLayout(Context.HANDLE_BYTES, JAVA_BYTE)),
                    JAVA_INT));

    private final Map<DriverFunction, MemorySegment> functions = new EnumMap<>(DriverFunction.class);
    private final Arena arena = Arena.ofAuto();
    private final MemorySegment output = arena.allocate(Context.HANDLE_BYTES, Long.BYTES);
    private final MemorySegment currentContext = arena.allocate(JAVA_LONG);
    private final MemorySegment argument = arena.allocate(LARGEST_ARGUMENT_BYTES, Long.BYTES);
    private final MemorySegment arguments = arena.allocateFrom(ADDRESS, argument);
    private final MemorySegment launch = arena.allocate(JAVA_LONG, 7);
    private final MemorySegment overlapAttribute = arena.allocateFrom(
            JAVA_LONG, CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, 1, 0, 0, 0, 0, 0, 0, 0);

    DriverCalls(SymbolLookup driver) {
        MemorySegment.copy(new int[] {1, 1, 1, 1, 1, 1}, 0, launch, JAVA_INT, 0, 6);
        launch.set(ADDRESS, LAUNCH_ATTRIBUTES, overlapAttribute);
        for (DriverFunction function : DriverFunction.values()) {
            functions.put(
                    function,
                    driver.find(function.symbol)
                            .orElseThrow(() -> new DeviceException("The NVIDIA driver is too old: it lacks "
                                    + function.symbol + ". Install one for CUDA 12 or newer.")));
        }
    }

    /** Returns room for what a function hands back. It holds until the next call that is given it. */
    MemorySegment output() {
        return output;
    }

    /** Copies words to native memory, and returns their address. They hold until the next are passed. */
    long pass(long[] words) {
        MemorySegment.copy(words, 0, argument, JAVA_LONG, 0, words.length);
        return argument.address();
    }

    int call(DriverFunction function, long a) {
        return call(function, a, 0, 0, 0, 0);
    }

    int call(DriverFunction function, long a, long b) {
        return call(function, a, b, 0, 0, 0);
    }

    int call(DriverFunction function, long a, long b, long c) {
        return call(function, a, b, c, 0, 0);
    }

    int call(DriverFunction function, long a, long b, long c, long d) {
        return call(function, a, b, c, d, 0);
    }

    int call(DriverFunction function, long a, long b, long c, long d, long e) {
        return call(function, a, b, c, d, e, 0);
    }

    int call(DriverFunction function, long a, long b, long c, long d, long e, long f) {
        return (int) Downcalls.call(find(function), a, b, c, d, e, f);
    }

    /**
     * Makes a call with a context bound to this thread. The call must not park, or a virtual thread could move to
     * another carrier and leave the context behind.
     */
    int bound(long context, IntSupplier call) {
        int pushed = call(DriverFunction.PUSH_CONTEXT, context);
        if (pushed != CUresult.CUDA_SUCCESS) {
            return pushed;
        }
        try {
            return CudaErrors.of(call);
        } finally {
            call(DriverFunction.POP_CONTEXT, 0);
        }
    }

    /** Does the same, but binds nothing if the thread has that context, as a CUDA program's own threads do. */
    int within(long context, IntSupplier call) {
        boolean isBound = call(DriverFunction.GET_CURRENT_CONTEXT, currentContext.address()) == CUresult.CUDA_SUCCESS
                && currentContext.get(JAVA_LONG, 0) == context;
        return isBound ? call.getAsInt() : bound(context, call);
    }

    /**
     * Binds a context for a call that allocates, frees, loads or queries. Such a call can come at any time, and by
     * default it would invalidate a graph capture of this thread or of another.
     */
    int besideCaptures(long context, IntSupplier call) {
        return besideCaptures(() -> bound(context, call));
    }

    /** Does the same for a call that needs no context. */
    int besideCaptures(IntSupplier call) {
        try (Arena confined = Arena.ofConfined()) {
            long mode = confined.allocateFrom(JAVA_INT, CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED)
                    .address();
            call(DriverFunction.EXCHANGE_CAPTURE_MODE, mode);
            try {
                return call.getAsInt();
            } finally {
                call(DriverFunction.EXCHANGE_CAPTURE_MODE, mode);
            }
        }
    }

    /**
     * Makes a call on a stream. Only a default stream needs the context, and threads that bind one wait for each other.
     */
    int onStream(long context, long stream, IntSupplier call) {
        return Long.compareUnsigned(stream, LAST_DEFAULT_STREAM) > 0 ? call.getAsInt() : within(context, call);
    }

    /**
     * Launches a kernel whose one parameter is a struct of longs.
     *
     * @param overlaps whether it may start before the stream's previous kernel has ended, as it waits for that itself
     */
    int launch(long kernel, int blocks, int blockThreads, long stream, long[] struct, boolean overlaps) {
        pass(struct);
        launch.set(JAVA_INT, LAUNCH_BLOCKS, blocks);
        launch.set(JAVA_INT, LAUNCH_BLOCK_THREADS, blockThreads);
        launch.set(JAVA_LONG, LAUNCH_STREAM, stream);
        launch.set(JAVA_INT, LAUNCH_ATTRIBUTE_COUNT, overlaps ? 1 : 0);
        return call(DriverFunction.LAUNCH, launch.address(), kernel, arguments.address(), 0);
    }

    /** Puts the handle of a library in the {@link #output}. */
    int loadLibrary(MemorySegment ptx) {
        MemorySegment load = find(DriverFunction.LOAD_LIBRARY);
        try {
            return (int)
                    (long) Downcalls.link(8).invokeExact(load, output.address(), ptx.address(), 0L, 0L, 0L, 0L, 0L, 0L);
        } catch (Throwable failure) {
            throw Downcalls.unchecked(failure);
        }
    }

    /** Puts the local base of a handle's memory in the {@link #output}. */
    int openHandle(MemorySegment handle) {
        int flags = CUipcMem_flags.CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS;
        try {
            return (int) OPEN_IPC_HANDLE.invokeExact(find(DriverFunction.OPEN_IPC_HANDLE), output, handle, flags);
        } catch (Throwable failure) {
            throw Downcalls.unchecked(failure);
        }
    }

    private MemorySegment find(DriverFunction function) {
        return Objects.requireNonNull(functions.get(function));
    }
}
