package io.jccl.internal.torch;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.jccl.Communicator;
import io.jccl.internal.api.Embedded;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Runs Python's signal handlers while its main thread waits in a call, since Python runs them on no other thread. If
 * one raises an exception, as that of Ctrl-C does, the call is interrupted. Any thread may call it, but the main thread
 * owns its state.
 */
final class SignalHandlers {
    /** A call that ends this soon is left alone, so that an interrupt in a healthy job does its group no harm. */
    private static final long QUIET_NANOS = TimeUnit.MILLISECONDS.toNanos(500);

    private static final long BETWEEN_RUNS_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    /**
     * A report must expire before the next call can count as stalled, and while a handler keeps the main thread busy.
     */
    private static final long REPORT_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

    // What {@code _signals.py} answers once it has run the handlers.
    private static final int IS_ONLY_CALLER = 1;
    private static final int HAS_RAISED = 2;

    private static final Linker LINKER = Linker.nativeLinker();
    private static final MethodHandle PTHREAD_SELF = LINKER.downcallHandle(
            LINKER.defaultLookup().findOrThrow("pthread_self"),
            FunctionDescriptor.of(JAVA_LONG),
            Linker.Option.critical(false));

    /** Says that a handler has raised. Python keeps the original exception, and raises it again. */
    static final class HandlerRaisedException extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    private record BlockedReport(@Nullable Communicator comm, long nanos) {
        boolean holdsFor(Communicator other) {
            return other.equals(comm) && System.nanoTime() - nanos < REPORT_NANOS;
        }
    }

    private final long mainThread;
    private final MethodHandle runHandlers;
    private @Nullable Communicator waitedFor;

    /** The communicator in which the main thread waits, if no other thread of Python's could make a call. */
    private volatile @Nullable Communicator blocksProgram;

    private volatile BlockedReport blockedInPython = new BlockedReport(null, 0);

    private @Nullable Runnable afterCall;
    private long dueNanos;
    private boolean inHandler;
    private boolean raised;

    /**
     * Takes two addresses of Python's.
     *
     * @param mainThread its {@code pthread_t}
     * @param runHandlers {@code int (*)(void)}
     */
    SignalHandlers(long mainThread, long runHandlers) {
        this.mainThread = mainThread;
        this.runHandlers = LINKER.downcallHandle(MemorySegment.ofAddress(runHandlers), FunctionDescriptor.of(JAVA_INT));
    }

    void watch(Communicator comm) {
        Embedded embedded = (Embedded) comm;
        embedded.runWhileWaiting(this::whileWaiting);
        embedded.judgeBlockingCallsBy(() -> comm.equals(blocksProgram) || blockedInPython.holdsFor(comm));
    }

    /** Records that the main thread waits in Python for the worker's call, and that no other thread could make one. */
    void reportBlocked(@Nullable Communicator comm) {
        blockedInPython = new BlockedReport(comm, System.nanoTime());
    }

    /** Makes a call. If it waits on the main thread, Python's handlers run meanwhile. */
    void runInterruptibly(Communicator comm, Runnable call) {
        if (!isMainThread() || inHandler) {
            call.run();
            return;
        }
        waitedFor = comm;
        dueNanos = System.nanoTime() + QUIET_NANOS;
        try {
            call.run();
        } finally {
            waitedFor = null;
            blocksProgram = null;
            endCall();
        }
    }

    /** Returns whether the caller is a handler that runs in the middle of one of this communicator's calls. */
    boolean isHandlerWithinCallOf(Communicator comm) {
        return isMainThread() && comm.equals(waitedFor);
    }

    /** Puts off a handler's action until the call around it has ended. */
    void afterCall(Runnable action) {
        afterCall = action;
    }

    private void endCall() {
        Runnable action = afterCall;
        afterCall = null;
        boolean wasRaised = raised;
        raised = false;
        if (wasRaised) {
            Thread.interrupted();
        }
        if (action != null) {
            action.run();
        }
        if (wasRaised) {
            throw new HandlerRaisedException();
        }
    }

    private void whileWaiting() {
        if (!isMainThread() || waitedFor == null || inHandler || raised || System.nanoTime() - dueNanos < 0) {
            return;
        }
        inHandler = true;
        blocksProgram = null;
        try {
            int answer = (int) runHandlers.invokeExact();
            raised = answer == HAS_RAISED;
            blocksProgram = answer == IS_ONLY_CALLER ? waitedFor : null;
        } catch (Throwable e) {
            throw new IllegalStateException("A C function throws nothing.", e);
        } finally {
            inHandler = false;
        }
        dueNanos = System.nanoTime() + BETWEEN_RUNS_NANOS;
        if (raised) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean isMainThread() {
        try {
            return (long) PTHREAD_SELF.invokeExact() == mainThread;
        } catch (Throwable e) {
            throw new IllegalStateException("A C function throws nothing.", e);
        }
    }
}
