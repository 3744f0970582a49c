package io.jccl.system;

import static io.jccl.system.support.Gathering.gather;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.AllGather;
import io.jccl.CommTimeoutException;
import io.jccl.Communicator;
import io.jccl.CommunicatorBuilder;
import io.jccl.KeyValueStore;
import io.jccl.SetupException;
import io.jccl.system.support.LocalRanks;
import io.jccl.system.support.Threads;
import io.jccl.system.support.Wiring;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The ways to get a communicator, other than from the environment. */
class JoiningTest {
    private static final String SECRET = "open sesame, open wide";

    @Test
    void aWholeJobInOneJvm() {
        try (LocalRanks job = new LocalRanks(Communicator.builder().connectLocally(5))) {
            assertThat(job.comms()).extracting(Communicator::rank).containsExactly(0, 1, 2, 3, 4);
            job.run(comm -> assertThat(gather(comm, comm.rank())).containsExactly(0, 1, 2, 3, 4));
        }
    }

    @Test
    void throughTheCallersAllGather() {
        List<String> seen = new CopyOnWriteArrayList<>();
        CyclicBarrier barrier = new CyclicBarrier(3);
        AllGather allGather = mine -> {
            seen.add(mine);
            barrier.await(60, TimeUnit.SECONDS);
            List<String> round = List.copyOf(seen).subList(seen.size() - 3, seen.size());
            barrier.await(60, TimeUnit.SECONDS);
            return round;
        };
        try (LocalRanks job =
                new LocalRanks(Threads.results(3, rank -> builderOf(rank, 3).connect(allGather)))) {
            job.run(comm -> assertThat(gather(comm, comm.rank())).containsExactly(0, 1, 2));
        }
        assertThat(seen).hasSize(6).noneMatch(text -> text.contains(SECRET));
    }

    @Test
    void throughAStoreWhoseKeysServeOnce() {
        KeyValueStore store = new MapStore(new ConcurrentHashMap<>());
        try (LocalRanks job =
                new LocalRanks(Threads.results(3, rank -> builderOf(rank, 3).connect(store, "run")))) {
            job.run(comm -> assertThat(gather(comm, comm.rank())).containsExactly(0, 1, 2));
        }
        assertThatThrownBy(() -> builderOf(0, 3).connect(store, "run"))
                .isInstanceOf(SetupException.class)
                .hasMessageContaining("new key prefix");
    }

    @Test
    void aStoreListsWhoIsMissing() {
        assertThatThrownBy(() -> builderOf(1, 4)
                        .timeout(Duration.ofMillis(300))
                        .connect(new MapStore(new ConcurrentHashMap<>()), "run"))
                .isInstanceOf(CommTimeoutException.class)
                .hasMessageContaining("ranks 0, 2-3");
    }

    @Test
    void aDamagedIdIsRefusedWithoutBeingShown() {
        assertThatThrownBy(() -> builderOf(0, 2).connect("jccl1:0123abcd@nowhere"))
                .isInstanceOf(SetupException.class)
                .hasMessageContaining("newId()")
                .hasMessageNotContaining("0123abcd");
    }

    @ParameterizedTest
    @EnumSource
    void splitGroupsByColourAndOrdersByKey(Wiring wiring) {
        int[] colours = {7, 0, 7, -1, 7, 0};
        int[] keys = {5, 0, -2, 0, 5, 0};
        List<List<Integer>> members = List.of(List.of(2, 0, 4), List.of(1, 5));
        LocalRanks.runOnce(6, wiring, comm -> {
            try (Communicator part = comm.split(colours[comm.rank()], keys[comm.rank()])) {
                if (comm.rank() == 3) {
                    assertThat(part).isNull();
                } else {
                    List<Integer> expected = members.get(comm.rank() % 2);
                    assertThat(part.rank()).isEqualTo(expected.indexOf(comm.rank()));
                    assertThat(gather(part, comm.rank())).isEqualTo(expected);
                }
                assertThat(gather(comm, comm.rank())).hasSize(6).isSorted();
            }
        });
    }

    @Test
    void aPartOutlivesItsParent() {
        LocalRanks.runOnce(4, Wiring.SHM, comm -> {
            try (Communicator half = comm.split(comm.rank() / 2, 0)) {
                comm.close();
                assertThat(gather(half, half.rank())).containsExactly(0, 1);
            }
        });
    }

    private static CommunicatorBuilder builderOf(int rank, int size) {
        return Wiring.MIXED.builder(rank).rank(rank).size(size).secret(SECRET);
    }

    private record MapStore(Map<String, String> map) implements KeyValueStore {
        @Override
        public void put(String key, String value) {
            map.put(key, value);
        }

        @Override
        public String get(String key) {
            return map.get(key);
        }
    }
}
