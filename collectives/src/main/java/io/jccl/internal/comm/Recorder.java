package io.jccl.internal.comm;

import io.jccl.internal.call.AlgorithmChoice;
import io.jccl.internal.call.Call;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Collects the calls of a group. The thread that describes the group owns it. */
final class Recorder implements CallTarget {
    private final List<Call> calls = new ArrayList<>();
    private final AlgorithmChoice choice;
    private final Thread runner;
    private boolean finished;
    private boolean beyondRunner;
    private @Nullable RuntimeException rejection;

    /** Takes the thread that will run the calls, to find buffers that are confined to another one. */
    Recorder(AlgorithmChoice choice, Thread runner) {
        this.choice = choice;
        this.runner = runner;
    }

    /** Throws a call's rejection even if the lambda has caught it, since the group would lack that call. */
    List<Call> finish() {
        finished = true;
        if (rejection != null) {
            throw rejection;
        }
        return calls;
    }

    @Override
    public Call open() {
        if (finished) {
            throw new IllegalStateException("This group has started. Make its calls before the lambda returns.");
        }
        return new Call(choice);
    }

    @Override
    public void submit(Call call) {
        if (!calls.isEmpty() && calls.getFirst().stream() != call.stream()) {
            rejection = new IllegalArgumentException("The calls of a group must all have the same stream, or none.");
            throw rejection;
        }
        calls.add(call);
    }

    @Override
    public void reject(RuntimeException reason, boolean collective) {
        rejection = reason;
    }

    @Override
    public boolean canReach(MemorySegment segment) {
        beyondRunner |= !segment.isAccessibleBy(runner);
        return segment.isAccessibleBy(Thread.currentThread());
    }

    /** Returns whether a buffer is confined to the calling thread, though another is to run the calls. */
    boolean hasConfinedBuffer() {
        return beyondRunner;
    }

    @Override
    public boolean isGroup() {
        return true;
    }
}
