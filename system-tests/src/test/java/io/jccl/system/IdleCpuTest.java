package io.jccl.system;

import static org.assertj.core.api.Assertions.assertThat;

import io.jccl.system.programs.Waiting;
import io.jccl.system.support.ProcessRanks;
import io.jccl.system.support.SideBySide;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("heavy")
@SideBySide
class IdleCpuTest {
    @ParameterizedTest
    @ValueSource(strings = {"shm", "socket"})
    void anIdleOrWaitingRankUsesUnderFivePercentOfACore(String transport) throws Exception {
        List<Double> percent = ProcessRanks.run(3, Map.of("JCCL_TRANSPORT", transport), Waiting.class).stream()
                .map(Double::valueOf)
                .toList();
        System.out.println("Percent of a core on " + transport + ", idle and then waiting: " + percent);
        assertThat(percent).allMatch(use -> use < 5);
    }
}
