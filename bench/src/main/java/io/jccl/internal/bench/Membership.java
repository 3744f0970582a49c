package io.jccl.internal.bench;

import io.jccl.Communicator;
import io.jccl.CommunicatorBuilder;
import io.jccl.internal.config.RankAndSize;
import io.jccl.internal.config.Variables;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Works out from the environment which ranks of which job this process holds. */
public final class Membership {
    private Membership() {}

    /**
     * Returns a supplier that connects each rank of this process. The environment counts processes, and each has {@code
     * threads} ranks. A supplier blocks until all ranks have joined, so it needs a thread of its own.
     */
    public static List<Supplier<Communicator>> ranksOfThisProcess(
            Map<String, String> environment, int threads, Supplier<CommunicatorBuilder> builders) {
        RankAndSize process = RankAndSize.find(Variables.of(environment)).orElse(new RankAndSize(0, 1));
        if (process.size() == 1) {
            return builders.get().connectLocally(threads).stream()
                    .<Supplier<Communicator>>map(comm -> () -> comm)
                    .toList();
        }
        if (process.size() > Integer.MAX_VALUE / threads) {
            throw new IllegalArgumentException(process.size() + " processes of " + threads + " ranks are too many.");
        }
        if (threads == 1) {
            return List.of(builders.get()::connect);
        }
        return IntStream.range(0, threads)
                .<Supplier<Communicator>>mapToObj(thread ->
                        builders.get().rank(process.rank() * threads + thread).size(process.size() * threads)::connect)
                .toList();
    }
}
