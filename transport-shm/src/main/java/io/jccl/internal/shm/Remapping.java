package io.jccl.internal.shm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.VarHandle;

/** What the JDK's mapped files cannot do. Only the aftermath of a fault needs it. */
final class Remapping {
    private static final int MREMAP_MAYMOVE_FIXED = 3;
    private static final int SMALLEST_PAGE_BYTES = 4096;
    private static final VarHandle INT = JAVA_INT.varHandle();
    private static final MethodHandle MREMAP = Linker.nativeLinker()
            .downcallHandle(
                    Linker.nativeLinker().defaultLookup().findOrThrow("mremap"),
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_INT, JAVA_LONG),
                    Linker.Option.firstVariadicArg(4));

    private Remapping() {}

    /** Moves a mapping over the one at an address, and returns it there. */
    static MemorySegment move(MemorySegment mapping, long address) throws IOException {
        long bytes = mapping.byteSize();
        long result;
        try {
            result = (long) MREMAP.invokeExact(mapping.address(), bytes, bytes, MREMAP_MAYMOVE_FIXED, address);
        } catch (Throwable e) {
            throw new IOException("mremap could not be called", e);
        }
        if (result != address) {
            throw new IOException("mremap failed");
        }
        return MemorySegment.ofAddress(address).reinterpret(bytes);
    }

    /** Writes to each page without changing it, so that a private mapping gets its own copy now. */
    static void touch(MemorySegment memory) {
        for (long at = 0; at < memory.byteSize(); at += SMALLEST_PAGE_BYTES) {
            int value = (int) INT.getVolatile(memory, at);
            // If this fails, another thread has just written to the page.
            var _ = INT.compareAndSet(memory, at, value, value);
        }
    }
}
