package io.jccl.internal.setup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingParsersTest {
    @ParameterizedTest
    @CsvSource({"500ms, PT0.5S", "30s, PT30S", "1.5 M, PT1M30S", "2h, PT2H", "999999999999h, P36500D"})
    void readsDurations(String text, Duration expected) {
        assertThat(SettingParsers.duration(text)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "30", "0s", "-1s", "1d", "s"})
    void refusesWhatIsNoDeadline(String text) {
        assertThatIllegalArgumentException().isThrownBy(() -> SettingParsers.duration(text));
    }

    @ParameterizedTest
    @CsvSource({"4096, 4096", "64K, 65536", "64 KiB, 65536", "1mb, 1048576"})
    void readsSlotSizes(String text, int expected) {
        assertThat(SettingParsers.slotBytes(text)).isEqualTo(expected);
    }

    @Test
    void transportsHaveOneSpelling() {
        List<String> known = List.of("shm", "socket");
        assertThat(SettingParsers.transports("Socket, shm,shm", known)).containsExactly("shm", "socket");
        assertThat(SettingParsers.transports("AUTO", known)).isEmpty();
        assertThatIllegalArgumentException().isThrownBy(() -> SettingParsers.transports("auto,shm", known));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> SettingParsers.transports("ib", known))
                .withMessageContaining("shm, socket");
    }
}
