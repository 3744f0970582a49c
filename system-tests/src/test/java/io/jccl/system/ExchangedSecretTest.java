package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jccl.Communicator;
import io.jccl.KeyValueStore;
import io.jccl.SetupException;
import io.jccl.system.support.Threads;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Test;

/** The secret of ranks that meet through a store, which strangers may read. */
class ExchangedSecretTest {
    private static final String SECRET = "the secret of this job";

    private final Map<String, String> stored = new ConcurrentHashMap<>();

    @Test
    void everyRankIsToldWhoseDiffers() {
        Threads.results(
                3,
                rank -> assertThatThrownBy(() -> connect(rank, rank == 2 ? "the secret of another" : SECRET))
                        .isInstanceOf(SetupException.class)
                        .hasMessageContainingAll(rank == 2 ? "that of ranks 0" : "that of rank 2", "JCCL_SECRET"));
        assertThat(stored.values()).isNotEmpty().noneMatch(value -> value.contains("the secret"));
    }

    private Communicator connect(int rank, String secret) {
        KeyValueStore store = new KeyValueStore() {
            @Override
            public void put(String key, String value) {
                stored.put(key, value);
            }

            @Override
            public String get(String key) {
                return stored.get(key);
            }
        };
        return Communicator.builder().rank(rank).size(3).secret(secret).connect(store, "run");
    }
}
