package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.CommBuffer;
import io.jccl.Communicator;
import io.jccl.CommunicatorBuilder;
import io.jccl.DataType;
import io.jccl.Operations;
import io.jccl.ReduceOp;
import io.jccl.system.programs.ChannelMatrix;
import io.jccl.system.programs.InGraph;
import io.jccl.system.support.Gpu;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.UserStream;
import io.jccl.system.support.Wiring;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls that only enqueue, among threads that each have a GPU or act as if they had. */
abstract class ChannelContract {
    abstract int replays();

    /** Returns a length that gives each of a rank's channels three tiles or more. */
    abstract int longBlockBytes(int ranks);

    static CommunicatorBuilder apart(Wiring wiring, int rank) {
        CommunicatorBuilder builder = wiring.builder(rank).p2pForce(true).timeout(Duration.ofSeconds(20));
        return wiring == Wiring.SHM ? builder.transport("auto") : builder;
    }

    @ParameterizedTest
    @CsvSource({
        "SHM, 2, replays late many other-count",
        "SHM, 3, replays late many other-protocol",
        "SHM, 2, mix",
        "SHM, 3, abort",
        "SOCKET, 2, replays late abort",
        "MIXED, 4, replays late other-count",
        "MIXED, 3, replays abort"
    })
    void callsOnlyEnqueue(Wiring wiring, int ranks, String scenarios) {
        int replays = wiring == Wiring.SHM ? replays() : Math.min(replays(), 200);
        GpuContract.run(
                ranks,
                rank -> apart(wiring, rank),
                comm -> List.of(scenarios.split(" ", -1)).forEach(scenario -> InGraph.run(comm, scenario, replays)));
    }

    /** The launches of short calls overlap, most of all when they have queued up. */
    @ParameterizedTest
    @ValueSource(ints = {3, 5})
    void eachShortCallSeesTheWorkBeforeIt(int ranks) {
        GpuContract.run(ranks, rank -> apart(Wiring.SHM, rank), comm -> {
            int[] values = IntStream.rangeClosed(1, 1000).toArray();
            CommBuffer first = comm.allocateOnDevice(Gpu.of(comm.rank()), DataType.INT32, values.length);
            CommBuffer second = comm.allocateOnDevice(Gpu.of(comm.rank()), DataType.INT32, values.length);
            comm.copy(CommBuffer.of(values), first);
            int factor = 1;
            try (UserStream stream = new UserStream(Gpu.of(comm.rank()))) {
                Operations calls = comm.onStream(stream.handle());
                for (int rounds : new int[] {1, 60}) {
                    for (int round = 0; round < rounds; round++) {
                        stream.copyWithKernel(first.deviceAddress(), second.deviceAddress(), first.byteSize());
                        calls.allReduce(second, ReduceOp.SUM);
                        calls.allReduce(second, first, ReduceOp.SUM);
                        factor *= ranks * ranks;
                    }
                    stream.release();
                    comm.synchronize();
                    comm.barrier();
                    stream.hold();
                }
            }
            int[] sums = new int[values.length];
            comm.copy(first, CommBuffer.of(sums));
            for (int index = 0; index < sums.length; index++) {
                assertThat(sums[index]).isEqualTo(values[index] * factor);
            }
            comm.barrier();
        });
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 6})
    void slotsAreUsedAgainAndAgain(int ranks) {
        GpuContract.run(
                ranks, rank -> apart(Wiring.SHM, rank), comm -> ChannelMatrix.runLong(comm, longBlockBytes(ranks)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void oneThreadDrivesAllRanks(boolean forced) {
        try (LocalRanks job =
                LocalRanks.start(3, rank -> apart(Wiring.SHM, rank).p2pForce(forced))) {
            List<Communicator> comms = job.comms();
            List<UserStream> streams = comms.stream()
                    .map(comm -> new UserStream(Gpu.of(comm.rank())))
                    .toList();
            List<CommBuffer> buffers = comms.stream()
                    .map(comm -> comm.allocateOnDevice(Gpu.of(comm.rank()), DataType.INT32, 2))
                    .toList();
            comms.forEach(comm -> comm.copy(CommBuffer.of(new int[] {comm.rank() + 1, 0}), buffers.get(comm.rank())));

            for (int step = 0; step < 2; step++) {
                Communicator.group(
                        comms,
                        calls -> IntStream.range(0, 3)
                                .forEach(rank -> calls.get(rank)
                                        .onStream(streams.get(rank).handle())
                                        .allReduce(buffers.get(rank), ReduceOp.SUM)));
            }
            // Ranks that act apart need no group once they have been used.
            for (int rank = 0; forced && rank < 3; rank++) {
                comms.get(rank).onStream(streams.get(rank).handle()).allReduce(buffers.get(rank), ReduceOp.SUM);
            }
            Communicator.group(
                    comms,
                    calls -> IntStream.range(0, 3).forEach(rank -> {
                        calls.get(rank).send(buffers.get(rank).slice(0, 1), (rank + 1) % 3);
                        calls.get(rank).receive(buffers.get(rank).slice(1, 1), (rank + 2) % 3);
                    }));

            for (Communicator comm : comms) {
                int[] values = new int[2];
                comm.copy(buffers.get(comm.rank()), CommBuffer.of(values));
                assertThat(values).containsOnly(forced ? 54 : 18);
            }
            streams.forEach(UserStream::close);
        }
    }
}
