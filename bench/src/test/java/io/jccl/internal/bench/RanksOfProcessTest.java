package io.jccl.internal.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.jccl.Communicator;
import io.jccl.SetupException;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RanksOfProcessTest {
    @ParameterizedTest
    @ValueSource(strings = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "PMI_ID", "SLURM_NTASKS", "SLURM_PROCID", "WORLD_SIZE"})
    void refusesToBeOneOfSeveralSeparateJobs(String variable) {
        assertThatExceptionOfType(SetupException.class).isThrownBy(() -> ranks(Map.of(variable, "2"), 1));
    }

    @Test
    void aLoneProcessMakesAJobOfItsThreads() {
        List<Supplier<Communicator>> ranks = ranks(Map.of("SLURM_NTASKS", "1", "SLURM_PROCID", "0"), 2);
        try (Communicator first = ranks.get(0).get();
                Communicator second = ranks.get(1).get()) {
            assertThat(List.of(first.rank(), second.rank(), second.size())).containsExactly(0, 1, 2);
        }
    }

    private static List<Supplier<Communicator>> ranks(Map<String, String> environment, int threads) {
        return RankThreads.ranksOfThisProcess(environment, threads, Communicator::builder);
    }
}
