package io.jccl.internal.util;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import java.util.Objects;

/**
 * Reads another process's memory by Linux's cross-memory attach. It never writes there, since a write that came late
 * could land in memory which its owner has put to another use. One thread at a time calls it.
 */
public final class ProcessMemory {
    /** Linux moves less than 2 GiB in one call. */
    private static final long MOST_BYTES = 1L << 30;

    private static final int VECTOR_BYTES = 2 * Long.BYTES;

    /** The function ignores the last argument. Passing the destination keeps other threads from closing it. */
    private static final class Stub {
        static final MethodHandle READ = Linker.nativeLinker()
                .downcallHandle(
                        Linker.nativeLinker().defaultLookup().findOrThrow("process_vm_readv"),
                        FunctionDescriptor.of(
                                JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, ADDRESS));
    }

    /** The local and the remote {@code iovec}. */
    private final MemorySegment vectors = Arena.ofAuto().allocate(2 * VECTOR_BYTES, Long.BYTES);

    /** Returns whether this JVM may call the function without a warning, and has it. */
    public static boolean isAvailable() {
        return ProcessMemory.class.getModule().isNativeAccessEnabled()
                && Linker.nativeLinker()
                        .defaultLookup()
                        .find("process_vm_readv")
                        .isPresent();
    }

    /** Copies into native memory. Returns false if the system forbids that, or cannot reach either range. */
    public boolean read(long pid, long address, MemorySegment to, long toOffset, long bytes) {
        Objects.checkFromIndexSize(toOffset, bytes, to.byteSize());
        for (long done = 0; done < bytes; done += MOST_BYTES) {
            long length = Math.min(MOST_BYTES, bytes - done);
            vectors.setAtIndex(JAVA_LONG, 0, to.address() + toOffset + done);
            vectors.setAtIndex(JAVA_LONG, 1, length);
            vectors.setAtIndex(JAVA_LONG, 2, address + done);
            vectors.setAtIndex(JAVA_LONG, 3, length);
            try {
                long local = vectors.address();
                if ((long) Stub.READ.invokeExact(pid, local, 1L, local + VECTOR_BYTES, 1L, 0L, to) != length) {
                    return false;
                }
            } catch (Throwable failure) {
                throw Downcalls.unchecked(failure);
            } finally {
                Reference.reachabilityFence(vectors);
            }
        }
        return true;
    }
}
