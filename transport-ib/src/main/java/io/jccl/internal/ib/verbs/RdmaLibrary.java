package io.jccl.internal.ib.verbs;

import io.jccl.internal.util.Downcalls;
import java.lang.foreign.SymbolLookup;

/** libibverbs or librdmacm, with their ways of failing turned into exceptions. Any thread may call it. */
record RdmaLibrary(String name, SymbolLookup symbols) {
    static RdmaLibrary load(String name) throws VerbsException {
        return new RdmaLibrary(
                name, Downcalls.load(name).orElseThrow(() -> new VerbsException(name + " is not installed")));
    }

    /** Calls a function that cannot fail, or whose failure the caller reads from the result. */
    long call(String function, long... arguments) throws VerbsException {
        return invoke(function, arguments).value();
    }

    /** Calls a function that fails by returning NULL. */
    long create(String function, long... arguments) throws VerbsException {
        Downcalls.Result result = invoke(function, arguments);
        if (result.value() == 0) {
            throw failure(function, result.errno());
        }
        return result.value();
    }

    /** Calls a function that fails by returning an error number, or -1 with the number in errno. */
    void check(String function, long... arguments) throws VerbsException {
        check(function, invoke(function, arguments));
    }

    static void check(String function, Downcalls.Result result) throws VerbsException {
        if (result.intValue() != 0) {
            throw failure(function, result.intValue() == -1 ? result.errno() : Math.abs(result.intValue()));
        }
    }

    /** Calls a function that frees something. Nothing could be done about its failure. */
    void release(String function, long object) {
        Downcalls.callWithErrno(symbols.findOrThrow(function), object);
    }

    static String describe(int errno) {
        return Field.MEMORY.getString(Downcalls.libc("strerror", errno).value());
    }

    private static VerbsException failure(String function, int errno) {
        return new VerbsException(function + " failed (" + describe(errno) + ")", errno);
    }

    private Downcalls.Result invoke(String function, long[] arguments) throws VerbsException {
        return Downcalls.callWithErrno(
                symbols.find(function)
                        .orElseThrow(() -> new VerbsException(name + " is too old: it lacks " + function)),
                arguments);
    }
}
