package io.jccl.internal.ib.verbs;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout.PathElement;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/**
 * A C library whose functions take up to six integers or pointers. On 64-bit Linux those all travel in registers, so
 * one shape of call serves them all, and start-up links one stub rather than thirty. Any thread may call it.
 */
final class RdmaLibrary {
    private static final int ARGUMENTS = 6;
    private static final long ERRNO = Linker.Option.captureStateLayout().byteOffset(PathElement.groupElement("errno"));
    private static final MethodHandle CALL = Linker.nativeLinker()
            .downcallHandle(
                    FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
                    Linker.Option.captureCallState("errno"));

    static final RdmaLibrary C = new RdmaLibrary("libc", Linker.nativeLinker().defaultLookup());

    private record Outcome(long value, int errno) {}

    private final String name;
    private final SymbolLookup symbols;

    private RdmaLibrary(String name, SymbolLookup symbols) {
        this.name = name;
        this.symbols = symbols;
    }

    /** Loads a library for good: the drivers that libibverbs loads do not expect it to go. */
    static RdmaLibrary load(String name) throws VerbsException {
        try {
            return new RdmaLibrary(name, SymbolLookup.libraryLookup(name, Arena.global()));
        } catch (IllegalArgumentException e) {
            throw new VerbsException(name + " is not installed", 0);
        }
    }

    /** Calls a function that cannot fail, or whose failure the caller reads from the result. */
    long call(String function, long... arguments) throws VerbsException {
        return invoke(function, arguments).value;
    }

    /** Calls a function that fails by returning NULL. */
    long create(String function, long... arguments) throws VerbsException {
        Outcome outcome = invoke(function, arguments);
        if (outcome.value == 0) {
            throw failure(function, outcome.errno);
        }
        return outcome.value;
    }

    /** Calls a function that fails by returning an error number, or -1 with the number in errno. */
    void check(String function, long... arguments) throws VerbsException {
        Outcome outcome = invoke(function, arguments);
        int result = (int) outcome.value;
        if (result != 0) {
            throw failure(function, result == -1 ? outcome.errno : Math.abs(result));
        }
    }

    /** Calls a function that frees something. Nothing could be done about its failure. */
    void release(String function, long object) {
        call(symbols.findOrThrow(function), object);
    }

    static int pageBytes() {
        return (int) call(C.symbols.findOrThrow("getpagesize")).value;
    }

    static VerbsException failure(String function, int errno) {
        return new VerbsException(function + " failed (" + describe(errno) + ")", errno);
    }

    static String describe(int errno) {
        return Field.MEMORY.getString(call(C.symbols.findOrThrow("strerror"), errno).value);
    }

    private Outcome invoke(String function, long[] arguments) throws VerbsException {
        return call(
                symbols.find(function)
                        .orElseThrow(() -> new VerbsException(name + " is too old: it lacks " + function, 0)),
                arguments);
    }

    private static Outcome call(MemorySegment function, long... arguments) {
        long[] all = Arrays.copyOf(arguments, ARGUMENTS);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(Linker.Option.captureStateLayout());
            long value = (long) CALL.invokeExact(function, state, all[0], all[1], all[2], all[3], all[4], all[5]);
            return new Outcome(value, state.get(JAVA_INT, ERRNO));
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("A downcall throws no checked exception.", e);
        }
    }
}
