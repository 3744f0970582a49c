package io.jccl.internal.comm;

import io.jccl.internal.call.AlgorithmChoice;
import io.jccl.internal.call.Call;
import io.jccl.internal.call.Group;
import java.util.List;

/** Takes the single calls that have a CUDA stream. Each gets its own {@link Call}, as it may outlast its method. */
record StreamTarget(CallQueue queue, AlgorithmChoice choice, int rank) implements CallTarget {
    @Override
    public Call open() {
        queue.throwIfDescribingGroup();
        return new Call(choice);
    }

    @Override
    public void submit(Call call) {
        queue.startInStream(new Group(List.of(call), rank));
    }

    @Override
    public void reject(RuntimeException reason, boolean collective) {
        queue.enter();
        try {
            queue.reject(reason, collective);
        } finally {
            queue.leave();
        }
    }
}
