package io.jccl.internal.util;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;
import java.util.Collections;
import java.util.Optional;

/**
 * Calls C functions that take up to six integers or pointers. On 64-bit Linux each of those travels in a register, and
 * a function ignores the registers that it does not take. One stub therefore serves them all, where linking one for
 * each function would slow start-up. Cast the result if the function returns an int. Any thread may call it.
 */
public final class Downcalls {
    private static final int ARGUMENTS = 6;

    /** What a function returned, and what it left in {@code errno}. */
    public record Result(long value, int errno) {
        public int intValue() {
            return (int) value;
        }
    }

    /** A holder, so that the stub is linked only when it is first called. */
    private static final class Plain {
        static final MethodHandle STUB = link(ARGUMENTS);
    }

    private static final class WithErrno {
        static final MethodHandle STUB = link(ARGUMENTS, Linker.Option.captureCallState("errno"));
    }

    private Downcalls() {}

    /** Loads a library if it is installed. It is never unloaded, since drivers do not expect that. */
    public static Optional<SymbolLookup> load(String library) {
        try {
            return Optional.of(SymbolLookup.libraryLookup(library, Arena.global()));
        } catch (IllegalArgumentException notInstalled) {
            return Optional.empty();
        }
    }

    /** Returns a handle that takes a function's address and so many longs, and returns a long. */
    public static MethodHandle link(int arguments, Linker.Option... options) {
        MemoryLayout[] layouts = Collections.nCopies(arguments, JAVA_LONG).toArray(MemoryLayout[]::new);
        return Linker.nativeLinker().downcallHandle(FunctionDescriptor.of(JAVA_LONG, layouts), options);
    }

    /** Calls a function without allocating. */
    public static long call(MemorySegment function, long a, long b, long c, long d, long e, long f) {
        try {
            return (long) Plain.STUB.invokeExact(function, a, b, c, d, e, f);
        } catch (Throwable failure) {
            throw unchecked(failure);
        }
    }

    /** Calls a function off the data path. */
    public static Result callWithErrno(MemorySegment function, long... arguments) {
        long[] all = Arrays.copyOf(arguments, ARGUMENTS);
        StructLayout layout = Linker.Option.captureStateLayout();
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(layout);
            long value =
                    (long) WithErrno.STUB.invokeExact(function, state, all[0], all[1], all[2], all[3], all[4], all[5]);
            return new Result(
                    value, state.get(JAVA_INT, layout.byteOffset(MemoryLayout.PathElement.groupElement("errno"))));
        } catch (Throwable failure) {
            throw unchecked(failure);
        }
    }

    /** Calls a function of the C library. */
    public static Result libc(String function, long... arguments) {
        return callWithErrno(Linker.nativeLinker().defaultLookup().findOrThrow(function), arguments);
    }

    /** Returns or throws what a handle threw. It is never a checked exception, whatever {@code invokeExact} says. */
    public static RuntimeException unchecked(Throwable failure) {
        if (failure instanceof Error error) {
            throw error;
        }
        return (RuntimeException) failure;
    }
}
