package io.jccl.internal.comm;

import io.jccl.internal.call.AlgorithmChoice;
import io.jccl.internal.call.Call;
import io.jccl.internal.call.Group;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.concurrent.CompletionException;

/**
 * Posts one blocking send or receive of a chained action, and waits for it. The action cannot wait for the
 * communicator's lock instead, since the call that holds the lock may depend on this transfer.
 */
final class PostingTarget implements CallTarget {
    private final CallQueue queue;
    private final AlgorithmChoice choice;
    private final int rank;
    private boolean confined;

    PostingTarget(CallQueue queue, AlgorithmChoice choice, int rank) {
        this.queue = queue;
        this.choice = choice;
        this.rank = rank;
    }

    @Override
    public Call open() {
        queue.throwIfDescribingGroup();
        return new Call(choice);
    }

    @Override
    public void submit(Call call) {
        Group group = new Group(List.of(call), rank);
        if (confined) {
            queue.run(group);
            return;
        }
        try {
            queue.enqueue(group, this).join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : e;
        }
    }

    @Override
    public void reject(RuntimeException reason, boolean collective) {
        queue.reject(reason, false);
    }

    @Override
    public boolean canReach(MemorySegment segment) {
        confined = !segment.isAccessibleBy(queue.progressThread());
        return queue.canReach(segment);
    }
}
