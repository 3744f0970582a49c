package io.jccl.internal.torch;

import io.jccl.Communicator;
import io.jccl.internal.api.Embedded;
import io.jccl.internal.util.Downcalls;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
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

    private static final MemorySegment PTHREAD_SELF =
            Linker.nativeLinker().defaultLookup().findOrThrow("pthread_self");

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
    private final MemorySegment runHandlers;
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
        this.runHandlers = MemorySegment.ofAddress(runHandlers);
    }

    void watch(Communicator comm) {
        Embedded embedded = (Embedded) comm;
        embedded.runWhileWaiting(this::whileWaiting);
        embedded.setBlockedCheck(() -> comm.equals(blocksProgram) || blockedInPython.holdsFor(comm));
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
            int answer = (int) Downcalls.call(runHandlers, 0, 0, 0, 0, 0, 0);
            raised = answer == HAS_RAISED;
            blocksProgram = answer == IS_ONLY_CALLER ? waitedFor : null;
        } finally {
            inHandler = false;
        }
        dueNanos = System.nanoTime() + BETWEEN_RUNS_NANOS;
        if (raised) {
            Thread.currentThread().interrupt();
        }
    }

    private boolean isMainThread() {
        return Downcalls.call(PTHREAD_SELF, 0, 0, 0, 0, 0, 0) == mainThread;
    }
}
